#include "postgres.h"

#include "access/sysattr.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/planmain.h"
#include "rewrite/rewriteManip.h"

#include "fdw/plan.h"

List *csv_plan_pack(const CsvPlan *plan)
{
    List *expressions =
        list_make5(plan->filter, plan->file_filter, plan->keys, plan->aggregates, plan->limits);

    return list_make5(expressions, list_make1_oid(plan->relid),
                      list_make2_int(plan->mode, plan->table_rows), plan->columns,
                      plan->key_clauses);
}

CsvPlan csv_plan_unpack(List *packed)
{
    List *expressions = linitial(packed);

    return (CsvPlan){
        .relid = linitial_oid(lsecond(packed)),
        .mode = linitial_int(lthird(packed)),
        .table_rows = lsecond_int(lthird(packed)),
        .columns = lfourth(packed),
        .key_clauses = list_nth(packed, 4),
        .filter = linitial(expressions),
        .file_filter = lsecond(expressions),
        .keys = lthird(expressions),
        .aggregates = lfourth(expressions),
        .limits = list_nth(expressions, 4),
    };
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
ForeignScan *csv_plan_make_scan(const CsvPlan *plan, Index varno, List *target, List *qual,
                                List *scan_target)
{
    List *packed = copyObject(csv_plan_pack(plan));
    Node *expressions = linitial(packed);

    fix_opfuncids(expressions);
    ChangeVarNodes(expressions, (int) varno, 1, 0);
    return make_foreignscan(target, qual, plan->mode == CSV_PLAN_AGGREGATE ? 0 : varno,
                            (List *) without_columns(expressions, NULL), packed, scan_target, NIL,
                            NULL);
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
