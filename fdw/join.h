/* Recognizes joins of a large CSV table to smaller tables, which an aggregating scan can run. */
#ifndef CSV_FDW_JOIN_H
#define CSV_FDW_JOIN_H

#include "fdw/planner.h"

/* The cheapest known way to make one join relation so. */
typedef struct CsvJoin {
    Relids relids;
    RelOptInfo *own;
    List *others; /* RelOptInfos, in the order in which they are joined */
    CsvJoins steps;
    double probes; /* the rows that go into all the steps */
} CsvJoin;

void csv_join_install_hook(void);

/* NULL if the relation is no such join. */
const CsvJoin *csv_join_find(PlannerInfo *root, const RelOptInfo *joined);

/* The outer path that gives the other tables' rows, as exec/lookup.h wants them. */
Path *csv_join_path(PlannerInfo *root, RelOptInfo *joined, const CsvJoin *join);

/* Renumbers the other tables' columns to follow the CSV table's. */
Node *csv_join_renumber(Node *expressions, const RelOptInfo *own, List *columns);

/* Those columns, in the order of the outer path. */
List *csv_join_columns(const CsvJoin *join);

#endif
