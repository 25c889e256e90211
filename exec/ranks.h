/* Words for values that only a comparison can order, such as texts under most collations. */
#ifndef CSV_EXEC_RANKS_H
#define CSV_EXEC_RANKS_H

#include "exec/radix.h"

/* Sets each item's word to its value's rank among them all. None may be NULL. */
void csv_ranks_load(const CsvSortKey *key, CsvRowSets sets, CsvSortItem *items, uint32 count,
                    CsvArena *scratch);

#endif
