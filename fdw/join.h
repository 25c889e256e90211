/* Recognizes a join of a large CSV table to one small table, which an aggregating scan can run. */
#ifndef CSV_FDW_JOIN_H
#define CSV_FDW_JOIN_H

#include "fdw/planner.h"

typedef struct CsvJoin {
    RelOptInfo *own;
    Path *other;
    List *equalities; /* with the CSV table's side on the left */
    List *conditions;
} CsvJoin;

bool csv_join_recognize(PlannerInfo *root, const RelOptInfo *joined, CsvJoin *join);

/* Renumbers the other table's columns, as `other` returns them, to follow the CSV table's. */
Node *csv_join_renumber(Node *expressions, const RelOptInfo *own, const Path *other);

#endif
