/* Plans the window functions over a table as one scan. */
#ifndef CSV_FDW_WINDOWING_H
#define CSV_FDW_WINDOWING_H

#include "fdw/plan.h"

void csv_windowing_add_path(PlannerInfo *root, RelOptInfo *input, RelOptInfo *output);

ForeignScan *csv_windowing_plan(const ForeignPath *path, List *target);

/* Makes the finished plan one that EXPLAIN can show. */
void csv_windowing_finish_plan(ForeignScan *scan, const CsvPlan *plan);

#endif
