#include "postgres.h"

#include <math.h>

#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/paths.h"
#include "utils/lsyscache.h"

#include "fdw/planner.h"
#include "fdw/sorting.h"
#include "table/compat.h"

/* A sort that is told of a limit keeps only those rows, which beats sorting them all. */
static bool wants_few_rows(const PlannerInfo *root)
{
    const Query *query = root->parse;

    if (query->hasWindowFuncs || query->distinctClause || query->groupClause || query->hasAggs)
        return false;
    return query->limitCount ? root->limit_tuples <= CSV_TOP_N_MAX
                             : root->tuple_fraction >= 1 && root->tuple_fraction <= CSV_TOP_N_MAX;
}

bool csv_plan_order(PlannerInfo *root, RelOptInfo *rel, CsvPlan *plan, bool in_workers)
{
    List *keys = NIL, *clauses = NIL;
    ListCell *cell;

    if (!enable_sort || root->query_pathkeys == NIL || wants_few_rows(root) ||
        !bms_equal(root->all_baserels, IS_OTHER_REL(rel) ? rel->top_parent_relids : rel->relids))
        return false;
    foreach (cell, root->query_pathkeys) {
        const PathKey *key = lfirst(cell);
        const EquivalenceMember *member = find_computable_ec_member(
            root, key->pk_eclass, rel->reltarget->exprs, rel->relids, in_workers);
        SortGroupClause *clause = makeNode(SortGroupClause);

        if (!member || key->pk_eclass->ec_has_volatile ||
            !csv_expr_is_supported((Node *) member->em_expr))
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
