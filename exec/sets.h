/*
 * GROUPING SETS, ROLLUP and CUBE. A row joins one group for each set, whose keys are the set's own,
 * NULL in place of the others, and the set's number.
 */
#ifndef CSV_EXEC_SETS_H
#define CSV_EXEC_SETS_H

#include "exec/expr.h"

typedef struct CsvKeySets {
    List *sets;    /* each a list of the references of its keys */
    List *clauses; /* the keys' SortGroupClauses */
    CsvExpr *const *keys;
    CsvVector *absent; /* for each key */
    CsvVector number;
} CsvKeySets;

CsvKeySets *csv_key_sets_create(List *sets, List *clauses, CsvExpr *const *keys, int capacity);

/* Puts one set's vectors in `vectors`: one for each key, and then its number. */
void csv_key_sets_choose(CsvKeySets *sets, int set, const CsvVector **vectors);

/* The value of GROUPING(...) in a set. */
int32 csv_key_sets_grouping(const CsvKeySets *sets, int set, const GroupingFunc *function);

#endif
