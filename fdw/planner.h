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
    List *clauses;     /* its RestrictInfos, in order */
    bool all_pushable; /* if every row is read, they can all run on batches */
    List *file_filter;
    List *columns;  /* that the query needs beyond its clauses */
    Cost read_cost; /* up to the rows that pass, with their columns converted */
    int workers;
    double speedup; /* with those workers */
} CsvRelation;

/* A plan that reads every row, with all of the table's clauses as its filter. */
CsvPlan csv_plan_draining(const RelOptInfo *rel, CsvPlanMode mode);

/* Sorts RestrictInfos into the order in which PostgreSQL would run them. */
List *csv_order_clauses(PlannerInfo *root, List *clauses);

/* NULL unless the relation is one csv_fdw table. */
const CsvRelation *csv_relation_of(const RelOptInfo *rel);

/* For a plan whose output is the query's: adds the query's ORDER BY and LIMIT, if it can use them.
 */
bool csv_plan_top_n(PlannerInfo *root, CsvPlan *plan, bool in_workers);

/* So many of the rows are, when they come, among the best so far. */
double csv_top_n_rows(const PlannerInfo *root, double rows);

ForeignScan *csv_grouping_plan(PlannerInfo *root, const ForeignPath *path, List *target,
                               Plan *outer);

#endif
