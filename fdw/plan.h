/* What the planner hands to the executor. Its columns are Vars of relation 1. */
#ifndef CSV_FDW_PLAN_H
#define CSV_FDW_PLAN_H

#include "nodes/pathnodes.h"
#include "nodes/plannodes.h"

#include "exec/aggregate.h"
#include "exec/sorted.h"

typedef enum CsvPlanMode {
    CSV_PLAN_ROWS,     /* which a LIMIT may stop at any point */
    CSV_PLAN_ALL_ROWS, /* for a sort, which reads them all */
    CSV_PLAN_AGGREGATE,
    CSV_PLAN_WINDOWS
} CsvPlanMode;

typedef struct CsvPlan {
    Oid relid;
    CsvPlanMode mode;
    int table_rows; /* an estimate */
    List *columns;  /* to return or to join, counted from 0 */
    List *filter;
    List *file_filter; /* those of the filter's clauses that need only a file's path */

    bool follows_leader; /* a joined table, of which a worker is given the leader's files */

    CsvJoins joins; /* to the outer plan, before aggregating */
    CsvGrouping grouping;

    CsvOrder order; /* in which it returns rows */

    /* A sort, in the scan or above it, of which only the first rows are wanted: */
    CsvSort sort;
    List *limits; /* LIMIT, and OFFSET if there is one */
} CsvPlan;

/* For fdw_private, which must hold only nodes. */
List *csv_plan_pack(const CsvPlan *plan);
CsvPlan csv_plan_unpack(List *packed);

/* Takes a packed plan that still has the Vars of relation `varno`, and its own shape. */
ForeignScan *csv_plan_make_scan(List *packed, Index varno, List *target, List *qual, List *outputs,
                                Plan *outer);

/* For an aggregation: the place of each sort key among the group keys and then the aggregates. */
List *csv_plan_sort_columns(const CsvPlan *plan);

#endif
