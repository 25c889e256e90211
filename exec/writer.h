/* One statement's rows on their way to the staged files, in bounded memory. */
#ifndef CSV_EXEC_WRITER_H
#define CSV_EXEC_WRITER_H

#include "utils/relcache.h"

typedef struct CsvWriter CsvWriter;

/* Raises unless the table may be written. An abort frees the writer. */
CsvWriter *csv_writer_begin(Relation relation);

/* Takes a value for each attribute. */
void csv_writer_add(CsvWriter *writer, const Datum *values, const bool *nulls);

/* Stages the last rows, and frees the writer. */
void csv_writer_end(CsvWriter *writer);

#endif
