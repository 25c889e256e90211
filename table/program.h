/* The output of a shell command as a stream that can be cancelled. */
#ifndef CSV_TABLE_PROGRAM_H
#define CSV_TABLE_PROGRAM_H

#include "io/stream.h"

/* A read raises if the command fails. Closing the stream ends the command and its children. */
CsvStream *csv_program_open(CsvHost *host, const char *command, uint64 *bytes_read);

#endif
