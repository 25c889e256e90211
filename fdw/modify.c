/* INSERT, COPY FROM, partition routing and TRUNCATE. */
#include "postgres.h"

#include "executor/executor.h"
#include "nodes/pathnodes.h"
#include "parser/parsetree.h"
#include "utils/rel.h"

#include "exec/writer.h"
#include "fdw/callbacks.h"
#include "table/access.h"
#include "table/target.h"

typedef struct Insertion {
    CsvWriter *writer;
    bool checks_partition;
    bool inserts;
    bool updates; /* which can move a row here from another partition */
} Insertion;

static int allowed_commands(Relation relation)
{
    return csv_access_writable(&csv_table_open(relation)->options) ? 1 << CMD_INSERT : 0;
}

/* The executor would refuse as well, but could not say why. */
static List *plan_modify(PlannerInfo *root, ModifyTable *plan, Index relation, int subplan)
{
    const CsvTable *table = csv_table_lookup(planner_rt_fetch(relation, root)->relid);

    if (plan->operation != CMD_INSERT)
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("cannot %s foreign table \"%s\"",
                       plan->operation == CMD_DELETE ? "delete from" : "update", table->name),
                errhint("A csv_fdw table takes only INSERT, COPY FROM and TRUNCATE."));
    csv_target_check(table);
    return NIL;
}

static void begin_insert(ModifyTableState *state, ResultRelInfo *result)
{
    Insertion *insertion = palloc(sizeof *insertion);
    bool routed = result->ri_RootResultRelInfo != NULL;
    bool triggered = result->ri_TrigDesc && result->ri_TrigDesc->trig_insert_before_row;

    *insertion = (Insertion){
        csv_writer_begin(result->ri_RelationDesc),
        result->ri_RelationDesc->rd_rel->relispartition && (!routed || triggered),
        .inserts = !state || state->operation == CMD_INSERT,
        .updates = state && state->operation == CMD_UPDATE,
    };
#if PG_VERSION_NUM >= 150000
    /* A wrapper is not told which action a row comes from, so it must pass for each. */
    if (state && state->operation == CMD_MERGE) {
        insertion->inserts = (state->mt_merge_subcommands & MERGE_INSERT) != 0;
        insertion->updates = (state->mt_merge_subcommands & MERGE_UPDATE) != 0;
    }
#endif
    result->ri_FdwState = insertion;
}

static void begin_modify(ModifyTableState *state, ResultRelInfo *result, List *private, int subplan,
                         int flags)
{
    if (!(flags & EXEC_FLAG_EXPLAIN_ONLY))
        begin_insert(state, result);
}

/* For a foreign table, the executor leaves every check to the wrapper, a parent's policies too. */
static TupleTableSlot *insert(EState *estate, ResultRelInfo *result, TupleTableSlot *slot,
                              TupleTableSlot *planned)
{
    Insertion *insertion = result->ri_FdwState;

    slot->tts_tableOid = RelationGetRelid(result->ri_RelationDesc);
    if (result->ri_WithCheckOptions != NIL && insertion->inserts)
        ExecWithCheckOptions(WCO_RLS_INSERT_CHECK, result, slot, estate);
    if (result->ri_WithCheckOptions != NIL && insertion->updates)
        ExecWithCheckOptions(WCO_RLS_UPDATE_CHECK, result, slot, estate);
    if (RelationGetDescr(result->ri_RelationDesc)->constr)
        ExecConstraints(result, slot, estate);
    if (insertion->checks_partition)
        (void) ExecPartitionCheck(result, slot, estate, true);
    slot_getallattrs(slot);
    csv_writer_add(insertion->writer, slot->tts_values, slot->tts_isnull);
    return slot;
}

static void end_insert(EState *estate, ResultRelInfo *result)
{
    Insertion *insertion = result->ri_FdwState;

    if (insertion)
        csv_writer_end(insertion->writer);
    result->ri_FdwState = NULL;
}

static void truncate_tables(List *relations, DropBehavior behavior, bool restart_sequences)
{
    ListCell *cell;

    foreach (cell, relations) {
        CsvHolder *holder = csv_staging_hold();
        MemoryContext caller = MemoryContextSwitchTo(holder->memory);
        const CsvTable *table = csv_table_open(lfirst(cell));

        csv_target_check(table);
        csv_target_truncate(csv_target_open(table, holder, true));
        MemoryContextSwitchTo(caller);
        csv_staging_release(holder);
    }
}

void csv_modify_register(FdwRoutine *routine)
{
    routine->IsForeignRelUpdatable = allowed_commands;
    routine->PlanForeignModify = plan_modify;
    routine->BeginForeignModify = begin_modify;
    routine->BeginForeignInsert = begin_insert;
    routine->ExecForeignInsert = insert;
    routine->EndForeignModify = end_insert;
    routine->EndForeignInsert = end_insert;
    routine->ExecForeignTruncate = truncate_tables;
}
