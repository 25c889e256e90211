/* Recognizes queries that want a table's rows in an order that the scan can give them. */
#ifndef CSV_FDW_SORTING_H
#define CSV_FDW_SORTING_H

#include "fdw/plan.h"

/* Gives the plan the order of root->query_pathkeys, if it can sort by them and should. */
bool csv_plan_order(PlannerInfo *root, RelOptInfo *rel, CsvPlan *plan, bool in_workers);

/* Whether the scan can compute a key, or an argument, for the rows that it sorts. */
bool csv_can_sort_along(const RelOptInfo *rel, Expr *expr);

Cost csv_sorting_cost(double rows);

#endif
