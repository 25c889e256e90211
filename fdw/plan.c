#include "postgres.h"

#include "access/sysattr.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/planmain.h"
#include "rewrite/rewriteManip.h"

#include "fdw/plan.h"

#define AT(member) offsetof(CsvPlan, member)

static const size_t expression_lists[] = {
    AT(filter),        AT(file_filter),      AT(joins.equalities), AT(joins.conditions),
    AT(grouping.keys), AT(grouping.outputs), AT(sort.keys),        AT(limits),
    AT(order.keys),    AT(order.functions)};

static const size_t other_lists[] = {AT(columns),          AT(joins.types),   AT(joins.widths),
                                     AT(grouping.clauses), AT(grouping.sets), AT(sort.clauses),
                                     AT(order.clauses),    AT(order.windows)};

static List *pack_lists(const CsvPlan *plan, const size_t *offsets, int count)
{
    List *lists = NIL;

    for (int i = 0; i < count; i++)
        lists = lappend(lists, *(List *const *) ((const char *) plan + offsets[i]));
    return lists;
}

static void unpack_lists(CsvPlan *plan, const size_t *offsets, List *lists)
{
    for (int i = 0; i < list_length(lists); i++)
        *(List **) ((char *) plan + offsets[i]) = list_nth(lists, i);
}

/* The expressions come first. */
List *csv_plan_pack(const CsvPlan *plan)
{
    return list_make4(pack_lists(plan, expression_lists, lengthof(expression_lists)),
                      pack_lists(plan, other_lists, lengthof(other_lists)),
                      list_make1_oid(plan->relid),
                      list_make5_int(plan->mode, plan->table_rows, plan->follows_leader,
                                     plan->sort.partition_count, plan->sort.with_ties));
}

CsvPlan csv_plan_unpack(List *packed)
{
    List *numbers = lfourth(packed);
    CsvPlan plan = {
        .relid = linitial_oid(lthird(packed)),
        .mode = linitial_int(numbers),
        .table_rows = lsecond_int(numbers),
        .follows_leader = lthird_int(numbers),
        .sort = {.partition_count = lfourth_int(numbers), .with_ties = llast_int(numbers)},
    };

    unpack_lists(&plan, expression_lists, linitial(packed));
    unpack_lists(&plan, other_lists, lsecond(packed));
    return plan;
}

/* An expression's parameters and calls, without the Vars that have no place in a plan. */
static Node *without_columns(Node *node, void *context)
{
    if (node && (IsA(node, Var) || IsA(node, GroupingFunc)))
        return (Node *) makeNullConst(exprType(node), exprTypmod(node), exprCollation(node));
    if (node && IsA(node, Aggref))
        return without_columns(
            (Node *) list_make2(((Aggref *) node)->args, ((Aggref *) node)->aggfilter), context);
    return expression_tree_mutator(node, without_columns, context);
}

/*
 * setrefs.c cannot rewrite the Vars of a scan that aggregates, so the expressions travel in
 * fdw_private. Their outline goes in fdw_exprs, which is never evaluated, so that the plan depends
 * on their functions and is rescanned when their parameters change.
 */
ForeignScan *csv_plan_make_scan(List *packed, Index varno, List *target, List *qual, List *outputs,
                                Plan *outer)
{
    CsvPlanMode mode = csv_plan_unpack(packed).mode;
    Index scanned = mode == CSV_PLAN_AGGREGATE || mode == CSV_PLAN_WINDOWS ? 0 : varno;
    List *private = copyObject(packed);
    Node *expressions = linitial(private);
    List *scan_target = NIL;
    ListCell *cell;

    foreach (cell, outputs)
        scan_target = lappend(
            scan_target, makeTargetEntry(copyObject((Expr *) lfirst(cell)),
                                         (AttrNumber) (list_length(scan_target) + 1), NULL, false));
    fix_opfuncids(expressions);
    ChangeVarNodes(expressions, (int) varno, 1, 0);
    return make_foreignscan(target, qual, scanned, (List *) without_columns(expressions, NULL),
                            private, scan_target, NIL, outer);
}

List *csv_plan_sort_columns(const CsvPlan *plan)
{
    List *outputs = list_concat_copy(plan->grouping.keys, plan->grouping.outputs);
    List *columns = NIL;
    ListCell *cell;

    foreach (cell, plan->sort.keys) {
        int column = 0;

        while (!equal(list_nth(outputs, column), lfirst(cell)))
            column++;
        columns = lappend_int(columns, column);
    }
    return columns;
}
