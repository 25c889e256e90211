#include "postgres.h"

#include "catalog/pg_class.h"
#include "executor/nodeHash.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"

#include "exec/lookup.h"
#include "fdw/join.h"
#include "table/compat.h"

/* What a lookup keeps for a row, and for each of its columns, besides their text. */
#define ROW_OVERHEAD 56
#define COLUMN_OVERHEAD 16

/* A lookup cannot spill, so this goes by the whole table, not by a guess at what its filter leaves.
 */
static bool fits_in_memory(PlannerInfo *root, const RelOptInfo *rel)
{
    const RangeTblEntry *entry = planner_rt_fetch(rel->relid, root);
    const CsvRelation *relation = csv_relation_of(rel);
    double bytes =
        rel->tuples * (ROW_OVERHEAD + COLUMN_OVERHEAD * list_length(rel->reltarget->exprs));

    if (relation && !relation->table->options.program)
        bytes += relation->estimate.text_bytes;
    else if (entry->rtekind == RTE_RELATION && !entry->inh &&
             (entry->relkind == RELKIND_RELATION || entry->relkind == RELKIND_MATVIEW))
        bytes += rel->tuples * rel->reltarget->width;
    else
        return false;
    return bytes <= (double) get_hash_memory_limit();
}

/* The clause as an equality with the CSV table's side on the left, or NULL. */
static OpExpr *as_equality(const RestrictInfo *clause, const RelOptInfo *own)
{
    OpExpr *equality = clause->can_join ? (OpExpr *) copyObject(clause->clause) : NULL;

    if (!equality)
        return NULL;
    if (!bms_equal(clause->left_relids, own->relids)) {
        equality->opno = get_commutator(equality->opno);
        equality->opfuncid = InvalidOid;
        equality->args = list_make2(lsecond(equality->args), linitial(equality->args));
    }
    return OidIsValid(equality->opno) && csv_lookup_can_hash(equality) ? equality : NULL;
}

static bool recognize_sides(PlannerInfo *root, const RelOptInfo *joined, RelOptInfo *own,
                            RelOptInfo *other, CsvJoin *join)
{
    const CsvRelation *relation = csv_relation_of(own);
    ListCell *cell;

    if (!relation || !relation->all_pushable || own->tuples < other->tuples ||
        !fits_in_memory(root, other) || IS_DUMMY_REL(own) || IS_DUMMY_REL(other) ||
        !csv_expr_is_supported((Node *) other->reltarget->exprs))
        return false;
    *join = (CsvJoin){own, other->cheapest_total_path};
    foreach (cell, list_concat(csv_implied_join_clauses(root, joined->relids, own->relids, other),
                               own->joininfo)) {
        RestrictInfo *clause = lfirst(cell);
        OpExpr *equality = as_equality(clause, own);

        if (!csv_expr_is_supported((Node *) clause->clause))
            return false;
        if (equality)
            join->equalities = lappend(join->equalities, equality);
        else
            join->conditions = lappend(join->conditions, clause->clause);
    }
    return join->equalities != NIL;
}

bool csv_join_recognize(PlannerInfo *root, const RelOptInfo *joined, CsvJoin *join)
{
    int first = bms_next_member(joined->relids, -1);
    RelOptInfo *left, *right;

    if (joined->reloptkind != RELOPT_JOINREL || bms_num_members(joined->relids) != 2 ||
        root->join_info_list != NIL || root->placeholder_list != NIL || root->hasLateralRTEs ||
        root->hasPseudoConstantQuals)
        return false;
    left = find_base_rel(root, first);
    right = find_base_rel(root, bms_next_member(joined->relids, first));
    return recognize_sides(root, joined, left, right, join) ||
           recognize_sides(root, joined, right, left, join);
}

typedef struct Renumbering {
    const RelOptInfo *own;
    List *columns;
} Renumbering;

static Node *renumber(Node *node, Renumbering *renumbering)
{
    const RelOptInfo *own = renumbering->own;
    const Var *var = (Var *) node;
    ListCell *cell;

    if (!node || !IsA(node, Var) || (Index) var->varno == own->relid)
        return expression_tree_mutator(node, renumber, renumbering);
    foreach (cell, renumbering->columns)
        if (lfirst_node(Var, cell)->varattno == var->varattno)
            return (Node *) makeVar((int) own->relid,
                                    (AttrNumber) (own->max_attr + foreach_current_index(cell) + 1),
                                    var->vartype, var->vartypmod, var->varcollid, 0);
    elog(ERROR, "column %d is not among those of the joined table", var->varattno);
}

Node *csv_join_renumber(Node *expressions, const RelOptInfo *own, const Path *other)
{
    return renumber(expressions, &(Renumbering){own, other->pathtarget->exprs});
}
