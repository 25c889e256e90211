#include "postgres.h"

#include "access/sysattr.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/planmain.h"
#include "rewrite/rewriteManip.h"

#include "fdw/plan.h"

#define AT(member) offsetof(CsvPlan, member)

static const size_t expression_lists[] = {AT(filter),          AT(file_filter), AT(join_equalities),
                                          AT(join_conditions), AT(group_keys),  AT(aggregates),
                                          AT(sort_keys),       AT(limits)};

/* The expressions come first. */
List *csv_plan_pack(const CsvPlan *plan)
{
    List *expressions = NIL;

    for (size_t i = 0; i < lengthof(expression_lists); i++)
        expressions =
            lappend(expressions, *(List *const *) ((const char *) plan + expression_lists[i]));
    return list_make5(expressions, list_make1_oid(plan->relid),
                      list_make3_int(plan->mode, plan->table_rows, plan->with_ties), plan->columns,
                      list_make2(plan->group_clauses, plan->sort_clauses));
}

CsvPlan csv_plan_unpack(List *packed)
{
    CsvPlan plan = {
        .relid = linitial_oid(lsecond(packed)),
        .mode = linitial_int(lthird(packed)),
        .table_rows = lsecond_int(lthird(packed)),
        .with_ties = lthird_int(lthird(packed)),
        .columns = lfourth(packed),
        .group_clauses = linitial(llast(packed)),
        .sort_clauses = lsecond(llast(packed)),
    };

    for (size_t i = 0; i < lengthof(expression_lists); i++)
        *(List **) ((char *) &plan + expression_lists[i]) = list_nth(linitial(packed), (int) i);
    return plan;
}

/* Lists the parameters and calls in an expression, without the Vars that have no place in a plan.
 */
static Node *without_columns(Node *node, void *context)
{
    if (node && IsA(node, Var))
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
ForeignScan *csv_plan_make_scan(List *packed, Index varno, List *target, List *qual,
                                List *scan_target, Plan *outer)
{
    Index scanned = csv_plan_unpack(packed).mode == CSV_PLAN_AGGREGATE ? 0 : varno;
    List *private = copyObject(packed);
    Node *expressions = linitial(private);

    fix_opfuncids(expressions);
    ChangeVarNodes(expressions, (int) varno, 1, 0);
    return make_foreignscan(target, qual, scanned, (List *) without_columns(expressions, NULL),
                            private, scan_target, NIL, outer);
}

List *csv_plan_sort_columns(const CsvPlan *plan)
{
    List *outputs = list_concat_copy(plan->group_keys, plan->aggregates);
    List *columns = NIL;
    ListCell *cell;

    foreach (cell, plan->sort_keys) {
        int column = 0;

        while (!equal(list_nth(outputs, column), lfirst(cell)))
            column++;
        columns = lappend_int(columns, column);
    }
    return columns;
}

List *csv_columns_of(Node *expressions, Index varno, int column_count)
{
    Bitmapset *used = NULL;
    List *columns = NIL;
    bool whole_row;

    pull_varattnos(expressions, varno, &used);
    whole_row = bms_is_member(-FirstLowInvalidHeapAttributeNumber, used);
    for (int i = 0; used && i < column_count; i++)
        if (whole_row || bms_is_member(i + 1 - FirstLowInvalidHeapAttributeNumber, used))
            columns = lappend_int(columns, i);
    return columns;
}
