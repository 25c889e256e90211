#include "postgres.h"

#include <math.h>
#include <sched.h>

#include "miscadmin.h"
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/restrictinfo.h"

#include "exec/expr.h"
#include "exec/traits.h"
#include "fdw/callbacks.h"
#include "fdw/planner.h"
#include "fdw/ranking.h"
#include "fdw/sorting.h"
#include "fdw/windowing.h"
#include "table/compat.h"
#include "table/settings.h"

#define PAGES_TO_OPEN_A_FILE 3
#define DEFAULT_PROGRAM_ROWS 1000
#define DEFAULT_FIELD_BYTES 10

/* A cheap leakproof clause may run before a security barrier's, as in order_qual_clauses. */
static Index running_level(const RestrictInfo *clause)
{
    return clause->leakproof && clause->eval_cost.per_tuple < 10 * cpu_operator_cost
               ? 0
               : clause->security_level;
}

static bool runs_before(const RestrictInfo *a, const RestrictInfo *b)
{
    if (running_level(a) != running_level(b))
        return running_level(a) < running_level(b);
    if (a->pseudoconstant != b->pseudoconstant)
        return a->pseudoconstant;
    return a->eval_cost.per_tuple < b->eval_cost.per_tuple;
}

List *csv_order_clauses(PlannerInfo *root, List *clauses)
{
    List *ordered = NIL;
    ListCell *cell;

    foreach (cell, clauses) {
        int place = list_length(ordered);
        QualCost cost;

        cost_qual_eval_node(&cost, lfirst(cell), root); /* sets its eval_cost */
        while (place > 0 && runs_before(lfirst(cell), list_nth(ordered, place - 1)))
            place--;
        ordered = list_insert_nth(ordered, place, lfirst(cell));
    }
    return ordered;
}

static bool needs_only_path(const CsvTable *table, RelOptInfo *rel, RestrictInfo *clause)
{
    List *columns = csv_columns_of((Node *) clause->clause, rel->relid, table->column_count);
    ListCell *cell;

    foreach (cell, columns) {
        CsvColumnSource source = table->columns[lfirst_int(cell)].options->source;

        if (source != CSV_FROM_FILENAME && source != CSV_FROM_PARTITION)
            return false;
    }
    return columns != NIL;
}

/* Under LATERAL, a table's own clause can read another relation. */
static bool can_compile(const RelOptInfo *rel, const RestrictInfo *clause)
{
    return csv_pushdown && bms_is_subset(clause->clause_relids, rel->relids) &&
           csv_expr_is_supported((Node *) clause->clause);
}

/* Whether a clause can run ahead of others without showing or raising anything new. */
static bool may_overtake(RelOptInfo *rel, RestrictInfo *clause, const CsvExpr *described)
{
    return !described->can_fail && restriction_is_securely_promotable(clause, rel);
}

static void classify_clauses(CsvRelation *relation, RelOptInfo *rel)
{
    bool overtakes = false;
    ListCell *cell;

    relation->all_pushable = csv_pushdown;
    foreach (cell, relation->clauses) {
        RestrictInfo *clause = lfirst(cell);
        bool supported = can_compile(rel, clause);

        relation->all_pushable &= supported;
        if (supported && needs_only_path(relation->table, rel, clause) &&
            (!overtakes || restriction_is_securely_promotable(clause, rel)))
            relation->file_filter = lappend(relation->file_filter, clause->clause);
        else
            overtakes = true;
    }
}

static double estimate_rows(const CsvRelation *relation, const RelOptInfo *rel)
{
    const CsvEstimate *estimate = &relation->estimate;
    double pages = Max(ceil(estimate->bytes / BLCKSZ), 1);

    /* What ANALYZE counted is exact, and scales with the files. Small ones are counted anew. */
    if (rel->tuples > 0 && rel->pages > 0 && (estimate->rows < 0 || rel->pages > 6))
        return relation->table->options.program ? rel->tuples : rel->tuples * pages / rel->pages;
    if (relation->table->options.program)
        return DEFAULT_PROGRAM_ROWS;
    return estimate->rows >= 0
               ? estimate->rows
               : estimate->bytes / (DEFAULT_FIELD_BYTES * Max(relation->table->column_count, 1));
}

static void get_rel_size(PlannerInfo *root, RelOptInfo *rel, Oid relid)
{
    CsvRelation *relation = rel->fdw_private = palloc0(sizeof *relation);

    relation->table = csv_table_lookup(relid);
    relation->estimate = csv_estimate(relation->table, false);
    relation->clauses = csv_order_clauses(root, rel->baserestrictinfo);
    classify_clauses(relation, rel);
    rel->tuples = clamp_row_est(estimate_rows(relation, rel));
    rel->rows = clamp_row_est(
        rel->tuples * clauselist_selectivity(root, rel->baserestrictinfo, 0, JOIN_INNER, NULL));
}

/* A worker cannot run what may be any SQL, or a subtransaction to catch its errors. */
static bool can_run_in_workers(const CsvRelation *relation, const RelOptInfo *rel)
{
    const CsvTable *table = relation->table;
    List *expressions =
        list_concat(extract_actual_clauses(relation->clauses, false), rel->reltarget->exprs);
    List *used = csv_columns_of((Node *) expressions, rel->relid, table->column_count);

    for (int i = 0; i < table->column_count; i++) {
        bool tolerant = table->options.on_error != CSV_ON_ERROR_STOP;

        if ((tolerant || list_member_int(used, i)) &&
            csv_column_traits(&table->columns[i]) &
                (tolerant ? CSV_TRAIT_IMPURE : CSV_TRAIT_RUNS_SQL))
            return false;
    }
    return true;
}

/*
 * Each chunk waits for the one before it, so a participant without a CPU stalls the others. Whoever
 * zeroes min_parallel_table_scan_size wants workers regardless.
 */
static int most_useful_workers(void)
{
    cpu_set_t cpus;

    if (min_parallel_table_scan_size == 0 || sched_getaffinity(0, sizeof cpus, &cpus) != 0)
        return PG_INT32_MAX;
    return CPU_COUNT(&cpus) - parallel_leader_participation;
}

/*
 * Unless it is alone in its query, even a small table gets a partial path, because only that may go
 * under a Gather: workers that each listed and read the files for themselves might not see the same
 * rows.
 */
static void choose_workers(CsvRelation *relation, RelOptInfo *rel, double pages, double files,
                           bool alone)
{
    int64 option = relation->table->options.parallel_workers;
    int workers;

    if (!rel->consider_parallel || rel->lateral_relids || option == 0 ||
        max_parallel_workers_per_gather == 0 || !can_run_in_workers(relation, rel))
        return;
    workers = option > 0 ? (int) Min(option, max_parallel_workers_per_gather)
                         : compute_parallel_worker(rel, pages, -1, max_parallel_workers_per_gather);
    if (option < 0 && workers > 0)
        workers = Min(workers, most_useful_workers());
    if (workers <= 0 && alone)
        return;
    relation->workers = Max(workers, 1);
    relation->speedup = relation->workers;
    if (parallel_leader_participation)
        relation->speedup += Max(0, 1 - 0.3 * relation->workers);
    if (workers == 0 || !relation->estimate.can_split)
        relation->speedup = workers == 0 ? 1 : Max(Min(relation->speedup, files), 1);
}

static void estimate_costs(PlannerInfo *root, RelOptInfo *rel, CsvRelation *relation)
{
    const CsvEstimate *estimate = &relation->estimate;
    double share = clauselist_selectivity(root, relation->file_filter, 0, JOIN_INNER, NULL);
    double files = estimate->files * share;
    /* Decompressing and decoding cost more than parsing does. */
    double pages = (estimate->text_bytes * (estimate->can_split ? 1 : 3) / BLCKSZ) * share +
                   files * PAGES_TO_OPEN_A_FILE;
    double factor = relation->all_pushable ? CSV_BATCH_COST : 1;
    int columns = list_length(relation->columns);

    relation->read_cost =
        pages * seq_page_cost +
        rel->tuples * share *
            (cpu_operator_cost * CSV_BATCH_COST + 2 * factor * rel->baserestrictcost.per_tuple) +
        rel->rows * columns * cpu_operator_cost * 2 * CSV_BATCH_COST;
    /* Workers keep a Gather's first limit when it is rescanned with another. */
    if (is_parallel_safe(root, root->parse->limitCount) &&
        is_parallel_safe(root, root->parse->limitOffset))
        choose_workers(relation, rel, pages, files,
                       !root->parent_root && bms_equal(root->all_baserels, rel->relids));
}

const CsvRelation *csv_relation_of(const RelOptInfo *rel)
{
    return IS_SIMPLE_REL(rel) && rel->fdwroutine && csv_routine_is_ours(rel->fdwroutine)
               ? rel->fdw_private
               : NULL;
}

CsvPlan csv_plan_draining(const RelOptInfo *rel, CsvPlanMode mode)
{
    const CsvRelation *relation = rel->fdw_private;
    CsvPlan plan = {relation->table->relid, mode, (int) Min(rel->tuples, PG_INT32_MAX),
                    .file_filter = relation->file_filter};
    ListCell *cell;

    foreach (cell, relation->clauses)
        plan.filter = lappend(plan.filter, lfirst_node(RestrictInfo, cell)->clause);
    return plan;
}

/* Whether the table's rows are the query's, before any sort. */
static bool is_whole_query(const PlannerInfo *root, const RelOptInfo *rel)
{
    const Query *query = root->parse;

    return bms_equal(root->all_baserels, rel->relids) && !query->hasAggs && !query->groupClause &&
           !query->groupingSets && !root->hasHavingQual;
}

static ForeignPath *make_path(PlannerInfo *root, RelOptInfo *rel, const CsvPlan *plan,
                              double speedup)
{
    const CsvRelation *relation = rel->fdw_private;
    const bool sorts = plan->order.keys != NIL;
    double rows = rel->rows / speedup;
    Cost setup = rel->baserestrictcost.startup + rel->reltarget->cost.startup;
    Cost read = setup + relation->read_cost / speedup + (sorts ? csv_sorting_cost(rows) : 0);

    return create_foreignscan_path(
        root, rel, NULL, CSV_PATH_ROWS(clamp_row_est(rows)), sorts ? read : setup,
        read + rows * (cpu_tuple_cost + rel->reltarget->cost.per_tuple),
        sorts ? root->query_pathkeys : NIL, rel->lateral_relids, NULL,
        CSV_PATH_PRIVATE(sorts || plan->limits ? csv_plan_pack(plan) : NIL));
}

static void add_paths(PlannerInfo *root, RelOptInfo *rel, const CsvPlan *plan)
{
    const CsvRelation *relation = rel->fdw_private;
    ForeignPath *path = make_path(root, rel, plan, 1);

    path->path.parallel_safe = false;
    add_path(rel, (Path *) path);
    if (relation->workers == 0)
        return;
    path = make_path(root, rel, plan, relation->speedup);
    path->path.parallel_aware = true;
    path->path.parallel_workers = relation->workers;
    add_partial_path(rel, (Path *) path);
}

static void get_paths(PlannerInfo *root, RelOptInfo *rel, Oid relid)
{
    CsvRelation *relation = rel->fdw_private;
    CsvPlan plan = csv_plan_draining(rel, CSV_PLAN_ALL_ROWS);

    relation->columns =
        csv_columns_of((Node *) rel->reltarget->exprs, rel->relid, relation->table->column_count);
    estimate_costs(root, rel, relation);
    /* A Gather takes its rows from the relation, not from its path. */
    if (relation->all_pushable && is_whole_query(root, rel) &&
        csv_plan_top_n(root, &plan, relation->workers > 0))
        rel->rows = clamp_row_est(csv_top_n_rows(root, &plan, rel->rows));
    add_paths(root, rel, &plan);
    if (relation->all_pushable && !rel->lateral_relids &&
        csv_plan_order(root, rel, &plan, relation->workers > 0))
        add_paths(root, rel, &plan);
}

/* Only the leader could report rejects, and it may take no part. */
Path *csv_path_for_workers(Path *path)
{
    RelOptInfo *rel = path->parent;
    const CsvRelation *relation = csv_relation_of(rel);
    ForeignPath *copy;
    CsvPlan plan;

    if (!relation || !IsA(path, ForeignPath) || !rel->consider_parallel ||
        relation->table->options.on_error != CSV_ON_ERROR_STOP ||
        relation->table->options.parallel_workers == 0 || !can_run_in_workers(relation, rel))
        return path;
    copy = makeNode(ForeignPath);
    *copy = *(ForeignPath *) path;
    plan = csv_plan_draining(rel, CSV_PLAN_ROWS);
    plan.follows_leader = true;
    copy->fdw_private = csv_plan_pack(&plan);
    copy->path.parallel_safe = true;
    return (Path *) copy;
}

/* A plain scan may be stopped by a LIMIT, so it takes only the clauses that can run ahead of it. */
static List *split_clauses(RelOptInfo *rel, List *clauses, CsvPlan *plan)
{
    const CsvRelation *relation = rel->fdw_private;
    List *residual = NIL;
    ListCell *cell;

    plan->filter = NIL;
    foreach (cell, clauses) {
        RestrictInfo *clause = lfirst(cell);
        const CsvExpr *described = NULL;

        if (clause->pseudoconstant)
            continue;
        if (list_member_ptr(rel->baserestrictinfo, clause) && can_compile(rel, clause))
            described = csv_expr_describe(relation->table, clause->clause);
        if (described && !described->by_postgres &&
            (residual == NIL || may_overtake(rel, clause, described)))
            plan->filter = lappend(plan->filter, clause->clause);
        else
            residual = lappend(residual, clause->clause);
    }
    return residual;
}

static ForeignScan *get_plan(PlannerInfo *root, RelOptInfo *rel, Oid relid, ForeignPath *path,
                             List *target, List *clauses, Plan *outer)
{
    const CsvRelation *relation = rel->fdw_private;
    List *residual = NIL;
    CsvPlan plan;

    if (IS_UPPER_REL(rel))
        return csv_plan_unpack(linitial(path->fdw_private)).mode == CSV_PLAN_WINDOWS
                   ? csv_windowing_plan(path, target)
                   : csv_grouping_plan(root, path, target, outer);
    plan = path->fdw_private ? csv_plan_unpack(path->fdw_private)
                             : csv_plan_draining(rel, CSV_PLAN_ROWS);
    if (plan.mode == CSV_PLAN_ROWS)
        residual = split_clauses(rel, clauses, &plan);
    /* `target` may list every column, needed or not. */
    plan.columns = relation->columns;
    return csv_plan_make_scan(csv_plan_pack(&plan), rel->relid, target, residual, NIL, NULL);
}

static bool may_scan_in_worker(PlannerInfo *root, RelOptInfo *rel, RangeTblEntry *entry)
{
    return true;
}

void csv_planner_register(FdwRoutine *routine)
{
    routine->GetForeignRelSize = get_rel_size;
    routine->GetForeignPaths = get_paths;
    routine->GetForeignPlan = get_plan;
    routine->IsForeignScanParallelSafe = may_scan_in_worker;
}
