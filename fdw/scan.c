#include "postgres.h"

#include "access/parallel.h"
#include "common/int.h"
#include "executor/executor.h"

#include "exec/traits.h"
#include "fdw/callbacks.h"
#include "fdw/scan.h"
#include "fdw/windowing.h"

static int count_used_columns(const CsvScan *scan, List *residual_columns)
{
    const CsvPlan *plan = &scan->plan;
    List *pushed = csv_columns_of(linitial(csv_plan_pack(plan)), 1, scan->table->column_count);

    return Min(list_length(plan->columns) + list_length(residual_columns) + list_length(pushed),
               scan->table->column_count);
}

/*
 * Catching an error from arbitrary code takes a subtransaction, which parallel mode forbids even
 * in the leader. Without that mode, any Gather in the plan simply runs no workers.
 */
static void avoid_parallel_mode(const CsvScan *scan, EState *estate)
{
    for (int i = 0; i < scan->cursor->checked_count; i++)
        if (csv_column_traits(&scan->table->columns[scan->cursor->checked_columns[i]]) &
            CSV_TRAIT_IMPURE)
            estate->es_plannedstmt->parallelModeNeeded = false;
}

static void begin_filters(CsvScan *scan, EState *estate)
{
    scan->evaluator = (CsvEvaluator){scan->table, scan->cursor, CreateExprContext(estate),
                                     scan->plan.mode != CSV_PLAN_ROWS};
    scan->filter = csv_filter_compile(&scan->evaluator, scan->plan.filter);
    if (scan->plan.file_filter == NIL)
        return;
    scan->file_evaluator = (CsvEvaluator){scan->table, scan->cursor, scan->evaluator.context, true};
    scan->file_filter = csv_filter_compile(&scan->file_evaluator, scan->plan.file_filter);
    scan->cursor->wants_file = csv_filter_wants_file;
    scan->cursor->context = &scan->file_filter;
}

/* It takes over the node's qual, to run it before the other columns are converted. */
static void begin_unsorted(CsvScan *scan, ForeignScanState *node, List *residual_columns)
{
    const CsvPlan *plan = &scan->plan;
    PlanState *state = &node->ss.ps;

    scan->rows.residual = (CsvRowQual){state->qual, residual_columns};
    scan->rows.context = state->ps_ExprContext;
    state->qual = NULL;
    if (plan->mode == CSV_PLAN_ROWS)
        scan->rows.pushed =
            (CsvRowQual){ExecInitQual(plan->filter, NULL),
                         csv_columns_of((Node *) plan->filter, 1, scan->table->column_count)};
    csv_row_source_init(&scan->rows, plan->columns);
}

static void begin_rows(CsvScan *scan, ForeignScanState *node, List *residual_columns)
{
    const CsvPlan *plan = &scan->plan;

    scan->rows.filter = &scan->filter;
    node->ss.ss_ScanTupleSlot->tts_tableOid = plan->relid;
    if (plan->limits != NIL)
        scan->top_n = csv_row_source_limit(&scan->rows, &scan->evaluator, &plan->sort);
    if (plan->order.keys != NIL)
        scan->sorted =
            csv_sorted_create(&scan->rows, &scan->evaluator, &plan->order, plan->columns);
    else
        begin_unsorted(scan, node, residual_columns);
}

static void begin_aggregation(CsvScan *scan, PlanState *other)
{
    const CsvPlan *plan = &scan->plan;
    CsvLookup *lookup = other ? csv_lookup_create(&scan->evaluator, &scan->filter, other,
                                                  &plan->joins, plan->columns)
                              : NULL;

    scan->aggregation =
        csv_aggregation_create(&scan->evaluator, &scan->filter, lookup, &plan->grouping);
    if (plan->limits != NIL)
        scan->top_n =
            csv_aggregation_limit(scan->aggregation, csv_plan_sort_columns(plan), &plan->sort);
}

static void begin_scan(ForeignScanState *node, int flags)
{
    ForeignScan *planned = (ForeignScan *) node->ss.ps.plan;
    CsvScan *scan = node->fdw_state = palloc0(sizeof *scan);
    const CsvPlan *plan = &scan->plan;
    List *residual_columns = NIL;

    scan->plan = csv_plan_unpack(planned->fdw_private);
    scan->table = csv_table_lookup(plan->relid);
    csv_windowing_finish_plan(planned, plan);
    if (flags & EXEC_FLAG_EXPLAIN_ONLY)
        return;
    if (plan->mode == CSV_PLAN_ROWS)
        residual_columns = csv_columns_of((Node *) planned->scan.plan.qual, planned->scan.scanrelid,
                                          scan->table->column_count);
    scan->cursor = csv_cursor_create(scan->table, count_used_columns(scan, residual_columns),
                                     plan->table_rows);
    avoid_parallel_mode(scan, node->ss.ps.state);
    begin_filters(scan, node->ss.ps.state);
    scan->limits = ExecInitExprList(plan->limits, NULL);
    if (plan->mode == CSV_PLAN_AGGREGATE)
        begin_aggregation(scan, outerPlanState(node));
    else
        begin_rows(scan, node, residual_columns);
    if (!IsParallelWorker() || !(planned->scan.plan.parallel_aware || plan->follows_leader))
        csv_cursor_list_files(scan->cursor, node->ss.ps.state->es_query_cxt);
}

/* LIMIT plus OFFSET, or 0 if there is no limit, or a bad one for the Limit node to refuse. */
static int64 evaluate_limit(const CsvScan *scan)
{
    int64 total = 0;
    ListCell *cell;

    foreach (cell, scan->limits) {
        bool null;
        int64 count = DatumGetInt64(ExecEvalExpr(lfirst(cell), scan->evaluator.context, &null));

        if (null ? foreach_current_index(cell) == 0
                 : count < 0 || pg_add_s64_overflow(total, count, &total))
            return 0;
    }
    return total;
}

static TupleTableSlot *iterate_scan(ForeignScanState *node)
{
    CsvScan *scan = node->fdw_state;
    TupleTableSlot *slot = node->ss.ss_ScanTupleSlot;

    if (CSV_UNLIKELY(!scan->started) && scan->top_n)
        csv_top_n_start(scan->top_n, evaluate_limit(scan));
    scan->started = true;
    if (scan->aggregation) {
        (void) csv_aggregation_next(scan->aggregation, ExecClearTuple(slot));
        return slot;
    }
    if (scan->sorted) {
        (void) csv_sorted_next(scan->sorted, slot);
        return slot;
    }
    (void) csv_row_source_next(&scan->rows, slot);
    if (node->ss.ps.instrument) {
        InstrCountFiltered1(node, scan->rows.residual_failures);
        scan->rows.residual_failures = 0;
    }
    return slot;
}

/*
 * In older minor releases, such as 17.5, a subquery that runs again after a concurrent update
 * asks a scan without a relation of its own for its rows in this way, and in no other.
 */
static bool recheck(ForeignScanState *node, TupleTableSlot *slot)
{
    MemoryContext caller = MemoryContextSwitchTo(node->ss.ps.ps_ExprContext->ecxt_per_tuple_memory);

    if (((Scan *) node->ss.ps.plan)->scanrelid == 0)
        slot = iterate_scan(node);
    MemoryContextSwitchTo(caller);
    return !TupIsNull(slot);
}

/* Workers may already be running, so this touches nothing that is shared. */
static void rescan(ForeignScanState *node)
{
    CsvScan *scan = node->fdw_state;

    scan->started = false;
    csv_evaluator_reset(&scan->evaluator);
    csv_evaluator_reset(&scan->file_evaluator);
    if (scan->aggregation)
        csv_aggregation_reset(scan->aggregation, false);
    if (scan->sorted)
        csv_sorted_reset(scan->sorted);
    if (!scan->shared)
        csv_cursor_end_pass(scan->cursor);
}

static void end_scan(ForeignScanState *node)
{
    CsvScan *scan = node->fdw_state;

    if (scan->aggregation)
        csv_aggregation_reset(scan->aggregation, true);
    if (scan->sorted)
        csv_sorted_reset(scan->sorted);
    if (scan->cursor)
        csv_cursor_close(scan->cursor);
}

void csv_scan_register(FdwRoutine *routine)
{
    routine->BeginForeignScan = begin_scan;
    routine->IterateForeignScan = iterate_scan;
    routine->RecheckForeignScan = recheck;
    routine->ReScanForeignScan = rescan;
    routine->EndForeignScan = end_scan;
}

bool csv_routine_is_ours(const FdwRoutine *routine)
{
    return routine->BeginForeignScan == begin_scan;
}
