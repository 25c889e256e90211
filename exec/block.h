/* Rows of some vectors, copied into one allocation that can be written out and read back. */
#ifndef CSV_EXEC_BLOCK_H
#define CSV_EXEC_BLOCK_H

#include "storage/buffile.h"

#include "exec/vector.h"

/* It is freed with pfree. */
typedef struct CsvBlock {
    size_t size;
    const char *origin; /* its address when its pointers were set */
    int count;          /* up to CSV_BATCH_ROWS */
    int width;
    uint16 *ties; /* once sorted: for each row, how many keys it shares with the row before */
    CsvVector columns[FLEXIBLE_ARRAY_MEMBER];
} CsvBlock;

/* The columns of several blocks or batches. A row's id is csv_row_id of its place among them. */
typedef const CsvVector *const *CsvRowSets;

static inline uint32 csv_row_id(uint32 set, uint32 row)
{
    return set * CSV_BATCH_ROWS + row;
}

CSV_INLINE CsvCell csv_row_sets_cell(CsvRowSets sets, uint32 id, int column)
{
    const CsvVector *vector = &sets[id / CSV_BATCH_ROWS][column];

    return vector->has_nulls ? csv_vector_stored(vector, id % CSV_BATCH_ROWS)
                             : csv_vector_cell(vector, id % CSV_BATCH_ROWS);
}

/* Copies the first `width` columns of some rows. It takes fewer rows, to stay near `most_bytes`. */
CsvBlock *csv_block_gather(CsvRowSets sets, int width, const uint32 *ids, int count,
                           size_t most_bytes);

typedef struct CsvBlockPlace {
    int segment;
    off_t offset;
} CsvBlockPlace;

/* A temporary file, which starts zeroed, and is made when first written. */
typedef struct CsvBlockFile {
    BufFile *file;
    CsvBlockPlace end;
} CsvBlockFile;

void csv_block_write(CsvBlockFile *file, const CsvBlock *block);

/* Reads the block at a place, and moves the place past it. */
CsvBlock *csv_block_read(CsvBlockFile *file, CsvBlockPlace *place);

void csv_block_file_close(CsvBlockFile *file);

#endif
