/*
 * Sorts rows in memory, a key at a time. Each value becomes a word that sorts as it does, the words
 * are sorted by their bits, and only rows that tie go on to the next key.
 */
#ifndef CSV_EXEC_RADIX_H
#define CSV_EXEC_RADIX_H

#include "exec/block.h"
#include "exec/sort_key.h"

typedef struct __attribute__((packed, aligned(4))) CsvSortItem {
    uint64 word;
    uint32 id;
} CsvSortItem;

typedef struct CsvRadixSort {
    const CsvSortKey *keys;
    int key_count;
    CsvRowSets sets;
    int set_count;
    CsvSortItem *items; /* the caller sets their ids */
    CsvSortItem *spare; /* as many again */
    uint16 *ties;       /* the result, as in a CsvBlock, but for the first row */
    CsvArena *scratch;
} CsvRadixSort;

void csv_radix_sort(const CsvRadixSort *sort, uint32 count);

#endif
