/*
 * A stream of blocks, of which several readers each see the row that they want. It keeps the blocks
 * that may still be wanted: in memory up to work_mem, and then in a file.
 */
#ifndef CSV_EXEC_SPOOL_H
#define CSV_EXEC_SPOOL_H

#include "exec/block.h"

typedef struct CsvSpool CsvSpool;
typedef struct CsvSpoolEntry CsvSpoolEntry;

/* Makes the next block in the current context. NULL at the end, after which it is not called. */
typedef CsvBlock *(*CsvBlockSource)(void *context);

typedef struct CsvSpoolReader {
    CsvSpool *spool;
    const CsvBlock *block; /* it lasts until the reader has moved to two others */
    int64 first;           /* the position of its first row */
    int count;
    CsvSpoolEntry *held[2];
} CsvSpoolReader;

/* It lives in the current context, and must be reset at the end. */
CsvSpool *csv_spool_create(CsvBlockSource source, void *context);
CsvSpoolReader *csv_spool_reader(CsvSpool *spool);

/* The stream will start again. */
void csv_spool_reset(CsvSpool *spool);

/* No reader will ask for a row before this position. */
void csv_spool_trim(CsvSpool *spool, int64 position);

int csv_spool_move(CsvSpoolReader *reader, int64 position);

/* The row at a position, counted from 0, as one of the reader's block. -1 past the end. */
CSV_INLINE int csv_spool_seek(CsvSpoolReader *reader, int64 position)
{
    uint64 row = position - reader->first;

    return CSV_LIKELY(row < (uint64) reader->count) ? (int) row : csv_spool_move(reader, position);
}

#endif
