/*
 * Decompressing stages. Each reads any number of members or frames, in bounded memory, and fails
 * on a stream that is cut short or damaged.
 */
#ifndef CSV_IO_DECOMPRESS_H
#define CSV_IO_DECOMPRESS_H

#include "io/stream.h"

CsvStream *csv_gzip_open(CsvBuffer *source);
CsvStream *csv_zstd_open(CsvBuffer *source);
CsvStream *csv_bzip2_open(CsvBuffer *source);

#endif
