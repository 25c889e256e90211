#include "postgres.h"

#include <math.h>

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "utils/fmgroids.h"
#include "utils/selfuncs.h"

#include "fdw/ranking.h"
#include "table/compat.h"

#define DEFAULT_LIMIT 100
/* Each partition sets aside room for all of its rows. */
#define MAX_PARTITION_LIMIT 100

typedef struct Ranking {
    List *partition; /* SortGroupClauses */
    List *order;
    List *limits; /* NIL if it is none */
    bool with_ties;
} Ranking;

static List *constant_limit(int64 limit)
{
    return list_make1(
        makeConst(INT8OID, -1, InvalidOid, sizeof limit, Int64GetDatum(limit), false, true));
}

static Ranking rank_by_limit(const PlannerInfo *root)
{
    const Query *query = root->parse;
    List *limits = query->limitOffset ? list_make2(query->limitCount, query->limitOffset)
                                      : list_make1(query->limitCount);

    if (!query->limitCount || root->sort_pathkeys == NIL || root->limit_tuples > CSV_TOP_N_MAX ||
        !csv_expr_is_supported((Node *) limits))
        return (Ranking){NIL};
    return (Ranking){NIL, query->sortClause, limits, query->limitOption == LIMIT_OPTION_WITH_TIES};
}

/* DISTINCT ON keeps the first row of each partition. */
static Ranking rank_by_distinct(const Query *query)
{
    return (Ranking){query->distinctClause,
                     list_difference(query->sortClause, query->distinctClause), constant_limit(1)};
}

/* The least constant that an outer query wants a rising window function to stay under, or 0. */
static int64 bound_of(List *conditions)
{
    int64 least = 0;
    ListCell *cell;

    foreach (cell, conditions) {
        List *args = lfirst_node(OpExpr, cell)->args;
        const Const *bound = list_nth(args, IsA(linitial(args), WindowFunc));
        CsvType type;
        int64 value;

        if (!IsA(bound, Const) || bound->constisnull || !csv_type_is_integer(bound->consttype))
            continue;
        type = csv_type_of(bound->consttype);
        value = csv_cell_from_datum(&type, bound->constvalue, NULL).value.integer;
        least = least > 0 ? Min(least, value) : value;
    }
    return least;
}

/* A row's number and rank depend only on the rows before it, so later ones may be missing. */
static Ranking rank_by_window(const PlannerInfo *root)
{
    List *windows = root->parse->windowClause;
    WindowFuncLists *found =
        find_window_functions((Node *) root->processed_tlist, list_length(windows));
    Ranking ranking = {NIL};
    ListCell *cell, *inner;

    foreach (cell, windows) {
        const WindowClause *window = lfirst(cell);
        List *functions = found->windowFuncs[window->winref], *conditions = NIL;
        int64 bound;

        if (functions == NIL)
            continue;
        foreach (inner, functions) {
            WindowFunc *function = lfirst(inner);

            if (function->winfnoid != F_ROW_NUMBER && function->winfnoid != F_RANK_)
                return (Ranking){NIL};
            conditions = list_concat(conditions, csv_run_conditions(window, function));
            ranking.with_ties |= function->winfnoid == F_RANK_;
        }
        bound = bound_of(conditions);
        if (ranking.limits != NIL || bound <= 0 ||
            bound > (window->partitionClause ? MAX_PARTITION_LIMIT : CSV_TOP_N_MAX))
            return (Ranking){NIL};
        ranking = (Ranking){window->partitionClause, window->orderClause, constant_limit(bound),
                            ranking.with_ties};
    }
    return ranking;
}

static Ranking find_ranking(const PlannerInfo *root, const CsvPlan *plan)
{
    const Query *query = root->parse;

    /* Before 18, a sort leaves out a key that WHERE fixes, though a grouping set makes it NULL. */
    if (query->commandType != CMD_SELECT || query->hasTargetSRFs || query->rowMarks ||
        query->groupingSets || (query->hasWindowFuncs && query->distinctClause) ||
        (query->distinctClause && !query->hasDistinctOn) ||
        (plan->mode == CSV_PLAN_AGGREGATE && query->hasDistinctOn))
        return (Ranking){NIL};
    if (query->hasWindowFuncs)
        return rank_by_window(root);
    return query->hasDistinctOn ? rank_by_distinct(query) : rank_by_limit(root);
}

bool csv_plan_top_n(PlannerInfo *root, CsvPlan *plan, bool in_workers)
{
    Ranking ranking = find_ranking(root, plan);
    CsvSort sort = {NIL, list_concat_copy(ranking.partition, ranking.order),
                    list_length(ranking.partition), ranking.with_ties};
    ListCell *cell;

    if (ranking.limits == NIL || ranking.order == NIL ||
        contain_volatile_functions((Node *) root->processed_tlist))
        return false;
    foreach (cell, sort.clauses) {
        Node *key = get_sortgroupclause_expr(lfirst(cell), root->processed_tlist);
        bool available =
            plan->mode == CSV_PLAN_AGGREGATE
                ? list_member(plan->grouping.keys, key) || list_member(plan->grouping.outputs, key)
                : csv_expr_is_supported(key);

        if (!available || !(foreach_current_index(cell) < sort.partition_count
                                ? csv_group_key_is_supported(key, lfirst(cell))
                                : csv_type_of(exprType(key)).kind != CSV_KIND_DATUM &&
                                      csv_sort_key_is_supported(key, lfirst(cell))))
            return false;
        sort.keys = lappend(sort.keys, key);
    }
    /* A worker would evaluate them, though the sort stays above the Gather. */
    if (in_workers && !is_parallel_safe(root, (Node *) sort.keys))
        return false;
    plan->sort = sort;
    plan->limits = ranking.limits;
    return true;
}

double csv_top_n_rows(PlannerInfo *root, const CsvPlan *plan, double rows)
{
    const Const *constant = linitial(plan->limits);
    double limit = root->limit_tuples > 0 ? root->limit_tuples : DEFAULT_LIMIT;
    EstimationInfo guess = {0};

    if (constant != (Const *) root->parse->limitCount)
        limit = (double) DatumGetInt64(constant->constvalue);
    if (plan->sort.partition_count > 0)
        limit *= estimate_num_groups(
            root, list_truncate(list_copy(plan->sort.keys), plan->sort.partition_count), rows, NULL,
            &guess);
    /* If most rows did pass, workers would be far slower than a window in the scan. */
    if (root->parse->hasWindowFuncs && guess.flags & SELFLAG_USED_DEFAULT)
        return rows;
    return Min(rows, limit * (1 + log(Max(rows / limit, 1))));
}
