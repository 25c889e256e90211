/* Recognizes queries that want only the first rows of a sort, or of each of its partitions. */
#ifndef CSV_FDW_RANKING_H
#define CSV_FDW_RANKING_H

#include "fdw/plan.h"

/* For a plan whose output is the query's: gives it the sort and the limit, if it can use them. */
bool csv_plan_top_n(PlannerInfo *root, CsvPlan *plan, bool in_workers);

/* So many of the rows are, when they come, among the best so far. */
double csv_top_n_rows(PlannerInfo *root, const CsvPlan *plan, double rows);

#endif
