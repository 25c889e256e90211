/* What the planner hands to the executor. Its columns are Vars of relation 1. */
#ifndef CSV_FDW_PLAN_H
#define CSV_FDW_PLAN_H

#include "nodes/pathnodes.h"
#include "nodes/plannodes.h"

typedef enum CsvPlanMode {
    CSV_PLAN_ROWS,
    CSV_PLAN_TOP_N,
    CSV_PLAN_TOP_N_WITH_TIES,
    CSV_PLAN_AGGREGATE
} CsvPlanMode;

typedef struct CsvPlan {
    Oid relid;
    CsvPlanMode mode;
    int table_rows; /* an estimate */
    List *columns;  /* to return, counted from 0 */
    List *filter;
    List *file_filter; /* those of the filter's clauses that need only a file's path */
    List *keys;        /* to group or sort by */
    List *key_clauses;
    List *aggregates;
    List *limits; /* LIMIT, and OFFSET if there is one */
} CsvPlan;

/* For fdw_private, which must hold only nodes. */
List *csv_plan_pack(const CsvPlan *plan);
CsvPlan csv_plan_unpack(List *packed);

/* `plan` still has the Vars of relation `varno`. */
ForeignScan *csv_plan_make_scan(const CsvPlan *plan, Index varno, List *target, List *qual,
                                List *scan_target);

/* The columns that expressions read, counted from 0: all of them for a whole-row reference. */
List *csv_columns_of(Node *expressions, Index varno, int column_count);

#endif
