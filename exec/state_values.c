/*
 * The state of percentiles: every value of a group, as a key that sorts as the value does. Full
 * runs of keys go to a spill, and a rank is found by counting passes over them, without a sort.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "port/pg_bitutils.h"
#include "utils/array.h"
#include "utils/fmgrprotos.h"

#include "exec/accumulator.h"
#include "exec/sort_key.h"
#include "table/compat.h"

#define FIRST_KEYS 7
#define RUN_KEYS 8191
#define MAX_BUCKET_BITS 11

/* A bytea, so that it is flushed as any other value is. Its size covers the keys in use. */
typedef struct Run {
    int32 header;
    uint64 keys[FLEXIBLE_ARRAY_MEMBER];
} Run;

typedef struct Values {
    CsvCell run;
    uint32 held; /* keys in the run */
    uint32 capacity;
    int64 count;
    /* Each segment follows on from an earlier one, names a second, and then holds keys. */
    CsvSegment spilled;
} Values;

static Run *run_of(const Values *state)
{
    return (Run *) DatumGetPointer(state->run.value.datum);
}

/* Returns how many there are, or 0 unless they are a constant or a plain list of constants. */
static int fractions_of(const Aggref *aggregate, const double **fractions)
{
    const Const *given = linitial(aggregate->aggdirectargs);
    ArrayType *array;

    if (!IsA(given, Const) || given->constisnull)
        return 0;
    *fractions = (const double *) &given->constvalue;
    if (given->consttype == FLOAT8OID)
        return 1;
    array = DatumGetArrayTypeP(given->constvalue);
    *fractions = (const double *) ARR_DATA_PTR(array);
    return ARR_NDIM(array) == 1 && ARR_LBOUND(array)[0] == 1 && !ARR_HASNULL(array)
               ? ARR_DIMS(array)[0]
               : 0;
}

bool csv_percentile_is_supported(const Aggref *aggregate)
{
    Node *argument = (Node *) csv_aggregated(aggregate, 0);
    Oid type = exprType(argument);
    const double *fractions;
    int count = fractions_of(aggregate, &fractions);

    for (int i = 0; i < count; i++)
        if (!(fractions[i] >= 0 && fractions[i] <= 1))
            return false;
    return count > 0 &&
           (csv_type_of(type).kind <= CSV_KIND_FLOAT ||
            (type == NUMERICOID && csv_aggregate_fixed_scale(aggregate) >= 0)) &&
           csv_sort_key_ascends(argument, linitial(aggregate->aggorder));
}

CSV_INLINE uint64 key_of(CsvKind kind, CsvCell cell)
{
    return kind == CSV_KIND_DECIMAL && cell.extra == CSV_WIDE ? CSV_NAN_WORD
                                                              : csv_sort_word(kind, cell.value);
}

static CsvValue value_of(CsvKind kind, uint64 key)
{
    return (CsvValue){
        (int64) (kind == CSV_KIND_FLOAT && !(key & CSV_TOP_BIT) ? ~key : key ^ CSV_TOP_BIT)};
}

static void spill_run(const CsvAccumulator *accumulator, Values *state, CsvSegment second)
{
    StringInfoData segment;

    initStringInfo(&segment);
    csv_segment_begin(&segment);
    appendBinaryStringInfo(&segment, (char *) &second, sizeof second);
    if (state->held > 0)
        appendBinaryStringInfo(&segment, (char *) run_of(state)->keys,
                               (int) (state->held * sizeof(uint64)));
    state->spilled = csv_spill_append(*accumulator->overflow, &segment, state->spilled);
    state->held = 0;
    pfree(segment.data);
}

static pg_noinline void make_room(const CsvAccumulator *accumulator, Values *state)
{
    size_t size;

    if (state->capacity == RUN_KEYS) {
        spill_run(accumulator, state, (CsvSegment){0});
        return;
    }
    state->capacity = Max(2 * state->capacity + 1, FIRST_KEYS);
    size = sizeof(Run) + state->capacity * sizeof(uint64);
    state->run.value.text = run_of(state) ? repalloc(run_of(state), size)
                                          : MemoryContextAllocZero(accumulator->memory, size);
}

CSV_INLINE void add_key(const CsvAccumulator *accumulator, Values *state, uint64 key)
{
    if (CSV_UNLIKELY(state->held == state->capacity))
        make_room(accumulator, state);
    run_of(state)->keys[state->held++] = key;
    SET_VARSIZE(run_of(state), sizeof(Run) + state->held * sizeof(uint64));
}

static void add_values(const CsvAccumulator *accumulator, const CsvVector *arguments, CsvRows rows,
                       char *const *groups)
{
    const CsvVector values = *arguments;

    CSV_EACH_ROW (row, rows) {
        Values *state = (Values *) (groups[row] + accumulator->offset);

        add_key(accumulator, state, key_of(values.type.kind, csv_vector_cell(&values, row)));
        state->count++;
    }
}

static void merge_values(const CsvAccumulator *accumulator, void *own, const void *others)
{
    Values *state = own;
    const Values *other = others;

    for (uint32 i = 0; i < other->held; i++)
        add_key(accumulator, state, run_of(other)->keys[i]);
    state->count += other->count;
    if (other->spilled.size > 0)
        spill_run(accumulator, state, other->spilled);
}

typedef struct Bucket {
    int64 count;
    uint64 least;
    uint64 greatest;
} Bucket;

/* Shares the keys of one bucket among finer ones. */
typedef struct Tally {
    Bucket within;
    int shift;
    Bucket *buckets;
} Tally;

static void tally_keys(const Tally *shared, const uint64 *keys, size_t count)
{
    const Tally tally = *shared;

    for (size_t i = 0; i < count; i++) {
        uint64 key = keys[i], distance = key - tally.within.least;
        Bucket *bucket;

        if (distance > tally.within.greatest - tally.within.least)
            continue;
        bucket = &tally.buckets[distance >> tally.shift];
        *bucket = (Bucket){bucket->count + 1, Min(bucket->least, key), Max(bucket->greatest, key)};
    }
}

static void tally_spilled(const Tally *tally, CsvSpill *spill, CsvSegment segment)
{
    check_stack_depth();
    while (segment.size > 0) {
        CsvSpan bytes = csv_spill_read(spill, &segment);
        CsvSegment second = *(const CsvSegment *) bytes.data;

        tally_keys(tally, (const uint64 *) (bytes.data + sizeof second),
                   (bytes.size - sizeof second) / sizeof(uint64));
        segment = csv_segment_earlier(bytes);
        tally_spilled(tally, spill, second);
    }
}

/* The key of a rank, counted from 0, and in *next that of the rank after, if there is one. */
static uint64 find_rank(const CsvAccumulator *accumulator, const Values *state, int64 rank,
                        uint64 *next)
{
    Bucket buckets[1 << MAX_BUCKET_BITS];
    int bits = Min(pg_leftmost_one_pos64(state->count) / 2 + 3, MAX_BUCKET_BITS);
    Tally tally = {{state->count, 0, PG_UINT64_MAX}, 0, buckets};

    while (tally.within.least < tally.within.greatest) {
        int span = pg_leftmost_one_pos64(tally.within.greatest - tally.within.least) + 1;
        Bucket *bucket = buckets, *end = buckets + (1 << bits);

        tally.shift = Max(span - bits, 0);
        for (Bucket *each = buckets; each < end; each++)
            *each = (Bucket){0, PG_UINT64_MAX, 0};
        if (state->held > 0)
            tally_keys(&tally, run_of(state)->keys, state->held);
        tally_spilled(&tally, *accumulator->overflow, state->spilled);

        for (; rank >= bucket->count; bucket++)
            rank -= bucket->count;
        tally.within = *bucket;
        while (++bucket < end && bucket->count == 0)
            continue;
        *next = bucket < end ? bucket->least : *next;
    }
    *next = rank + 1 < tally.within.count ? tally.within.least : *next;
    return tally.within.least;
}

static Datum percentile(const CsvFinisher *finisher, const Values *state, double fraction,
                        CsvArena *arena)
{
    const CsvType *type = &finisher->accumulator->ordering.type;
    bool continuous = finisher->interpolates;
    double place = continuous ? fraction * (double) (state->count - 1)
                              : Max(ceil(fraction * (double) state->count) - 1, 0);
    uint64 next = 0, key = find_rank(finisher->accumulator, state, (int64) place, &next);
    CsvCell cell = {value_of(type->kind, key)};

    if (place > floor(place))
        cell.value.real +=
            (place - floor(place)) * (value_of(type->kind, next).real - cell.value.real);
    if (type->kind == CSV_KIND_DECIMAL && key == CSV_NAN_WORD)
        return DirectFunctionCall1(float8_numeric, Float8GetDatum(NAN));
    cell.extra = csv_aggregate_fixed_scale(finisher->aggregate);
    return csv_cell_to_datum(type, cell, arena);
}

static NullableDatum finish_percentiles(CsvFinisher *finisher, const void *own, CsvArena *arena)
{
    const Aggref *aggregate = finisher->aggregate;
    const Values *state = own;
    const double *fractions;
    int count = fractions_of(aggregate, &fractions);
    Oid type = exprType((Node *) csv_aggregated(aggregate, 0));
    ArrayBuildState *array = NULL;

    if (state->count == 0)
        return (NullableDatum){0, true};
    if (exprType(linitial(aggregate->aggdirectargs)) == FLOAT8OID)
        return (NullableDatum){percentile(finisher, state, *fractions, arena)};
    for (int i = 0; i < count; i++) {
        CHECK_FOR_INTERRUPTS();
        array = accumArrayResult(array, percentile(finisher, state, fractions[i], arena), false,
                                 type, CurrentMemoryContext);
    }
    return (NullableDatum){makeArrayResult(array, CurrentMemoryContext)};
}

static CsvCell *run_reference(const CsvAccumulator *accumulator, void *state, int which)
{
    return run_of(state) ? &((Values *) state)->run : NULL;
}

const CsvStateKind csv_state_values = {sizeof(Values), add_values, merge_values, finish_percentiles,
                                       run_reference,  1,          BYTEAOID,     true};
