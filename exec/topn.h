/* Drops the rows that cannot be among the first N of a sort. The others are sorted later. */
#ifndef CSV_EXEC_TOPN_H
#define CSV_EXEC_TOPN_H

#include "exec/sort_key.h"

/* Beyond this, most rows would pass anyway. */
#define CSV_TOP_N_MAX 100000

typedef struct CsvTopN CsvTopN;

typedef struct CsvSort {
    List *keys;
    List *clauses;       /* their SortGroupClauses */
    int partition_count; /* the first so many keys part the rows, and each part has its own top */
    bool with_ties;
} CsvSort;

/*
 * The caller fills `vectors`, one for each key, with batches of up to `capacity` rows. Only those
 * that part the rows may be of CSV_KIND_DATUM.
 */
CsvTopN *csv_top_n_create(const CsvSort *sort, const CsvVector *const *vectors, int capacity);

/* Forgets all rows. With a limit outside 1 to CSV_TOP_N_MAX, every row will pass. */
void csv_top_n_start(CsvTopN *top, int64 limit);

/* Fills one key's vector for the rows, and may remove some of them. */
typedef void (*CsvKeyFiller)(void *context, int key, CsvRows *rows);

/* Removes rows from a batch. Most lose on the first key, and no other is filled for them. */
void csv_top_n_apply(CsvTopN *top, CsvRows *rows, CsvKeyFiller fill, void *context);

#endif
