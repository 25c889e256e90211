/*
 * Sorts blocks of rows within work_mem. What does not fit is written in sorted runs. They are
 * merged by reading ahead in whichever is furthest behind, and sorting again what has been read.
 */
#ifndef CSV_EXEC_SORTER_H
#define CSV_EXEC_SORTER_H

#include "exec/block.h"
#include "exec/sort_key.h"

typedef struct CsvSorter CsvSorter;

/* The keys' columns should be the first. Blocks are made and freed in the current context. */
CsvSorter *csv_sorter_create(const CsvSortKey *keys, int key_count, int width);

/* It takes the block over. */
void csv_sorter_add(CsvSorter *sorter, CsvBlock *block);

/* After the last row is added: the next rows in order, for the caller to free, or NULL. */
CsvBlock *csv_sorter_next(CsvSorter *sorter);

/* Forgets all rows, and closes its files. */
void csv_sorter_reset(CsvSorter *sorter);

/* How many runs it has written. */
int64 csv_sorter_spills(const CsvSorter *sorter);

#endif
