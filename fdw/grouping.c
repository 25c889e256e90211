/* Plans GROUP BY, DISTINCT and aggregates over a table, or its joins to others, as one scan. */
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

#include "fdw/callbacks.h"
#include "fdw/join.h"
#include "fdw/ranking.h"
#include "fdw/windowing.h"
#include "table/compat.h"

/* Lists the aggregates in an expression. True if it needs anything but those and the keys. */
static bool find_aggregates(Node *node, CsvPlan *plan)
{
    if (!node || list_member(plan->grouping.keys, node))
        return false;
    if (IsA(node, Aggref)) {
        plan->grouping.outputs = list_append_unique(plan->grouping.outputs, node);
        return !csv_aggregate_is_supported((Aggref *) node);
    }
    if (IsA(node, GroupingFunc)) {
        plan->grouping.outputs = list_append_unique(plan->grouping.outputs, node);
        return plan->grouping.sets == NIL;
    }
    if (IsA(node, Var) || IsA(node, PlaceHolderVar))
        return true;
    return expression_tree_walker(node, find_aggregates, plan);
}

static bool find_keys(List *clauses, List *entries, CsvPlan *plan)
{
    ListCell *cell;

    plan->grouping.clauses = clauses;
    foreach (cell, clauses) {
        Node *key = get_sortgroupclause_expr(lfirst(cell), entries);

        /* Above the scan a key is known by its expression, which a set may have made NULL. */
        if (!csv_group_key_is_supported(key, lfirst(cell)) ||
            (plan->grouping.sets != NIL &&
             (!contain_var_clause(key) || list_member(plan->grouping.keys, key))))
            return false;
        plan->grouping.keys = lappend(plan->grouping.keys, key);
    }
    return true;
}

typedef struct Grouping {
    RelOptInfo *input;
    RelOptInfo *output;
    PathTarget *target;
    List *having;
    CsvJoin join; /* without a join, it has only the table */
    Path *other;
    CsvPlan plan;
} Grouping;

static Cost reading_cost(const Grouping *grouping)
{
    const CsvPlan *plan = &grouping->plan;
    const RelOptInfo *own = grouping->join.own;
    double steps = grouping->join.probes +
                   grouping->input->rows * Max(list_length(plan->grouping.sets), 1) *
                       (list_length(plan->grouping.keys) + list_length(plan->grouping.outputs));

    return csv_relation_of(own)->read_cost + steps * cpu_operator_cost * CSV_BATCH_COST;
}

/* One participant's part, which is all of it at a speedup of 1. */
static ForeignPath *make_path(PlannerInfo *root, const Grouping *grouping, double speedup)
{
    const CsvPlan *plan = &grouping->plan;
    Path *other = grouping->other;
    double groups = plan->grouping.keys ? estimate_num_groups(root, plan->grouping.keys,
                                                              grouping->input->rows, NULL, NULL)
                                        : 1;
    double passing = groups * clauselist_selectivity(root, grouping->having, 0, JOIN_INNER, NULL);
    double rows = plan->limits ? csv_top_n_rows(root, plan, passing) : passing;
    Cost startup = reading_cost(grouping) / speedup +
                   (other ? other->total_cost + other->rows * cpu_tuple_cost : 0);
    Cost run = groups * cpu_tuple_cost + rows * grouping->target->cost.per_tuple;
    List *private =
        list_make4(csv_plan_pack(plan), grouping->having, list_make1_int(grouping->join.own->relid),
                   csv_join_columns(&grouping->join));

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
        (!grouping->other || grouping->other->parallel_safe))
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

    if (stage == UPPERREL_GROUP_AGG && (query->hasAggs || clauses)) {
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
    plan->joins = grouping->join.steps;
    plan->columns = plan->joins.types ? csv_relation_of(grouping->join.own)->columns : NIL;
    plan->grouping.sets = stage == UPPERREL_GROUP_AGG ? query->groupingSets : NIL;
    if (!find_keys(clauses, entries, plan) ||
        find_aggregates((Node *) grouping->target->exprs, plan) ||
        find_aggregates((Node *) grouping->having, plan))
        return;
    if (grouping->having == NIL && !IS_OTHER_REL(grouping->input))
        (void) csv_plan_top_n(root, plan, csv_relation_of(grouping->join.own)->workers > 0);
    if (grouping->join.others != NIL)
        grouping->other = csv_join_path(root, grouping->input, &grouping->join);
    add_paths(root, grouping);
}

static void get_upper_paths(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input,
                            RelOptInfo *output, void *extra)
{
    const CsvRelation *relation = csv_relation_of(input);

    if (!relation || !relation->all_pushable || input->lateral_relids || IS_DUMMY_REL(input))
        return;
    if (stage == UPPERREL_WINDOW)
        csv_windowing_add_path(root, input, output);
    else
        plan_grouping(root, stage, &(Grouping){input, output, .join = {.own = input}}, extra);
}

static create_upper_paths_hook_type next_hook;

/* A wrapper is not asked about a join to another's table. */
static void consider_join(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input,
                          RelOptInfo *output, void *extra)
{
    const CsvJoin *join = input ? csv_join_find(root, input) : NULL;

    if (join && !IS_DUMMY_REL(input))
        plan_grouping(root, stage, &(Grouping){input, output, .join = *join}, extra);
    if (next_hook)
        next_hook(root, stage, input, output, extra);
}

ForeignScan *csv_grouping_plan(PlannerInfo *root, const ForeignPath *path, List *target,
                               Plan *outer)
{
    List *packed = list_copy(linitial(path->fdw_private));
    CsvPlan plan = csv_plan_unpack(packed);
    List *outputs = list_concat_copy(plan.grouping.keys, plan.grouping.outputs);
    Index varno = linitial_int(lthird(path->fdw_private));

    if (outer) {
        /* A column for each join, always NULL, for EXPLAIN. Its odd shape matches no expression. */
        for (int i = 0; i < list_length(plan.joins.types); i++) {
            List *clauses = list_concat_copy(list_nth(plan.joins.equalities, i),
                                             list_nth(plan.joins.conditions, i));

            outputs = lappend(outputs, make_andclause(list_make1(make_ands_explicit(clauses))));
        }
        linitial(packed) = csv_join_renumber(linitial(packed), find_base_rel(root, (int) varno),
                                             lfourth(path->fdw_private));
    }
    return csv_plan_make_scan(packed, varno, target, lsecond(path->fdw_private), outputs, outer);
}

void csv_grouping_register(FdwRoutine *routine)
{
    routine->GetForeignUpperPaths = get_upper_paths;
}

void csv_grouping_install_hook(void)
{
    next_hook = create_upper_paths_hook;
    create_upper_paths_hook = consider_join;
    csv_join_install_hook();
}
