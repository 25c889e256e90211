#include "postgres.h"

#include <math.h>

#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/paths.h"
#include "utils/lsyscache.h"

#include "fdw/planner.h"
#include "fdw/sorting.h"
#include "table/compat.h"

/* The sorts of a table's partitions are merged, so all hold their memory at once. */
#define MAX_PARTITIONS 16

/* A constant that is part of a value is copied for each row. */
#define MAX_REPEATED_BYTES 1024

/* A sort that is told of a limit keeps only those rows, which beats sorting them all. */
static bool wants_few_rows(const PlannerInfo *root)
{
    const Query *query = root->parse;

    if (query->hasWindowFuncs || query->distinctClause || query->groupClause || query->hasAggs)
        return false;
    return query->limitCount ? root->limit_tuples <= CSV_TOP_N_MAX
                             : root->tuple_fraction >= 1 && root->tuple_fraction <= CSV_TOP_N_MAX;
}

static bool is_whole_table(const PlannerInfo *root, const RelOptInfo *rel)
{
    if (!IS_OTHER_REL(rel))
        return bms_equal(root->all_baserels, rel->relids);
    return bms_equal(root->all_baserels, rel->top_parent_relids) &&
           list_length(root->append_rel_list) <= MAX_PARTITIONS;
}

static bool may_hold_long_value(Node *node, void *context)
{
    const Const *constant = (Const *) node;

    if (node && IsA(node, Param))
        return get_typlen(exprType(node)) < 0;
    if (node && IsA(node, Const))
        return !constant->constisnull && datumGetSize(constant->constvalue, constant->constbyval,
                                                      constant->constlen) > MAX_REPEATED_BYTES;
    return node && expression_tree_walker(node, may_hold_long_value, context);
}

bool csv_can_sort_along(const RelOptInfo *rel, Expr *expr)
{
    const CsvExpr *described;

    if (!csv_expr_is_supported((Node *) expr))
        return false;
    if (IsA(expr, Var))
        return true;
    described = csv_expr_describe(csv_relation_of(rel)->table, expr);
    return !csv_expr_is_unbounded(described) &&
           (described->result.type.length > 0 || !may_hold_long_value((Node *) expr, NULL));
}

bool csv_plan_order(PlannerInfo *root, RelOptInfo *rel, CsvPlan *plan, bool in_workers)
{
    List *keys = NIL, *clauses = NIL;
    ListCell *cell;

    if (!enable_sort || root->query_pathkeys == NIL || wants_few_rows(root) ||
        !is_whole_table(root, rel))
        return false;
    foreach (cell, root->query_pathkeys) {
        const PathKey *key = lfirst(cell);
        const EquivalenceMember *member = find_computable_ec_member(
            root, key->pk_eclass, rel->reltarget->exprs, rel->relids, in_workers);
        SortGroupClause *clause = makeNode(SortGroupClause);

        if (!member || key->pk_eclass->ec_has_volatile || !csv_can_sort_along(rel, member->em_expr))
            return false;
        clause->sortop = csv_pathkey_operator(key, member->em_datatype);
        clause->nulls_first = key->pk_nulls_first;
        if (!csv_sort_key_is_supported((Node *) member->em_expr, clause))
            return false;
        keys = lappend(keys, member->em_expr);
        clauses = lappend(clauses, clause);
    }
    plan->order =
        (CsvOrder){list_make1(keys), list_make1(clauses), list_make1(NIL), list_make1(NIL)};
    return true;
}

Cost csv_sorting_cost(double rows)
{
    return 2 * cpu_operator_cost * CSV_BATCH_COST * rows * log2(Max(rows, 2));
}
