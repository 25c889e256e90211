#include "postgres.h"

#include "exec/filter.h"

CsvFilter csv_filter_compile(CsvEvaluator *evaluator, List *clauses)
{
    CsvFilter filter = {evaluator->cursor, NIL};
    ListCell *cell;

    foreach (cell, clauses)
        filter.conditions = lappend(filter.conditions, csv_expr_compile(evaluator, lfirst(cell)));
    return filter;
}

static bool run_conditions(const CsvFilter *filter, uint64 *removed)
{
    CsvRows *rows = &filter->cursor->batch.rows;
    ListCell *cell;

    foreach (cell, filter->conditions) {
        CsvExpr *condition = lfirst(cell);

        csv_expr_prepare(condition);
        if (!csv_expr_evaluate(condition, *rows))
            return false;
        *removed += rows->count;
        *rows = csv_rows_true(&condition->result, *rows, rows->ids);
        *removed -= rows->count;
    }
    return true;
}

bool csv_filter_apply(const CsvFilter *filter)
{
    return run_conditions(filter, &filter->cursor->pending[CSV_COUNT_FILTERED]);
}

bool csv_filter_next(const CsvFilter *filter)
{
    while (csv_cursor_next(filter->cursor))
        if (csv_filter_apply(filter) && filter->cursor->batch.rows.count > 0)
            return true;
    return false;
}

/* A file whose path holds a bad value is read, so that its rows are raised or rejected. */
bool csv_filter_wants_file(void *filter)
{
    const CsvBatch *batch = &((CsvFilter *) filter)->cursor->batch;
    uint64 removed = 0;

    return !run_conditions(filter, &removed) || batch->rows.count > 0 || batch->flaw_count > 0;
}
