/* Plans GROUP BY, DISTINCT and aggregates over one table as a single scan. */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/tlist.h"
#include "utils/selfuncs.h"

#include "exec/aggregate.h"
#include "fdw/callbacks.h"
#include "fdw/planner.h"
#include "table/compat.h"

/* Lists the aggregates in an expression. True if it needs anything but those and the keys. */
static bool find_aggregates(Node *node, CsvPlan *plan)
{
    if (!node || list_member(plan->keys, node))
        return false;
    if (IsA(node, Aggref)) {
        plan->aggregates = list_append_unique(plan->aggregates, node);
        return !csv_aggregate_is_supported((Aggref *) node);
    }
    if (IsA(node, Var) || IsA(node, PlaceHolderVar) || IsA(node, GroupingFunc))
        return true;
    return expression_tree_walker(node, find_aggregates, plan);
}

static bool find_keys(List *clauses, const PathTarget *target, CsvPlan *plan)
{
    List *entries = make_tlist_from_pathtarget((PathTarget *) target);
    ListCell *cell;

    plan->key_clauses = clauses;
    foreach (cell, clauses) {
        Node *key = get_sortgroupclause_expr(lfirst(cell), entries);

        if (!csv_group_key_is_supported(key, lfirst(cell)))
            return false;
        plan->keys = lappend(plan->keys, key);
    }
    return true;
}

typedef struct Grouping {
    RelOptInfo *input;
    RelOptInfo *output;
    PathTarget *target;
    List *having;
    CsvPlan plan;
} Grouping;

static ForeignPath *make_path(PlannerInfo *root, const Grouping *grouping, double speedup)
{
    const CsvPlan *plan = &grouping->plan;
    const RelOptInfo *input = grouping->input;
    double groups = plan->keys ? estimate_num_groups(root, plan->keys, input->rows, NULL, NULL) : 1;
    double rows =
        clamp_row_est(groups * clauselist_selectivity(root, grouping->having, 0, JOIN_INNER, NULL));
    int steps = list_length(plan->keys) + list_length(plan->aggregates);
    Cost startup = ((CsvRelation *) input->fdw_private)->read_cost +
                   input->rows * steps * cpu_operator_cost * CSV_BATCH_COST;
    Cost run = groups * cpu_tuple_cost + rows * grouping->target->cost.per_tuple;
    List *private = list_make3(csv_plan_pack(plan), grouping->having, list_make1_int(input->relid));

    return create_foreign_upper_path(
        root, grouping->output, grouping->target, CSV_PATH_ROWS(clamp_row_est(rows / speedup)),
        startup / speedup, (startup + run) / speedup, NIL, NULL, CSV_PATH_PRIVATE(private));
}

/* The workers return final groups, so they need a Gather and nothing else above them. */
static Path *gather_path(PlannerInfo *root, const Grouping *grouping, double rows)
{
    const CsvRelation *relation = grouping->input->fdw_private;
    ForeignPath *partial = make_path(root, grouping, relation->speedup);

    partial->path.parallel_aware = true;
    partial->path.parallel_workers = relation->workers;
    return (Path *) create_gather_path(root, grouping->output, (Path *) partial, grouping->target,
                                       NULL, &rows);
}

static void add_paths(PlannerInfo *root, const Grouping *grouping)
{
    Path *serial = (Path *) make_path(root, grouping, 1);
    double rows = serial->rows;

    /*
     * This always beats forming tuples to aggregate, but reading the file dominates both costs, so
     * add_path could call them a tie.
     */
    grouping->output->pathlist = grouping->output->partial_pathlist = NIL;
    serial->parallel_safe = false;
    add_path(grouping->output, serial);
    if (((CsvRelation *) grouping->input->fdw_private)->workers > 0 &&
        grouping->output->consider_parallel)
        add_path(grouping->output, gather_path(root, grouping, rows));
}

static void get_upper_paths(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input,
                            RelOptInfo *output, void *extra)
{
    const Query *query = root->parse;
    Grouping grouping = {input, output, output->reltarget};
    List *clauses = query->groupClause;

    if (!IS_SIMPLE_REL(input) || !input->fdw_private ||
        !((CsvRelation *) input->fdw_private)->all_pushable || input->lateral_relids ||
        IS_DUMMY_REL(input))
        return;
    if (stage == UPPERREL_GROUP_AGG && !query->groupingSets && (query->hasAggs || clauses)) {
        grouping.having = (List *) ((GroupPathExtraData *) extra)->havingQual;
    } else if (stage == UPPERREL_DISTINCT && !query->hasDistinctOn && !query->hasTargetSRFs) {
        grouping.target = input->reltarget;
        clauses = query->distinctClause;
    } else {
        return;
    }
    grouping.plan = csv_plan_draining(input, CSV_PLAN_AGGREGATE);
    if (find_keys(clauses, input->reltarget, &grouping.plan) &&
        !find_aggregates((Node *) grouping.target->exprs, &grouping.plan) &&
        !find_aggregates((Node *) grouping.having, &grouping.plan))
        add_paths(root, &grouping);
}

ForeignScan *csv_grouping_plan(const ForeignPath *path, List *target)
{
    CsvPlan plan = csv_plan_unpack(linitial(path->fdw_private));
    List *scan_target = NIL;
    ListCell *cell;

    foreach (cell, list_concat_copy(plan.keys, plan.aggregates))
        scan_target = lappend(
            scan_target, makeTargetEntry(copyObject((Expr *) lfirst(cell)),
                                         (AttrNumber) (list_length(scan_target) + 1), NULL, false));
    return csv_plan_make_scan(&plan, linitial_int(lthird(path->fdw_private)), target,
                              lsecond(path->fdw_private), scan_target);
}

void csv_grouping_register(FdwRoutine *routine)
{
    routine->GetForeignUpperPaths = get_upper_paths;
}
