#include "postgres.h"

#include "executor/executor.h"
#include "executor/nodeHash.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/typcache.h"

#include "exec/aggregate_state.h"
#include "table/compat.h"

/* Aggregates with the same state, such as sum(x) and avg(x), share one. */
typedef struct Input {
    CsvAccumulator accumulator;
    CsvExpr *arguments[CSV_MAX_AGGREGATED];
    int argument_count;
    CsvExpr *filter;
    CsvGroups *distinct; /* of the keys and the argument; its groups are added at the end */
} Input;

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

/* Returns how the groups are told apart, with room for a DISTINCT argument. */
static CsvKeySpec *compile_keys(CsvAggregation *aggregation, CsvEvaluator *evaluator,
                                const CsvGrouping *grouping)
{
    int count = aggregation->key_count = list_length(grouping->keys);
    CsvKeySpec *specs = palloc((count + 2) * sizeof *specs);

    aggregation->keys = palloc(count * sizeof(CsvExpr *));
    aggregation->key_vectors = palloc((count + 2) * sizeof(CsvVector *));
    for (int i = 0; i < count; i++) {
        aggregation->keys[i] = csv_expr_compile(evaluator, list_nth(grouping->keys, i));
        aggregation->key_vectors[i] = &aggregation->keys[i]->result;
        specs[i] = csv_key_spec(aggregation->keys[i]->source, list_nth(grouping->clauses, i));
    }
    if (grouping->sets != NIL) {
        aggregation->sets =
            csv_key_sets_create(grouping->sets, grouping->clauses, aggregation->keys,
                                evaluator->cursor->batch.capacity);
        specs[count] = (CsvKeySpec){aggregation->sets->number.type};
    }
    return specs;
}

CsvAggregation *csv_aggregation_create(CsvEvaluator *evaluator, const CsvFilter *filter,
                                       CsvLookup *lookup, const CsvGrouping *grouping)
{
    CsvAggregation *aggregation = palloc0(sizeof *aggregation);
    CsvKeySpec *specs = compile_keys(aggregation, evaluator, grouping);
    int count = aggregation->key_count + (grouping->sets != NIL);
    int capacity = evaluator->cursor->batch.capacity;
    size_t budget = get_hash_memory_limit();
    List *accumulators = NIL;
    ListCell *cell;

    aggregation->filter = filter;
    aggregation->lookup = lookup;
    aggregation->outputs = grouping->outputs;
    aggregation->finishers = palloc0(list_length(grouping->outputs) * sizeof(CsvFinisher));
    foreach (cell, grouping->outputs) {
        const Aggref *aggregate = lfirst(cell);
        Input *input;

        if (!IsA(aggregate, Aggref))
            continue;
        input = find_input(aggregation, evaluator, aggregate);
        csv_check_may_run(aggregate, OBJECT_AGGREGATE);
        if (aggregate->aggdistinct != NIL) {
            specs[count] =
                csv_key_spec(input->arguments[0]->source, linitial(aggregate->aggdistinct));
            input->distinct = csv_groups_create(specs, count + 1, NIL, budget, capacity);
            aggregation->all_groups = lappend(aggregation->all_groups, input->distinct);
        }
        accumulators = list_append_unique_ptr(accumulators, &input->accumulator);
        aggregation->finishers[foreach_current_index(cell)] =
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
    const int key_count = aggregation->groups->table->key_count;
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
    aggregation->key_vectors[key_count] = input->distinct ? &input->arguments[0]->result : NULL;
    if (input->distinct)
        csv_groups_find(input->distinct, aggregation->key_vectors, rows);
    else if (key_count == 0 && accumulator->kind == &csv_state_count)
        *(int64 *) (csv_keys_state(aggregation->groups->table, 0) + accumulator->offset) +=
            rows.count;
    else
        accumulator->kind->add(accumulator, arguments, rows, aggregation->groups->states);
}

static void add_rows(CsvAggregation *aggregation, CsvRows rows)
{
    ListCell *cell;

    if (aggregation->groups->table->key_count > 0)
        csv_groups_find(aggregation->groups, aggregation->key_vectors, rows);
    foreach (cell, aggregation->inputs)
        add_input(aggregation, lfirst(cell), rows);
}

static void add_batch(CsvAggregation *aggregation)
{
    CsvBatch *batch = &aggregation->filter->cursor->batch;
    MemoryContext caller = MemoryContextSwitchTo(batch->arena.memory);

    prepare_columns(aggregation);
    for (int i = 0; i < aggregation->key_count; i++)
        (void) csv_expr_evaluate(aggregation->keys[i], batch->rows);
    if (!aggregation->sets)
        add_rows(aggregation, batch->rows);
    for (int set = 0; aggregation->sets && set < list_length(aggregation->sets->sets); set++) {
        CHECK_FOR_INTERRUPTS();
        csv_key_sets_choose(aggregation->sets, set, aggregation->key_vectors);
        add_rows(aggregation, batch->rows);
    }
    MemoryContextSwitchTo(caller);
}

/* Without keys there is one group, even of no rows. Without sets too, it is every row's. */
static void add_keyless_groups(CsvAggregation *aggregation)
{
    CsvGroups *groups = aggregation->groups;
    CsvRows rows = {aggregation->scratch, 0};

    csv_rows_set_all(&rows, groups->table->key_count == 0 ? groups->capacity : 1);
    if (groups->table->key_count == 0)
        csv_groups_find(groups, aggregation->key_vectors, rows);
    for (int set = 0; aggregation->sets && set < list_length(aggregation->sets->sets); set++) {
        csv_key_sets_choose(aggregation->sets, set, aggregation->key_vectors);
        if (list_nth(aggregation->sets->sets, set) == NIL)
            csv_groups_find(groups, aggregation->key_vectors, rows);
    }
}

void csv_aggregation_scan(CsvAggregation *aggregation)
{
    ListCell *cell;

    add_keyless_groups(aggregation);
    while (aggregation->lookup ? csv_lookup_next(aggregation->lookup)
                               : csv_filter_next(aggregation->filter))
        add_batch(aggregation);
    foreach (cell, aggregation->all_groups)
        if (lfirst(cell) != aggregation->groups)
            csv_groups_finish(lfirst(cell));
}

void csv_aggregation_add_distinct(CsvAggregation *aggregation)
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
                                         input->distinct->keys[groups->table->key_count], rows,
                                         groups->states);
            MemoryContextSwitchTo(caller);
        }
    }
    csv_groups_finish(groups);
}

static void consume_alone(CsvAggregation *aggregation)
{
    MemoryContext caller = MemoryContextSwitchTo(aggregation->groups->memory);

    if (aggregation->overflows)
        aggregation->overflow = csv_spill_create();
    MemoryContextSwitchTo(caller);
    csv_aggregation_scan(aggregation);
    csv_aggregation_add_distinct(aggregation);
}

static NullableDatum output_value(CsvAggregation *aggregation, int column, size_t row)
{
    const CsvGroups *groups = aggregation->groups;
    const CsvVector *key;

    if (column >= aggregation->key_count) {
        CsvFinisher *finisher = &aggregation->finishers[column - aggregation->key_count];
        const CsvAccumulator *accumulator = finisher->accumulator;

        if (!accumulator)
            return (NullableDatum){Int32GetDatum(csv_key_sets_grouping(
                aggregation->sets, (int) groups->keys[aggregation->key_count]->values[row].integer,
                list_nth(aggregation->outputs, column - aggregation->key_count)))};
        return accumulator->kind->finish(finisher, groups->states[row] + accumulator->offset,
                                         &aggregation->output);
    }
    key = groups->keys[column];
    if (key->nulls[row])
        return (NullableDatum){0, true};
    return (NullableDatum){
        csv_cell_to_datum(&key->type, csv_vector_cell(key, row), &aggregation->output)};
}

CsvTopN *csv_aggregation_limit(CsvAggregation *aggregation, List *columns, const CsvSort *sort)
{
    List *keys = sort->keys;
    int count = list_length(keys), capacity = aggregation->groups->capacity;
    const CsvVector **vectors = palloc(count * sizeof(CsvVector *));

    aggregation->sort_columns = columns;
    aggregation->sort_vectors = palloc(count * sizeof(CsvVector));
    for (int i = 0; i < count; i++) {

        csv_vector_init(&aggregation->sort_vectors[i], csv_type_of(exprType(list_nth(keys, i))),
                        capacity);
        vectors[i] = &aggregation->sort_vectors[i];
    }
    return aggregation->top_n = csv_top_n_create(sort, vectors, capacity);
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
        (aggregation->shared ? csv_aggregation_consume_together : consume_alone)(aggregation);
    aggregation->consumed = true;
    while (aggregation->next_ready == aggregation->ready.count)
        if (!next_groups(aggregation))
            return false;
    row = aggregation->ready.ids[aggregation->next_ready++];
    for (; column < slot->tts_tupleDescriptor->natts; column++) {
        NullableDatum value = column < aggregation->key_count + list_length(aggregation->outputs)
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
