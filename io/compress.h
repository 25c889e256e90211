/* Compresses a block as one whole gzip member or zstd frame, so that a file can end after any. */
#ifndef CSV_IO_COMPRESS_H
#define CSV_IO_COMPRESS_H

#include <stddef.h>

#include "parser/dialect.h"

/* The bytes that `out` must hold. */
size_t csv_compress_room(size_t size);

/* Each returns the size of what it wrote, or 0 if memory ran out. */
size_t csv_gzip_compress(CsvSpan block, char *out);
size_t csv_zstd_compress(CsvSpan block, char *out);

#endif
