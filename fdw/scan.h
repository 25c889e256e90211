/* The executor's state for one scan. It lives in the query's memory. */
#ifndef CSV_FDW_SCAN_H
#define CSV_FDW_SCAN_H

#include "exec/aggregate.h"
#include "exec/rows.h"
#include "fdw/plan.h"

typedef struct CsvScan {
    CsvPlan plan;
    CsvTable *table;
    CsvCursor *cursor; /* NULL under a plain EXPLAIN */
    CsvEvaluator evaluator;
    CsvEvaluator file_evaluator;
    CsvFilter filter;
    CsvFilter file_filter;
    CsvRowSource rows;
    CsvSorted *sorted;
    CsvAggregation *aggregation;
    CsvTopN *top_n;
    List *limits;
    bool started;
    bool shared; /* its cursor reads by a schedule in shared memory */
} CsvScan;

#endif
