#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_aggregate.h"
#include "nodes/nodeFuncs.h"
#include "utils/array.h"
#include "utils/float.h"
#include "utils/fmgroids.h"
#include "utils/fmgrprotos.h"
#include "utils/lsyscache.h"
#include "utils/numeric.h"
#include "utils/syscache.h"

#include "exec/accumulator.h"

/* int128 is 8-byte aligned in PostgreSQL. */
typedef struct ExactSum {
    int128 digits;
    int64 count;
    /* Its `extra` is the scale of `digits`; its value, unless 0, a numeric of all that did not fit.
     */
    CsvCell rest;
} ExactSum;

typedef struct FloatSum {
    double count;
    double sum;
    double deviations; /* only in CSV_STATE_MOMENTS */
} FloatSum;

typedef struct Extreme {
    CsvCell cell;
    bool seen;
} Extreme;

static FormData_pg_aggregate read_catalog(Oid aggregate)
{
    HeapTuple tuple = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(aggregate));
    FormData_pg_aggregate form;

    if (!HeapTupleIsValid(tuple))
        elog(ERROR, "cache lookup failed for aggregate %u", aggregate);
    memcpy(&form, GETSTRUCT(tuple), offsetof(FormData_pg_aggregate, aggsortop));
    ReleaseSysCache(tuple);
    return form;
}

static bool is_named(const char *name, const char *a, const char *b, const char *c)
{
    return strcmp(name, a) == 0 || strcmp(name, b) == 0 || strcmp(name, c) == 0;
}

bool csv_accumulator_kind(const Aggref *aggregate, CsvStateKind *kind)
{
    const char *name = get_func_name(aggregate->aggfnoid);
    Node *arg = aggregate->args ? (Node *) linitial_node(TargetEntry, aggregate->args)->expr : NULL;
    CsvType type = csv_type_of(arg ? exprType(arg) : INT8OID);
    Oid transition = read_catalog(aggregate->aggfnoid).aggtransfn;

    if (aggregate->aggfnoid >= FirstGenbkiObjectId || aggregate->aggkind != AGGKIND_NORMAL ||
        aggregate->aggorder != NIL || list_length(aggregate->args) > 1)
        return false;
    if (strcmp(name, "count") == 0) {
        *kind = CSV_STATE_COUNT;
        return true;
    }
    if (is_named(name, "min", "bool_and", "every") || is_named(name, "max", "bool_or", "")) {
        *kind = is_named(name, "max", "bool_or", "") ? CSV_STATE_GREATEST : CSV_STATE_LEAST;
        return type.kind != CSV_KIND_DATUM && aggregate->aggdistinct == NIL &&
               (type.kind != CSV_KIND_TEXT || OidIsValid(aggregate->inputcollid));
    }
    /* PostgreSQL adds distinct floats in sorted order, which rounds in its own way. */
    if (type.kind == CSV_KIND_FLOAT) {
        *kind = strcmp(name, "sum") == 0 ? CSV_STATE_FLOAT_SUM : CSV_STATE_MOMENTS;
        return aggregate->aggdistinct == NIL &&
               (*kind == CSV_STATE_FLOAT_SUM || transition == F_FLOAT8_ACCUM ||
                transition == F_FLOAT4_ACCUM);
    }
    *kind = CSV_STATE_EXACT_SUM;
    return is_named(name, "sum", "avg", "") &&
           (csv_type_is_integer(type.oid) || type.oid == NUMERICOID);
}

size_t csv_accumulator_size(CsvStateKind kind)
{
    static const size_t sizes[] = {
        sizeof(int64),    sizeof(ExactSum), offsetof(FloatSum, deviations),
        sizeof(FloatSum), sizeof(Extreme),  sizeof(Extreme)};

    return sizes[kind];
}

static void add_numeric(const CsvAccumulator *accumulator, ExactSum *state, Datum numeric)
{
    Datum old = state->rest.value.datum;
    Datum sum = old ? DirectFunctionCall2(numeric_add, old, numeric) : numeric;

    state->rest.value = csv_cell_copy(&accumulator->ordering.type,
                                      (CsvCell){{.datum = sum}, CSV_WIDE}, accumulator->memory)
                            .value;
    if (old)
        pfree(DatumGetPointer(old));
}

static bool shift_wide(int128 *digits, int32 places)
{
    for (; places > 0; places--)
        if (__builtin_mul_overflow(*digits, 10, digits))
            return false;
    return true;
}

/* Where the two do not fit together in 128 bits, the sum so far moves to the numeric. */
CSV_INLINE void add_any_decimal(const CsvAccumulator *accumulator, ExactSum *state, int128 digits,
                                int32 scale)
{
    int32 larger = Max(scale, state->rest.extra);
    int128 own = state->digits, other = digits;
    int64 buffer[CSV_NUMERIC_SIZE / 8];

    if (shift_wide(&own, larger - state->rest.extra) && shift_wide(&other, larger - scale) &&
        !__builtin_add_overflow(own, other, &own)) {
        state->digits = own;
        state->rest.extra = larger;
        return;
    }
    add_numeric(accumulator, state,
                csv_decimal_to_numeric(state->digits, state->rest.extra, (char *) buffer));
    state->digits = digits;
    state->rest.extra = scale;
}

static pg_noinline void add_rescaled(const CsvAccumulator *accumulator, ExactSum *state,
                                     CsvCell cell)
{
    add_any_decimal(accumulator, state, cell.value.integer, cell.extra);
}

CSV_INLINE void add_decimal(const CsvAccumulator *accumulator, ExactSum *state, CsvCell cell)
{
    uint32 gap = state->rest.extra - cell.extra;
    int128 sum;

    state->count++;
    if (CSV_UNLIKELY(cell.extra == CSV_WIDE))
        add_numeric(accumulator, state, cell.value.datum);
    else if (CSV_LIKELY(
                 gap <= CSV_DECIMAL_DIGITS &&
                 !__builtin_add_overflow(
                     state->digits, (int128) cell.value.integer * csv_powers_of_ten[gap], &sum)))
        state->digits = sum;
    else
        add_rescaled(accumulator, state, cell);
}

CSV_INLINE void add_float(FloatSum *state, double value, double count, bool single)
{
    double sum = state->count > 0 ? state->sum + value : value;

    sum = single ? (float4) sum : sum;
    if (CSV_UNLIKELY(isinf(sum)) && !isinf(state->sum) && !isinf(value))
        float_overflow_error();
    state->sum = sum;
    state->count += count;
}

/* Youngs and Cramer's update, in the same steps as PostgreSQL, so that it rounds and overflows
 * alike. */
CSV_INLINE void add_moment(FloatSum *state, double value)
{
    FloatSum next = {state->count + 1, state->sum + value, state->deviations};
    double distance = value * next.count - next.sum;

    if (state->count > 0)
        next.deviations += distance * distance / (next.count * state->count);
    if (CSV_UNLIKELY(isinf(next.sum) || isinf(next.deviations) || isnan(value))) {
        if (isfinite(value) && !isinf(state->sum))
            float_overflow_error();
        next.deviations = get_float8_nan();
    }
    *state = next;
}

static void merge_moments(FloatSum *state, const FloatSum *other)
{
    double count = state->count + other->count;
    double distance, deviations;

    if (state->count == 0 || other->count == 0) {
        *state = state->count == 0 ? *other : *state;
        return;
    }
    distance = state->sum / state->count - other->sum / other->count;
    deviations = state->deviations + other->deviations +
                 state->count * other->count * distance * distance / count;
    if (isinf(deviations) && !isinf(state->deviations) && !isinf(other->deviations))
        float_overflow_error();
    *state = (FloatSum){count, float8_pl(state->sum, other->sum), deviations};
}

static void replace_extreme(const CsvAccumulator *accumulator, Extreme *state, CsvCell cell)
{
    const CsvType *type = &accumulator->ordering.type;

    if (state->seen && csv_cell_is_reference(type, state->cell))
        pfree((char *) state->cell.value.text);
    *state = (Extreme){csv_cell_copy(type, cell, accumulator->memory), true};
}

/* Of equal values that print differently, PostgreSQL keeps the later, but for char(n). */
CSV_INLINE void add_extreme(CsvKind kind, const CsvAccumulator *accumulator, Extreme *state,
                            CsvCell cell)
{
    const CsvOrdering *ordering = &accumulator->ordering;
    int lead = 1;

    if (CSV_LIKELY(state->seen))
        lead = csv_order_as(kind, ordering, cell, state->cell) *
               (accumulator->kind == CSV_STATE_GREATEST ? 1 : -1);
    if (kind == CSV_KIND_INTEGER || (kind == CSV_KIND_TEXT && ordering->type.oid == BPCHAROID))
        lead--;
    if (lead < 0 || (kind == CSV_KIND_TEXT && state->seen && cell.extra == state->cell.extra &&
                     memcmp(cell.value.text, state->cell.value.text, cell.extra) == 0))
        return;
    if (kind <= CSV_KIND_FLOAT)
        *state = (Extreme){cell, true};
    else
        replace_extreme(accumulator, state, cell);
}

CSV_INLINE void add_extremes(CsvKind kind, const CsvAccumulator *accumulator, CsvVector vector,
                             CsvRows rows, char *const *groups)
{
    CSV_EACH_ROW (row, rows)
        add_extreme(kind, accumulator, (Extreme *) (groups[row] + accumulator->offset),
                    csv_vector_cell(&vector, row));
}

void csv_accumulator_add(const CsvAccumulator *accumulator, const CsvVector *vector, CsvRows rows,
                         char *const *groups)
{
    const size_t offset = accumulator->offset;
    const CsvType type = accumulator->ordering.type;
    CsvVector arg;

    if (accumulator->kind == CSV_STATE_COUNT) {
        CSV_EACH_ROW (row, rows)
            (*(int64 *) (groups[row] + offset))++;
        return;
    }
    arg = *vector;
    if (accumulator->kind == CSV_STATE_EXACT_SUM && type.kind == CSV_KIND_INTEGER) {
        CSV_EACH_ROW (row, rows) {
            ExactSum *state = (ExactSum *) (groups[row] + offset);

            state->digits += arg.values[row].integer;
            state->count++;
        }
    } else if (accumulator->kind == CSV_STATE_EXACT_SUM) {
        CSV_EACH_ROW (row, rows)
            add_decimal(accumulator, (ExactSum *) (groups[row] + offset),
                        csv_vector_cell(&arg, row));
    } else if (accumulator->kind == CSV_STATE_FLOAT_SUM) {
        CSV_EACH_ROW (row, rows)
            add_float((FloatSum *) (groups[row] + offset), arg.values[row].real, 1,
                      type.oid == FLOAT4OID);
    } else if (accumulator->kind == CSV_STATE_MOMENTS) {
        CSV_EACH_ROW (row, rows)
            add_moment((FloatSum *) (groups[row] + offset), arg.values[row].real);
    } else {
        CSV_FOR_KIND(type.kind, add_extremes, accumulator, arg, rows, groups);
    }
}

void csv_accumulator_merge(const CsvAccumulator *accumulator, char *group, const char *other)
{
    void *state = group + accumulator->offset;
    const ExactSum *exact = (const ExactSum *) (other + accumulator->offset);
    const FloatSum *floats = (const FloatSum *) exact;
    const Extreme *extreme = (const Extreme *) exact;

    switch (accumulator->kind) {
    case CSV_STATE_COUNT:
        *(int64 *) state += *(const int64 *) exact;
        break;
    case CSV_STATE_EXACT_SUM:
        if (((ExactSum *) state)->count == 0)
            ((ExactSum *) state)->rest.extra = exact->rest.extra;
        ((ExactSum *) state)->count += exact->count;
        add_any_decimal(accumulator, state, exact->digits, exact->rest.extra);
        if (exact->rest.value.datum)
            add_numeric(accumulator, state, exact->rest.value.datum);
        break;
    case CSV_STATE_FLOAT_SUM:
        if (floats->count > 0)
            add_float(state, floats->sum, floats->count,
                      accumulator->ordering.type.oid == FLOAT4OID);
        break;
    case CSV_STATE_MOMENTS:
        merge_moments(state, floats);
        break;
    default:
        if (extreme->seen)
            add_extreme(accumulator->ordering.type.kind, accumulator, state, extreme->cell);
    }
}

CsvCell *csv_accumulator_reference(const CsvAccumulator *accumulator, char *group)
{
    ExactSum *exact = (ExactSum *) (group + accumulator->offset);
    Extreme *extreme = (Extreme *) exact;

    if (accumulator->kind == CSV_STATE_EXACT_SUM)
        return exact->rest.value.datum ? &exact->rest : NULL;
    return accumulator->kind >= CSV_STATE_LEAST && extreme->seen &&
                   csv_cell_is_reference(&accumulator->ordering.type, extreme->cell)
               ? &extreme->cell
               : NULL;
}

CsvFinisher csv_finisher(const Aggref *aggregate, const CsvAccumulator *accumulator)
{
    bool is_sum = strcmp(get_func_name(aggregate->aggfnoid), "sum") == 0;

    return (CsvFinisher){accumulator, aggregate->aggtype,
                         is_sum ? InvalidOid : read_catalog(aggregate->aggfnoid).aggfinalfn};
}

static Datum finish_exact(const CsvFinisher *finisher, const ExactSum *state, CsvArena *arena)
{
    Datum sum;

    if (finisher->result_type == INT8OID)
        return Int64GetDatum((int64) state->digits);
    sum = csv_decimal_to_numeric(state->digits, state->rest.extra,
                                 csv_arena_take(arena, CSV_NUMERIC_SIZE));
    if (state->rest.value.datum)
        sum = DirectFunctionCall2(numeric_add, sum, state->rest.value.datum);
    if (!OidIsValid(finisher->final_function))
        return sum;
    return DirectFunctionCall2(numeric_div, sum, NumericGetDatum(int64_to_numeric(state->count)));
}

static NullableDatum finish_moments(const CsvFinisher *finisher, const FloatSum *state)
{
    Datum moments[] = {Float8GetDatum(state->count), Float8GetDatum(state->sum),
                       Float8GetDatum(state->deviations)};
    LOCAL_FCINFO(call, 1);
    FmgrInfo function;
    Datum value;

    fmgr_info(finisher->final_function, &function);
    InitFunctionCallInfoData(*call, &function, 1, InvalidOid, NULL, NULL);
    call->args[0] = (NullableDatum){PointerGetDatum(construct_array(
        moments, lengthof(moments), FLOAT8OID, sizeof(double), true, TYPALIGN_DOUBLE))};
    value = FunctionCallInvoke(call);
    return (NullableDatum){value, call->isnull};
}

NullableDatum csv_finisher_value(const CsvFinisher *finisher, char *group, CsvArena *arena)
{
    const NullableDatum null = {0, true};
    const CsvType *type = &finisher->accumulator->ordering.type;
    const ExactSum *exact = (const ExactSum *) (group + finisher->accumulator->offset);
    const FloatSum *floats = (const FloatSum *) exact;
    const Extreme *extreme = (const Extreme *) exact;

    switch (finisher->accumulator->kind) {
    case CSV_STATE_COUNT:
        return (NullableDatum){Int64GetDatum(*(const int64 *) exact)};
    case CSV_STATE_EXACT_SUM:
        return exact->count > 0 ? (NullableDatum){finish_exact(finisher, exact, arena)} : null;
    case CSV_STATE_FLOAT_SUM:
        return floats->count > 0 ? (NullableDatum){csv_cell_to_datum(
                                       type, (CsvCell){{.real = floats->sum}}, arena)}
                                 : null;
    case CSV_STATE_MOMENTS:
        return finish_moments(finisher, floats);
    default:
        return extreme->seen ? (NullableDatum){csv_cell_to_datum(type, extreme->cell, arena)}
                             : null;
    }
}
