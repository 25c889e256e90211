#include "postgres.h"

#include <math.h>

#include "catalog/pg_class.h"
#include "executor/nodeHash.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/restrictinfo.h"
#include "optimizer/tlist.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"

#include "exec/spill.h"
#include "fdw/join.h"
#include "table/compat.h"

/* What a lookup keeps for a row, and for each of its columns, besides their text. */
#define ROW_OVERHEAD 56
#define COLUMN_OVERHEAD 16

static bool needs_text(const RelOptInfo *rel)
{
    ListCell *cell;

    foreach (cell, rel->reltarget->exprs)
        if (csv_type_of(exprType(lfirst(cell))).kind >= CSV_KIND_TEXT)
            return true;
    return false;
}

/* A lookup is partitioned only once, so this counts the whole table, whatever its filter. */
static double bytes_to_hold(PlannerInfo *root, const RelOptInfo *rel)
{
    const RangeTblEntry *entry = planner_rt_fetch(rel->relid, root);
    const CsvRelation *relation = csv_relation_of(rel);
    double bytes =
        rel->tuples * (ROW_OVERHEAD + COLUMN_OVERHEAD * list_length(rel->reltarget->exprs));

    if (relation && !relation->table->options.program)
        return bytes + (needs_text(rel) ? relation->estimate.text_bytes : 0);
    if (entry->rtekind == RTE_RELATION && !entry->inh &&
        (entry->relkind == RELKIND_RELATION || entry->relkind == RELKIND_MATVIEW))
        return bytes + rel->tuples * rel->reltarget->width;
    return INFINITY;
}

/* The clause as an equality with the other table's side on the right, or NULL. */
static OpExpr *as_equality(const RestrictInfo *clause, const RelOptInfo *other)
{
    OpExpr *equality = clause->can_join ? (OpExpr *) copyObject(clause->clause) : NULL;

    if (equality && bms_equal(clause->left_relids, other->relids)) {
        equality->opno = get_commutator(equality->opno);
        equality->opfuncid = InvalidOid;
        equality->args = list_make2(lsecond(equality->args), linitial(equality->args));
    } else if (equality && !bms_equal(clause->right_relids, other->relids)) {
        return NULL;
    }
    return equality && OidIsValid(equality->opno) && csv_lookup_can_hash(equality) ? equality
                                                                                   : NULL;
}

/* Except in an inner join, only equalities may decide what matches. */
static bool add_step(PlannerInfo *root, CsvJoin *join, const RelOptInfo *joined, RelOptInfo *other,
                     JoinType type, List *clauses)
{
    CsvJoins *steps = &join->steps;
    List *equalities = NIL, *conditions = NIL;
    double tables = bytes_to_hold(root, other) / (double) get_hash_memory_limit();
    ListCell *cell;

    foreach (cell, clauses) {
        RestrictInfo *clause = lfirst(cell);
        bool follows = IS_OUTER_JOIN(type) && RINFO_IS_PUSHED_DOWN(clause, joined->relids);
        OpExpr *equality = follows ? NULL : as_equality(clause, other);

        if (!csv_expr_is_supported((Node *) clause->clause) ||
            !(equality || follows || type == JOIN_INNER))
            return false;
        if (equality)
            equalities = lappend(equalities, equality);
        else
            conditions = lappend(conditions, clause);
    }
    join->others = lappend(list_copy(join->others), other);
    steps->types = lappend_int(list_copy(steps->types), type);
    steps->widths = lappend_int(list_copy(steps->widths), list_length(other->reltarget->exprs));
    steps->equalities = lappend(list_copy(steps->equalities), equalities);
    steps->conditions = lappend(list_copy(steps->conditions),
                                extract_actual_clauses(csv_order_clauses(root, conditions), false));
    return equalities != NIL && tables <= CSV_PARTITIONS;
}

const CsvJoin *csv_join_find(PlannerInfo *root, const RelOptInfo *joined)
{
    const CsvJoin *best = NULL;
    ListCell *cell;

    for (int i = -1; IS_JOIN_REL(joined) && (i = bms_next_member(joined->relids, i)) >= 0;) {
        const RelOptInfo *rel = root->simple_rel_array[i];
        const CsvRelation *relation = rel ? csv_relation_of(rel) : NULL;

        foreach (cell, relation ? relation->joins : NIL) {
            const CsvJoin *join = lfirst(cell);

            if (bms_equal(join->relids, joined->relids) && (!best || join->probes < best->probes))
                best = join;
        }
    }
    return best;
}

static void note_join(PlannerInfo *root, RelOptInfo *joined, RelOptInfo *outer, RelOptInfo *other,
                      JoinType type, List *clauses)
{
    const CsvRelation *relation = csv_relation_of(outer);
    const CsvJoin *before = csv_join_find(root, outer), *known;
    CsvJoin join = before ? *before : (CsvJoin){.own = outer};

    if (!(before || (relation && relation->all_pushable)) || join.own->tuples < other->tuples ||
        IS_DUMMY_REL(outer) || IS_DUMMY_REL(other))
        return;
    join.relids = joined->relids;
    join.probes += outer->rows;

    known = csv_join_find(root, joined);
    if ((!known || join.probes < known->probes) &&
        csv_expr_is_supported((Node *) other->reltarget->exprs) &&
        add_step(root, &join, joined, other, type, clauses)) {
        CsvRelation *own = join.own->fdw_private;

        own->joins = lappend(own->joins, memcpy(palloc(sizeof join), &join, sizeof join));
    }
}

static set_join_pathlist_hook_type next_hook;

/* A wrapper is not asked about a join to another's table. GEQO frees its relations. */
static void consider_join(PlannerInfo *root, RelOptInfo *joined, RelOptInfo *outer,
                          RelOptInfo *inner, JoinType type, JoinPathExtraData *extra)
{
    const Query *query = root->parse;

    if ((query->hasAggs || query->groupClause || query->distinctClause) &&
        (type == JOIN_INNER || type == JOIN_LEFT || type == JOIN_SEMI || type == JOIN_ANTI) &&
        inner->reloptkind == RELOPT_BASEREL && joined->reloptkind == RELOPT_JOINREL &&
        !root->join_search_private && root->placeholder_list == NIL && !root->hasLateralRTEs &&
        !root->hasPseudoConstantQuals)
        note_join(root, joined, outer, inner, type, extra->restrictlist);
    if (next_hook)
        next_hook(root, joined, outer, inner, type, extra);
}

void csv_join_install_hook(void)
{
    next_hook = set_join_pathlist_hook;
    set_join_pathlist_hook = consider_join;
}

List *csv_join_columns(const CsvJoin *join)
{
    List *columns = NIL;
    ListCell *cell;

    foreach (cell, join->others)
        columns = list_concat(columns, lfirst_node(RelOptInfo, cell)->reltarget->exprs);
    return columns;
}

static PathTarget *padded_target(const CsvJoin *join, int step)
{
    const RelOptInfo *other = list_nth(join->others, step);
    PathTarget *target = create_empty_pathtarget();
    ListCell *cell;

    foreach (cell, csv_join_columns(join)) {
        Var *var = lfirst(cell);

        add_column_to_pathtarget(
            target,
            (Index) var->varno == other->relid
                ? (Expr *) var
                : (Expr *) makeNullConst(var->vartype, var->vartypmod, var->varcollid),
            0);
    }
    add_column_to_pathtarget(target,
                             (Expr *) makeConst(INT4OID, -1, InvalidOid, sizeof(int32),
                                                Int32GetDatum(step), false, true),
                             0);
    return target;
}

Path *csv_join_path(PlannerInfo *root, RelOptInfo *joined, const CsvJoin *join)
{
    List *paths = NIL;
    ListCell *cell;
    Path *all;

    foreach (cell, join->others) {
        RelOptInfo *other = lfirst(cell);
        Path *path = csv_path_for_workers(other->cheapest_total_path);

        if (list_length(join->others) == 1)
            return path;
        paths = lappend(paths,
                        create_projection_path(root, other, path,
                                               padded_target(join, foreach_current_index(cell))));
    }
    all = (Path *) create_append_path(NULL, joined, paths, NIL, NIL, NULL, 0, false, -1);
    all->pathtarget = padded_target(join, 0);
    return all;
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
        if (lfirst_node(Var, cell)->varno == var->varno &&
            lfirst_node(Var, cell)->varattno == var->varattno)
            return (Node *) makeVar((int) own->relid,
                                    (AttrNumber) (own->max_attr + foreach_current_index(cell) + 1),
                                    var->vartype, var->vartypmod, var->varcollid, 0);
    elog(ERROR, "column %d is not among those of the joined tables", var->varattno);
}

Node *csv_join_renumber(Node *expressions, const RelOptInfo *own, List *columns)
{
    return renumber(expressions, &(Renumbering){own, columns});
}
