/* Plans GROUP BY, DISTINCT and aggregates over a table, or its join to a small one, as a single
 * scan. */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/planner.h"
#include "optimizer/restrictinfo.h"
#include "optimizer/tlist.h"
#include "utils/selfuncs.h"

#include "exec/aggregate.h"
#include "fdw/callbacks.h"
#include "fdw/join.h"
#include "table/compat.h"

/* Lists the aggregates in an expression. True if it needs anything but those and the keys. */
static bool find_aggregates(Node *node, CsvPlan *plan)
{
    if (!node || list_member(plan->group_keys, node))
        return false;
    if (IsA(node, Aggref)) {
        plan->aggregates = list_append_unique(plan->aggregates, node);
        return !csv_aggregate_is_supported((Aggref *) node);
    }
    if (IsA(node, Var) || IsA(node, PlaceHolderVar) || IsA(node, GroupingFunc))
        return true;
    return expression_tree_walker(node, find_aggregates, plan);
}

static bool find_keys(List *clauses, List *entries, CsvPlan *plan)
{
    ListCell *cell;

    plan->group_clauses = clauses;
    foreach (cell, clauses) {
        Node *key = get_sortgroupclause_expr(lfirst(cell), entries);

        if (!csv_group_key_is_supported(key, lfirst(cell)))
            return false;
        plan->group_keys = lappend(plan->group_keys, key);
    }
    return true;
}

typedef struct Grouping {
    RelOptInfo *input;
    RelOptInfo *output;
    PathTarget *target;
    List *having;
    CsvJoin join; /* without a join, it has only the table */
    CsvPlan plan;
} Grouping;

static Cost reading_cost(const Grouping *grouping)
{
    const CsvPlan *plan = &grouping->plan;
    const RelOptInfo *own = grouping->join.own;
    double steps =
        own->rows * list_length(plan->join_equalities) +
        grouping->input->rows * (list_length(plan->group_keys) + list_length(plan->aggregates));

    return csv_relation_of(own)->read_cost + steps * cpu_operator_cost * CSV_BATCH_COST;
}

/* One participant's part, which is all of it at a speedup of 1. */
static ForeignPath *make_path(PlannerInfo *root, const Grouping *grouping, double speedup)
{
    const CsvPlan *plan = &grouping->plan;
    Path *other = grouping->join.other;
    double groups = plan->group_keys ? estimate_num_groups(root, plan->group_keys,
                                                           grouping->input->rows, NULL, NULL)
                                     : 1;
    double passing = groups * clauselist_selectivity(root, grouping->having, 0, JOIN_INNER, NULL);
    double rows = plan->limits ? csv_top_n_rows(root, passing) : passing;
    Cost startup = reading_cost(grouping) / speedup +
                   (other ? other->total_cost + other->rows * cpu_tuple_cost : 0);
    Cost run = groups * cpu_tuple_cost + rows * grouping->target->cost.per_tuple;
    List *private = list_make3(csv_plan_pack(plan), grouping->having,
                               list_make1_int(grouping->join.own->relid));

    return create_foreign_upper_path(
        root, grouping->output, grouping->target, CSV_PATH_ROWS(clamp_row_est(rows / speedup)),
        startup, startup + run / speedup, NIL, other, CSV_PATH_PRIVATE(private));
}

/* The workers return final groups, so they need a Gather and nothing else above them. */
static Path *gather_path(PlannerInfo *root, const Grouping *grouping, double rows)
{
    const CsvRelation *relation = csv_relation_of(grouping->join.own);
    ForeignPath *partial = make_path(root, grouping, relation->speedup);

    partial->path.parallel_aware = true;
    partial->path.parallel_workers = relation->workers;
    return (Path *) create_gather_path(root, grouping->output, (Path *) partial, grouping->target,
                                       NULL, &rows);
}

static void add_paths(PlannerInfo *root, const Grouping *grouping)
{
    const CsvJoin *join = &grouping->join;
    RelOptInfo *output = grouping->output;
    Path *serial = (Path *) make_path(root, grouping, 1);
    double rows = serial->rows;

    /*
     * This always beats forming tuples to aggregate, but reading the file dominates both costs, so
     * add_path could call them a tie.
     */
    output->pathlist = output->partial_pathlist = NIL;
    output->fdwroutine = join->own->fdwroutine;
    output->serverid = join->own->serverid;
    serial->parallel_safe = false;
    add_path(output, serial);
    if (csv_relation_of(join->own)->workers > 0 && output->consider_parallel &&
        (!join->other || join->other->parallel_safe))
        add_path(output, gather_path(root, grouping, rows));
}

static List *order_by_cost(PlannerInfo *root, List *conditions)
{
    List *clauses = NIL;
    ListCell *cell;

    foreach (cell, conditions)
        clauses = lappend(clauses, make_simple_restrictinfo(root, lfirst(cell)));
    return extract_actual_clauses(csv_order_clauses(root, clauses), false);
}

static void plan_grouping(PlannerInfo *root, UpperRelationKind stage, Grouping *grouping,
                          void *extra)
{
    const Query *query = root->parse;
    List *clauses = query->groupClause, *entries = root->processed_tlist;
    CsvPlan *plan = &grouping->plan;

    if (stage == UPPERREL_GROUP_AGG && !query->groupingSets && (query->hasAggs || clauses)) {
        grouping->target = grouping->output->reltarget;
        grouping->having = order_by_cost(root, (List *) ((GroupPathExtraData *) extra)->havingQual);
        entries = ((GroupPathExtraData *) extra)->targetList;
    } else if (stage == UPPERREL_DISTINCT && !query->hasDistinctOn && !query->hasTargetSRFs) {
        grouping->target = grouping->input->reltarget;
        clauses = query->distinctClause;
    } else {
        return;
    }
    *plan = csv_plan_draining(grouping->join.own, CSV_PLAN_AGGREGATE);
    plan->join_equalities = grouping->join.equalities;
    plan->join_conditions = grouping->join.conditions;
    if (!find_keys(clauses, entries, plan) ||
        find_aggregates((Node *) grouping->target->exprs, plan) ||
        find_aggregates((Node *) grouping->having, plan))
        return;
    if (grouping->having == NIL && !IS_OTHER_REL(grouping->input))
        (void) csv_plan_top_n(root, plan, csv_relation_of(grouping->join.own)->workers > 0);
    add_paths(root, grouping);
}

static void get_upper_paths(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input,
                            RelOptInfo *output, void *extra)
{
    const CsvRelation *relation = csv_relation_of(input);

    if (relation && relation->all_pushable && !input->lateral_relids && !IS_DUMMY_REL(input))
        plan_grouping(root, stage, &(Grouping){input, output, .join = {input}}, extra);
}

static create_upper_paths_hook_type next_hook;

/* A wrapper is not asked about a join to another's table. */
static void consider_join(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input,
                          RelOptInfo *output, void *extra)
{
    Grouping grouping = {input, output};

    if ((stage == UPPERREL_GROUP_AGG || stage == UPPERREL_DISTINCT) &&
        csv_join_recognize(root, input, &grouping.join))
        plan_grouping(root, stage, &grouping, extra);
    if (next_hook)
        next_hook(root, stage, input, output, extra);
}

ForeignScan *csv_grouping_plan(PlannerInfo *root, const ForeignPath *path, List *target,
                               Plan *outer)
{
    List *packed = list_copy(linitial(path->fdw_private));
    CsvPlan plan = csv_plan_unpack(packed);
    List *outputs = list_concat_copy(plan.group_keys, plan.aggregates);
    Index varno = linitial_int(lthird(path->fdw_private));
    List *scan_target = NIL;
    ListCell *cell;

    if (outer) {
        /* One more column, always NULL, for EXPLAIN to show. Its odd shape matches no expression.
         */
        Expr *condition =
            make_ands_explicit(list_concat_copy(plan.join_equalities, plan.join_conditions));

        outputs = lappend(outputs, make_andclause(list_make1(condition)));
        linitial(packed) = csv_join_renumber(linitial(packed), find_base_rel(root, (int) varno),
                                             path->fdw_outerpath);
    }
    foreach (cell, outputs)
        scan_target = lappend(
            scan_target, makeTargetEntry(copyObject((Expr *) lfirst(cell)),
                                         (AttrNumber) (list_length(scan_target) + 1), NULL, false));
    return csv_plan_make_scan(packed, varno, target, lsecond(path->fdw_private), scan_target,
                              outer);
}

void csv_grouping_register(FdwRoutine *routine)
{
    routine->GetForeignUpperPaths = get_upper_paths;
}

void csv_grouping_install_hook(void)
{
    next_hook = create_upper_paths_hook;
    create_upper_paths_hook = consider_join;
}
