/* What the planner knows about one table, for the paths that scan it and those that aggregate it.
 */
#ifndef CSV_FDW_PLANNER_H
#define CSV_FDW_PLANNER_H

#include "fdw/plan.h"
#include "table/estimate.h"

/* Work on a batch, as a share of PostgreSQL's cost for the same work on one row. */
#define CSV_BATCH_COST 0.25

typedef struct CsvRelation {
    CsvTable *table;
    CsvEstimate estimate;
    List *clauses;     /* its RestrictInfos, in the order in which PostgreSQL would run them */
    bool all_pushable; /* if every row is read, they can all run on batches */
    List *file_filter;
    List *columns;  /* that the query needs beyond its clauses */
    Cost read_cost; /* up to the rows that pass, with their columns converted */
    int workers;
    double speedup; /* with those workers */
} CsvRelation;

/* A plan that reads every row, with all of the table's clauses as its filter. */
CsvPlan csv_plan_draining(const RelOptInfo *rel, CsvPlanMode mode);

ForeignScan *csv_grouping_plan(const ForeignPath *path, List *target);

#endif
