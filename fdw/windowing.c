#include "postgres.h"

#include "catalog/pg_collation.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"

#include "exec/window_call.h"
#include "fdw/planner.h"
#include "fdw/ranking.h"
#include "fdw/sorting.h"
#include "fdw/windowing.h"
#include "table/compat.h"

/* PostgreSQL's own plan stays only if workers make it this much cheaper. */
#define RIVAL_COST 0.9

/* Each reads for itself the rows that have spilled, with the arguments of all. */
#define MAX_FUNCTIONS 32

/* A sort, and the functions whose windows' keys begin it. */
typedef struct Sorting {
    List *clauses;
    List *keys;
    List *functions;  /* WindowFuncs */
    List *aggregates; /* the same, as the plan holds them */
    List *windows;
} Sorting;

typedef struct Windowing {
    PlannerInfo *root;
    RelOptInfo *input;
    PathTarget *target;
    List *functions; /* WindowFuncs */
    List *columns;   /* the Vars outside them */
    List *conditions;
    List *sortings;
} Windowing;

static WindowClause *window_of(const Query *query, const WindowFunc *function)
{
    ListCell *cell;

    foreach (cell, query->windowClause)
        if (lfirst_node(WindowClause, cell)->winref == function->winref)
            return lfirst(cell);
    elog(ERROR, "could not find window clause %u", function->winref);
}

/* Sorts what an expression needs into functions and columns. False if it needs anything else. */
static bool find_needs(Windowing *windowing, List *expressions)
{
    ListCell *cell;

    foreach (cell, pull_var_clause((Node *) expressions,
                                   PVC_INCLUDE_WINDOWFUNCS | PVC_INCLUDE_PLACEHOLDERS)) {
        List **list = IsA(lfirst(cell), WindowFunc) ? &windowing->functions : &windowing->columns;

        if (list == &windowing->columns && !csv_expr_is_supported(lfirst(cell)))
            return false;
        *list = list_append_unique(*list, lfirst(cell));
    }
    return true;
}

/* An outer query leaves its bound on a rank, say, to whichever node computes that. */
static bool find_conditions(Windowing *windowing)
{
    ListCell *cell;

    foreach (cell, windowing->functions) {
        WindowFunc *function = lfirst(cell);
        const WindowClause *window = window_of(windowing->root->parse, function);

        windowing->conditions =
            list_concat_unique(windowing->conditions, csv_run_conditions(window, function));
    }
    return find_needs(windowing, windowing->conditions);
}

/* The scan computes inputs for every row, so must not meet an error that PostgreSQL skips. */
static bool may_compute_inputs(const Windowing *windowing, const CsvWindowCall *call)
{
    bool needs_every_row = call->kind == CSV_WINDOW_AGGREGATE && call->frame_has_current_row &&
                           windowing->root->tuple_fraction <= 0 && windowing->conditions == NIL;
    ListCell *cell;

    foreach (cell, call->inputs) {
        Expr *input = lfirst(cell);

        if (!csv_can_sort_along(windowing->input, input) ||
            (!needs_every_row && !IsA(input, Var) &&
             csv_expr_describe(csv_relation_of(windowing->input)->table, input)->can_fail))
            return false;
    }
    return true;
}

/* Whether it is one value for each partition, for which PostgreSQL too reads all its rows. */
static bool is_total(const CsvWindowCall *call)
{
    return call->kind == CSV_WINDOW_AGGREGATE && call->first.rows == -CSV_UNBOUNDED &&
           (call->last.rows == CSV_UNBOUNDED ||
            (call->last.kind == CSV_BOUND_PEERS && call->peer_keys == call->partition_keys));
}

/* Once an outer query's bound is passed, PostgreSQL computes no more, and so raises no error. */
static bool may_compute_frames(const Windowing *windowing, const CsvWindowCall *call)
{
    bool by_value = call->first.kind == CSV_BOUND_VALUE || call->last.kind == CSV_BOUND_VALUE;

    return windowing->conditions == NIL || is_total(call) ||
           (call->kind != CSV_WINDOW_AGGREGATE && !by_value);
}

static bool share_a_start(List *a, List *b)
{
    for (int i = 0; i < Min(list_length(a), list_length(b)); i++)
        if (!equal(list_nth(a, i), list_nth(b, i)))
            return false;
    return true;
}

static Sorting *sorting_for(Windowing *windowing, const WindowClause *window)
{
    List *clauses = list_concat_copy(window->partitionClause, window->orderClause);
    Sorting *sorting = NULL;
    ListCell *cell;

    foreach (cell, windowing->sortings)
        if (!sorting && share_a_start(((Sorting *) lfirst(cell))->clauses, clauses))
            sorting = lfirst(cell);
    if (!sorting)
        windowing->sortings = lappend(windowing->sortings, sorting = palloc0(sizeof *sorting));
    if (list_length(clauses) > list_length(sorting->clauses))
        sorting->clauses = clauses;
    return sorting;
}

/* Without a sort or a total, a LIMIT may stop PostgreSQL before a bad record. */
static bool read_calls(Windowing *windowing)
{
    bool reads_all = false;
    ListCell *cell;

    foreach (cell, windowing->functions) {
        WindowClause *window = window_of(windowing->root->parse, lfirst(cell));
        Aggref *aggregate = csv_window_function_as_aggregate(lfirst(cell));
        Sorting *sorting = sorting_for(windowing, window);
        CsvWindowCall call;

        if (!csv_window_call_read(aggregate, window, &call) ||
            !may_compute_inputs(windowing, &call) || !may_compute_frames(windowing, &call))
            return false;
        reads_all |= call.peer_keys > 0 || is_total(&call);
        sorting->functions = lappend(sorting->functions, lfirst(cell));
        sorting->aggregates = lappend(sorting->aggregates, aggregate);
        sorting->windows = lappend(sorting->windows, window);
    }
    return reads_all && list_length(windowing->functions) <= MAX_FUNCTIONS;
}

static bool find_keys(const Windowing *windowing)
{
    ListCell *cell, *inner;

    foreach (cell, windowing->sortings) {
        Sorting *sorting = lfirst(cell);

        foreach (inner, sorting->clauses) {
            Node *key = get_sortgroupclause_expr(lfirst(inner), windowing->root->processed_tlist);

            if (!csv_can_sort_along(windowing->input, (Expr *) key) ||
                !csv_sort_key_is_supported(key, lfirst(inner)))
                return false;
            sorting->keys = lappend(sorting->keys, key);
        }
    }
    return true;
}

/* Partitions may come in any order, and that of their bytes is the quickest. */
static void order_partitions_by_bytes(Sorting *sorting)
{
    int count = list_length(sorting->keys);
    ListCell *cell;

    foreach (cell, sorting->windows) {
        const WindowClause *window = lfirst(cell);

        if (window->orderClause != NIL)
            count = Min(count, list_length(window->partitionClause));
    }
    for (int i = 0; i < count; i++) {
        Node *key = list_nth(sorting->keys, i);

        if (csv_type_of(exprType(key)).kind == CSV_KIND_TEXT &&
            csv_collation_is_bytewise(exprCollation(key)))
            lfirst(list_nth_cell(sorting->keys, i)) =
                makeRelabelType((Expr *) key, exprType(key), exprTypmod(key), C_COLLATION_OID,
                                COERCE_IMPLICIT_CAST);
    }
}

/* A sort that spares the query its own goes last. Returns its pathkeys, if there is one. */
static List *settle_order(Windowing *windowing)
{
    PlannerInfo *root = windowing->root;
    List *wanted = root->distinct_pathkeys ? root->distinct_pathkeys : root->sort_pathkeys;
    List *pathkeys = NIL;
    ListCell *cell;

    foreach (cell, list_copy(windowing->sortings)) {
        Sorting *sorting = lfirst(cell);
        List *own = make_pathkeys_for_sortclauses(root, sorting->clauses, root->processed_tlist);

        if (pathkeys == NIL && wanted != NIL && pathkeys_contained_in(wanted, own)) {
            windowing->sortings = lappend(list_delete_ptr(windowing->sortings, sorting), sorting);
            pathkeys = own;
        } else {
            order_partitions_by_bytes(sorting);
        }
    }
    return pathkeys;
}

static Path *make_path(Windowing *windowing, RelOptInfo *output)
{
    PlannerInfo *root = windowing->root;
    CsvPlan plan = csv_plan_draining(windowing->input, CSV_PLAN_WINDOWS);
    List *pathkeys = settle_order(windowing), *outputs = NIL;
    double rows = windowing->input->rows;
    Cost startup = csv_relation_of(windowing->input)->read_cost;
    Cost run = rows * (cpu_tuple_cost + windowing->target->cost.per_tuple +
                       list_length(windowing->functions) * cpu_operator_cost);
    ListCell *cell;

    (void) csv_plan_top_n(root, &plan, false);
    foreach (cell, windowing->sortings) {
        const Sorting *sorting = lfirst(cell);

        plan.order = (CsvOrder){lappend(plan.order.keys, sorting->keys),
                                lappend(plan.order.clauses, sorting->clauses),
                                lappend(plan.order.functions, sorting->aggregates),
                                lappend(plan.order.windows, sorting->windows)};
        outputs = list_concat(outputs, sorting->functions);
        startup += sorting->keys != NIL ? csv_sorting_cost(rows) : 0;
    }
    foreach (cell, windowing->columns)
        plan.columns = lappend_int(plan.columns, lfirst_node(Var, cell)->varattno - 1);
    return (Path *) create_foreign_upper_path(
        root, output, windowing->target, CSV_PATH_ROWS(rows), startup, startup + run, pathkeys,
        NULL,
        CSV_PATH_PRIVATE(list_make4(csv_plan_pack(&plan), windowing->conditions,
                                    list_make1_int(windowing->input->relid),
                                    list_concat(outputs, windowing->columns))));
}

void csv_windowing_add_path(PlannerInfo *root, RelOptInfo *input, RelOptInfo *output)
{
    Windowing windowing = {root, input, root->upper_targets[UPPERREL_WINDOW]};
    ListCell *cell;
    Path *path;

    if (root->parse->hasTargetSRFs || !find_needs(&windowing, windowing.target->exprs) ||
        !find_conditions(&windowing) || !read_calls(&windowing) || !find_keys(&windowing))
        return;
    path = make_path(&windowing, output);
    path->parallel_safe = false;
    /* Reading the file dominates every path's cost, so add_path could call them a tie. */
    foreach (cell, output->pathlist)
        if (((Path *) lfirst(cell))->total_cost > RIVAL_COST * path->total_cost)
            output->pathlist = foreach_delete_current(output->pathlist, cell);
    add_path(output, path);
}

ForeignScan *csv_windowing_plan(const ForeignPath *path, List *target)
{
    List *packed = linitial(path->fdw_private);
    CsvPlan plan = csv_plan_unpack(packed);
    /* The functions come again as aggregates, which are always NULL. */
    List *outputs = list_concat_copy(lfourth(path->fdw_private), csv_order_functions(&plan.order));

    return csv_plan_make_scan(packed, linitial_int(lthird(path->fdw_private)), target,
                              lsecond(path->fdw_private), outputs, NULL);
}

/*
 * setrefs.c needs the WindowFuncs in the scan's target list, but from 18 on, EXPLAIN refuses one
 * without a WindowAgg node. The aggregates take their place. They have the same types and are in
 * the same memory, so a cached plan comes to no harm.
 */
void csv_windowing_finish_plan(ForeignScan *scan, const CsvPlan *plan)
{
    const int count = list_length(csv_order_functions(&plan->order));
    List *entries = scan->fdw_scan_tlist;

    for (int i = 0; i < count; i++)
        list_nth_node(TargetEntry, entries, i)->expr =
            list_nth_node(TargetEntry, entries, list_length(entries) - count + i)->expr;
}
