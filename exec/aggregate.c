#include "postgres.h"

#include "access/parallel.h"
#include "catalog/pg_proc.h"
#include "executor/executor.h"
#include "executor/nodeHash.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "storage/barrier.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"
#include "utils/wait_event.h"

#include "exec/aggregate.h"
#include "exec/groups.h"
#include "table/compat.h"

/* No participant returns a row before the last, so none can be stalled while others wait for it. */
enum {
    PHASE_SCAN,
    PHASE_DISTINCT,
    PHASE_EMIT
};

typedef struct SharedGroups {
    pg_atomic_uint32 next_partition;
    CsvRun runs[FLEXIBLE_ARRAY_MEMBER];
} SharedGroups;

/* A SharedGroups for each table of groups follows it, and one for any overflow. */
struct CsvSharedAggregation {
    SharedFileSet file_set;
    dsm_handle segment;
    Barrier barrier;
    int participants;
};

/* Aggregates with the same state, such as sum(x) and avg(x), share one. */
typedef struct Input {
    CsvAccumulator accumulator;
    CsvExpr *arguments[CSV_MAX_AGGREGATED];
    int argument_count;
    CsvExpr *filter;
    CsvGroups *distinct; /* of the keys and the argument; its groups are added at the end */
} Input;

struct CsvAggregation {
    const CsvFilter *filter;
    CsvLookup *lookup;
    CsvExpr **keys;
    const CsvVector **key_vectors; /* and room for one more */
    int key_count;
    List *inputs;
    CsvFinisher *finishers;
    int finisher_count;
    CsvGroups *groups;
    List *all_groups;
    bool overflows;
    CsvSpill *overflow;
    uint16 *scratch;

    CsvSharedAggregation *shared;
    bool consumed;
    CsvArena output;
    CsvTopN *top_n;
    List *sort_columns;
    CsvVector *sort_vectors;
    CsvRows ready;
    int next_ready;
};

bool csv_group_key_is_supported(Node *key, const SortGroupClause *clause)
{
    Oid type = exprType(key);

    /* ORDER BY ... USING can lend the grouping another equality. */
    return clause->hashable && csv_expr_is_supported(key) && type != RECORDOID &&
           clause->eqop == lookup_type_cache(type, TYPECACHE_EQ_OPR)->eq_opr;
}

bool csv_aggregate_is_supported(const Aggref *aggregate)
{
    return csv_state_kind_of(aggregate) && csv_expr_is_supported((Node *) aggregate->args) &&
           csv_expr_is_supported((Node *) aggregate->aggfilter) &&
           (aggregate->aggdistinct == NIL ||
            csv_group_key_is_supported((Node *) csv_aggregated(aggregate, 0),
                                       linitial(aggregate->aggdistinct)));
}

static CsvKeySpec key_spec(const CsvExpr *key, const SortGroupClause *clause)
{
    return (CsvKeySpec){key->result.type, exprCollation((Node *) key->source), clause->eqop};
}

static Input *find_input(CsvAggregation *aggregation, CsvEvaluator *evaluator,
                         const Aggref *aggregate)
{
    Input *input = palloc(sizeof *input);
    ListCell *cell;

    *input = (Input){csv_accumulator(aggregate), .argument_count = list_length(aggregate->args)};
    for (int i = 0; i < input->argument_count; i++)
        input->arguments[i] = csv_expr_compile(evaluator, csv_aggregated(aggregate, i));
    input->filter = aggregate->aggfilter ? csv_expr_compile(evaluator, aggregate->aggfilter) : NULL;
    input->accumulator.overflow = &aggregation->overflow;
    aggregation->overflows |= input->accumulator.kind->overflows;
    foreach (cell, aggregation->inputs) {
        Input *known = lfirst(cell);

        if (known->accumulator.kind == input->accumulator.kind &&
            memcmp(known->arguments, input->arguments, sizeof input->arguments) == 0 &&
            known->filter == input->filter && !known->distinct && aggregate->aggdistinct == NIL)
            return known;
    }
    aggregation->inputs = lappend(aggregation->inputs, input);
    return input;
}

static void check_may_run(const Aggref *aggregate)
{
    AclResult result = csv_function_aclcheck(aggregate->aggfnoid, GetUserId(), ACL_EXECUTE);

    if (result != ACLCHECK_OK)
        aclcheck_error(result, OBJECT_AGGREGATE, get_func_name(aggregate->aggfnoid));
}

static size_t budget_of_each_table(List *aggregates)
{
    int tables = 1;
    ListCell *cell;

    foreach (cell, aggregates)
        tables += lfirst_node(Aggref, cell)->aggdistinct != NIL;
    return get_hash_memory_limit() / tables;
}

CsvAggregation *csv_aggregation_create(CsvEvaluator *evaluator, const CsvFilter *filter,
                                       CsvLookup *lookup, List *keys, List *clauses,
                                       List *aggregates)
{
    CsvAggregation *aggregation = palloc0(sizeof *aggregation);
    int count = list_length(keys), capacity = evaluator->cursor->batch.capacity;
    CsvKeySpec *specs = palloc((count + 1) * sizeof *specs);
    size_t budget = budget_of_each_table(aggregates);
    List *accumulators = NIL;
    ListCell *cell;

    aggregation->filter = filter;
    aggregation->lookup = lookup;
    aggregation->key_count = count;
    aggregation->keys = palloc(count * sizeof(CsvExpr *));
    aggregation->key_vectors = palloc((count + 1) * sizeof(CsvVector *));
    for (int i = 0; i < count; i++) {
        aggregation->keys[i] = csv_expr_compile(evaluator, list_nth(keys, i));
        aggregation->key_vectors[i] = &aggregation->keys[i]->result;
        specs[i] = key_spec(aggregation->keys[i], list_nth(clauses, i));
    }
    aggregation->finishers = palloc(list_length(aggregates) * sizeof(CsvFinisher));
    foreach (cell, aggregates) {
        const Aggref *aggregate = lfirst(cell);
        Input *input = find_input(aggregation, evaluator, aggregate);

        check_may_run(aggregate);
        if (aggregate->aggdistinct != NIL) {
            specs[count] = key_spec(input->arguments[0], linitial(aggregate->aggdistinct));
            input->distinct = csv_groups_create(specs, count + 1, NIL, budget, capacity);
            aggregation->all_groups = lappend(aggregation->all_groups, input->distinct);
        }
        accumulators = list_append_unique_ptr(accumulators, &input->accumulator);
        aggregation->finishers[aggregation->finisher_count++] =
            csv_finisher(aggregate, &input->accumulator);
    }
    aggregation->groups = csv_groups_create(specs, count, accumulators, budget, capacity);
    aggregation->all_groups = lappend(aggregation->all_groups, aggregation->groups);
    aggregation->scratch = csv_rows_make(capacity).ids;
    csv_arena_init(&aggregation->output);
    return aggregation;
}

static void prepare_columns(const CsvAggregation *aggregation)
{
    ListCell *cell;

    for (int i = 0; i < aggregation->key_count; i++)
        csv_expr_prepare(aggregation->keys[i]);
    foreach (cell, aggregation->inputs) {
        const Input *input = lfirst(cell);

        if (input->filter)
            csv_expr_prepare(input->filter);
        for (int i = 0; i < input->argument_count; i++)
            csv_expr_prepare(input->arguments[i]);
    }
}

static void add_input(CsvAggregation *aggregation, const Input *input, CsvRows rows)
{
    CsvVector arguments[CSV_MAX_AGGREGATED];
    const CsvAccumulator *accumulator = &input->accumulator;

    if (input->filter) {
        (void) csv_expr_evaluate(input->filter, rows);
        rows = csv_rows_true(&input->filter->result, rows, aggregation->scratch);
    }
    for (int i = 0; i < input->argument_count; i++) {
        (void) csv_expr_evaluate(input->arguments[i], rows);
        arguments[i] = input->arguments[i]->result;
    }
    for (int i = 0; i < input->argument_count; i++)
        rows = csv_rows_not_null(&arguments[i], rows, aggregation->scratch);
    aggregation->key_vectors[aggregation->key_count] =
        input->distinct ? &input->arguments[0]->result : NULL;
    if (input->distinct)
        csv_groups_find(input->distinct, aggregation->key_vectors, rows);
    else if (aggregation->key_count == 0 && accumulator->kind == &csv_state_count)
        *(int64 *) (csv_keys_state(aggregation->groups->table, 0) + accumulator->offset) +=
            rows.count;
    else
        accumulator->kind->add(accumulator, arguments, rows, aggregation->groups->states);
}

static void add_batch(CsvAggregation *aggregation)
{
    CsvBatch *batch = &aggregation->filter->cursor->batch;
    MemoryContext caller = MemoryContextSwitchTo(batch->arena.memory);
    ListCell *cell;

    prepare_columns(aggregation);
    for (int i = 0; i < aggregation->key_count; i++)
        (void) csv_expr_evaluate(aggregation->keys[i], batch->rows);
    if (aggregation->key_count > 0)
        csv_groups_find(aggregation->groups, aggregation->key_vectors, batch->rows);
    foreach (cell, aggregation->inputs)
        add_input(aggregation, lfirst(cell), batch->rows);
    MemoryContextSwitchTo(caller);
}

static void scan_rows(CsvAggregation *aggregation)
{
    CsvRows all = {aggregation->scratch, 0};
    ListCell *cell;

    /* Without keys there is one group, even of no rows, and every row's state is that. */
    csv_rows_set_all(&all, aggregation->key_count == 0 ? aggregation->groups->capacity : 0);
    csv_groups_find(aggregation->groups, aggregation->key_vectors, all);
    while (aggregation->lookup ? csv_lookup_next(aggregation->lookup)
                               : csv_filter_next(aggregation->filter))
        add_batch(aggregation);
    foreach (cell, aggregation->all_groups)
        if (lfirst(cell) != aggregation->groups)
            csv_groups_finish(lfirst(cell));
}

static void add_distinct_values(CsvAggregation *aggregation)
{
    CsvGroups *groups = aggregation->groups;
    ListCell *cell;

    foreach (cell, aggregation->inputs) {
        const Input *input = lfirst(cell);
        CsvRows rows;

        while (input->distinct && (rows = csv_groups_drain(input->distinct)).count > 0) {
            MemoryContext caller = MemoryContextSwitchTo(groups->scratch.memory);

            csv_groups_find(groups, input->distinct->keys, rows);
            input->accumulator.kind->add(&input->accumulator,
                                         input->distinct->keys[aggregation->key_count], rows,
                                         groups->states);
            MemoryContextSwitchTo(caller);
        }
    }
    csv_groups_finish(groups);
}

static size_t shared_groups_size(int participants)
{
    return MAXALIGN(offsetof(SharedGroups, runs) + participants * sizeof(CsvRun));
}

static SharedGroups *shared_groups(CsvSharedAggregation *shared, int table)
{
    return (SharedGroups *) ((char *) shared + MAXALIGN(sizeof *shared) +
                             table * shared_groups_size(shared->participants));
}

static int count_shared_groups(const CsvAggregation *aggregation)
{
    return list_length(aggregation->all_groups) + aggregation->overflows;
}

static CsvSpill *attach_spill(CsvSharedAggregation *shared, int table)
{
    return csv_spill_attach(shared_groups(shared, table)->runs, shared->participants,
                            ParallelWorkerNumber + 1, &shared->file_set, table);
}

static void consume_alone(CsvAggregation *aggregation)
{
    MemoryContext caller = MemoryContextSwitchTo(aggregation->groups->memory);

    if (aggregation->overflows)
        aggregation->overflow = csv_spill_create();
    MemoryContextSwitchTo(caller);
    scan_rows(aggregation);
    add_distinct_values(aggregation);
}

/* A participant that starts late joins whichever phase the others are in. */
static void consume_together(CsvAggregation *aggregation)
{
    CsvSharedAggregation *shared = aggregation->shared;
    MemoryContext caller = MemoryContextSwitchTo(aggregation->groups->memory);
    int phase = BarrierAttach(&shared->barrier);

    for (int i = 0; i < list_length(aggregation->all_groups); i++)
        csv_groups_share(list_nth(aggregation->all_groups, i), attach_spill(shared, i),
                         &shared_groups(shared, i)->next_partition);
    if (aggregation->overflows)
        aggregation->overflow = attach_spill(shared, list_length(aggregation->all_groups));
    MemoryContextSwitchTo(caller);
    if (phase == PHASE_SCAN) {
        scan_rows(aggregation);
        (void) BarrierArriveAndWait(&shared->barrier, PG_WAIT_EXTENSION);
    }
    if (phase <= PHASE_DISTINCT) {
        add_distinct_values(aggregation);
        (void) BarrierArriveAndWait(&shared->barrier, PG_WAIT_EXTENSION);
    }
    (void) BarrierDetach(&shared->barrier);
}

static NullableDatum output_value(CsvAggregation *aggregation, int column, size_t row)
{
    const CsvGroups *groups = aggregation->groups;
    const CsvVector *key;

    if (column >= aggregation->key_count) {
        CsvFinisher *finisher = &aggregation->finishers[column - aggregation->key_count];
        const CsvAccumulator *accumulator = finisher->accumulator;

        return accumulator->kind->finish(finisher, groups->states[row] + accumulator->offset,
                                         &aggregation->output);
    }
    key = groups->keys[column];
    if (key->nulls[row])
        return (NullableDatum){0, true};
    return (NullableDatum){
        csv_cell_to_datum(&key->type, csv_vector_cell(key, row), &aggregation->output)};
}

CsvTopN *csv_aggregation_limit(CsvAggregation *aggregation, List *columns, List *keys,
                               List *clauses, bool with_ties)
{
    int count = list_length(keys), capacity = aggregation->groups->capacity;
    const CsvVector **vectors = palloc(count * sizeof(CsvVector *));

    aggregation->sort_columns = columns;
    aggregation->sort_vectors = palloc(count * sizeof(CsvVector));
    for (int i = 0; i < count; i++) {

        csv_vector_init(&aggregation->sort_vectors[i], csv_type_of(exprType(list_nth(keys, i))),
                        capacity);
        vectors[i] = &aggregation->sort_vectors[i];
    }
    return aggregation->top_n = csv_top_n_create(keys, clauses, vectors, with_ties, capacity);
}

static void fill_sort_key(void *context, int key, CsvRows *rows)
{
    CsvAggregation *aggregation = context;
    MemoryContext caller = MemoryContextSwitchTo(aggregation->output.memory);

    CSV_EACH_ROW (row, *rows)
        csv_vector_set_datum(
            &aggregation->sort_vectors[key], row,
            output_value(aggregation, list_nth_int(aggregation->sort_columns, key), row),
            &aggregation->output);
    MemoryContextSwitchTo(caller);
}

static bool next_groups(CsvAggregation *aggregation)
{
    csv_arena_reset(&aggregation->output);
    aggregation->ready = csv_groups_drain(aggregation->groups);
    aggregation->next_ready = 0;
    if (aggregation->ready.count == 0)
        return false;
    if (aggregation->top_n)
        csv_top_n_apply(aggregation->top_n, &aggregation->ready, fill_sort_key, aggregation);
    return true;
}

bool csv_aggregation_next(CsvAggregation *aggregation, TupleTableSlot *slot)
{
    int column = 0, row;

    if (!aggregation->consumed)
        (aggregation->shared ? consume_together : consume_alone)(aggregation);
    aggregation->consumed = true;
    while (aggregation->next_ready == aggregation->ready.count)
        if (!next_groups(aggregation))
            return false;
    row = aggregation->ready.ids[aggregation->next_ready++];
    for (; column < slot->tts_tupleDescriptor->natts; column++) {
        NullableDatum value = column < aggregation->key_count + aggregation->finisher_count
                                  ? output_value(aggregation, column, row)
                                  : (NullableDatum){0, true};

        slot->tts_values[column] = value.value;
        slot->tts_isnull[column] = value.isnull;
    }
    ExecStoreVirtualTuple(slot);
    return true;
}

void csv_aggregation_reset(CsvAggregation *aggregation, bool leave)
{
    ListCell *cell;

    foreach (cell, aggregation->all_groups)
        csv_groups_reset(lfirst(cell));
    if (aggregation->overflow)
        csv_spill_close(aggregation->overflow);
    aggregation->overflow = NULL;
    if (aggregation->lookup)
        csv_lookup_reset(aggregation->lookup);
    aggregation->consumed = false;
    aggregation->next_ready = aggregation->ready.count = 0;
    aggregation->shared = leave ? NULL : aggregation->shared;
}

int64 csv_aggregation_flushes(const CsvAggregation *aggregation)
{
    int64 flushes = 0;
    ListCell *cell;

    foreach (cell, aggregation->all_groups)
        flushes += ((CsvGroups *) lfirst(cell))->flushes;
    return flushes;
}

size_t csv_aggregation_shared_size(const CsvAggregation *aggregation, int participants)
{
    return MAXALIGN(sizeof(CsvSharedAggregation)) +
           count_shared_groups(aggregation) * shared_groups_size(participants);
}

static void clear_shared(const CsvAggregation *aggregation, CsvSharedAggregation *shared)
{
    BarrierInit(&shared->barrier, 0);
    for (int i = 0; i < count_shared_groups(aggregation); i++) {
        pg_atomic_init_u32(&shared_groups(shared, i)->next_partition, 0);
        for (int participant = 0; participant < shared->participants; participant++)
            csv_run_init(&shared_groups(shared, i)->runs[participant]);
    }
}

void csv_aggregation_init_shared(const CsvAggregation *aggregation, CsvSharedAggregation *shared,
                                 int participants, dsm_segment *segment)
{
    SharedFileSetInit(&shared->file_set, segment);
    shared->segment = dsm_segment_handle(segment);
    shared->participants = participants;
    clear_shared(aggregation, shared);
}

void csv_aggregation_restart_shared(const CsvAggregation *aggregation, CsvSharedAggregation *shared)
{
    SharedFileSetDeleteAll(&shared->file_set);
    clear_shared(aggregation, shared);
}

void csv_aggregation_join(CsvAggregation *aggregation, CsvSharedAggregation *shared)
{
    if (IsParallelWorker())
        SharedFileSetAttach(&shared->file_set, dsm_find_mapping(shared->segment));
    aggregation->shared = shared;
}
