/* What the planner knows about one table, for the paths that scan or aggregate it. */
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
    List *joins;    /* see join.h */
} CsvRelation;

/* A plan that reads every row, with all of the table's clauses as its filter. */
CsvPlan csv_plan_draining(const RelOptInfo *rel, CsvPlanMode mode);

/* Sorts RestrictInfos into the order in which PostgreSQL would run them. */
List *csv_order_clauses(PlannerInfo *root, List *clauses);

/* NULL unless the relation is one csv_fdw table. */
const CsvRelation *csv_relation_of(const RelOptInfo *rel);

/* A serial path that each worker may run for itself, on the leader's files; else the path given. */
Path *csv_path_for_workers(Path *path);

ForeignScan *csv_grouping_plan(PlannerInfo *root, const ForeignPath *path, List *target,
                               Plan *outer);

#endif
