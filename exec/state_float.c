/* The states of aggregates of floats. They take PostgreSQL's steps, so as to round as it does. */
#include "postgres.h"

#include "utils/array.h"
#include "utils/float.h"
#include "utils/fmgrprotos.h"

#include "exec/accumulator.h"

typedef struct FloatSum {
    double count;
    double sum;
    double deviations; /* only among the moments */
} FloatSum;

/* In the order of PostgreSQL's own array. */
typedef struct Regression {
    double count;
    double x, xx;
    double y, yy;
    double xy;
} Regression;

CSV_INLINE void add_float(FloatSum *state, double value, double count, bool single)
{
    double sum = state->count > 0 ? state->sum + value : value;

    sum = single ? (float4) sum : sum;
    if (CSV_UNLIKELY(isinf(sum)) && !isinf(state->sum) && !isinf(value))
        float_overflow_error();
    state->sum = sum;
    state->count += count;
}

static void add_floats(const CsvAccumulator *accumulator, const CsvVector *arguments, CsvRows rows,
                       char *const *groups)
{
    const size_t offset = accumulator->offset;
    const CsvVector floats = *arguments;

    CSV_EACH_ROW (row, rows)
        add_float((FloatSum *) (groups[row] + offset), floats.values[row].real, 1,
                  floats.type.oid == FLOAT4OID);
}

static void merge_floats(const CsvAccumulator *accumulator, void *state, const void *other)
{
    const FloatSum *floats = other;

    if (floats->count > 0)
        add_float(state, floats->sum, floats->count, accumulator->ordering.type.oid == FLOAT4OID);
}

static NullableDatum finish_sum(CsvFinisher *finisher, const void *state, CsvArena *arena)
{
    const FloatSum *floats = state;
    CsvCell sum = {{.real = floats->sum}};

    return (NullableDatum){csv_cell_to_datum(&finisher->accumulator->ordering.type, sum, arena),
                           floats->count == 0};
}

const CsvStateKind csv_state_float_sum = {offsetof(FloatSum, deviations), add_floats, merge_floats,
                                          finish_sum};

/* Youngs and Cramer's update. */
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

static void add_moments(const CsvAccumulator *accumulator, const CsvVector *arguments, CsvRows rows,
                        char *const *groups)
{
    const size_t offset = accumulator->offset;
    const CsvValue *values = arguments->values;

    CSV_EACH_ROW (row, rows)
        add_moment((FloatSum *) (groups[row] + offset), values[row].real);
}

static void merge_moments(const CsvAccumulator *accumulator, void *own, const void *others)
{
    FloatSum *state = own;
    const FloatSum *other = others;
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

/* A state, which is all doubles, as the array that PostgreSQL's functions take. */
static Datum as_array(const CsvAccumulator *accumulator, const void *state)
{
    Datum elements[sizeof(Regression) / sizeof(double)];

    memcpy(elements, state, accumulator->kind->size);
    return PointerGetDatum(construct_array(elements,
                                           (int) (accumulator->kind->size / sizeof(double)),
                                           FLOAT8OID, sizeof(double), true, TYPALIGN_DOUBLE));
}

static NullableDatum call_final_function(CsvFinisher *finisher, const void *state, CsvArena *arena)
{
    LOCAL_FCINFO(call, 1);
    Datum value;

    InitFunctionCallInfoData(*call, &finisher->final_function, 1, InvalidOid, NULL, NULL);
    call->args[0] = (NullableDatum){as_array(finisher->accumulator, state)};
    value = FunctionCallInvoke(call);
    return (NullableDatum){value, call->isnull};
}

const CsvStateKind csv_state_moments = {sizeof(FloatSum), add_moments, merge_moments,
                                        call_final_function};

static void take_array(Regression *state, Datum array)
{
    memcpy(state, ARR_DATA_PTR(DatumGetArrayTypeP(array)), sizeof *state);
}

CSV_INLINE void add_point(const CsvAccumulator *accumulator, Regression *state, double y, double x)
{
    Regression next = {state->count + 1, state->x + x, state->xx,
                       state->y + y,     state->yy,    state->xy};

    if (state->count > 0) {
        double across = x * next.count - next.x, up = y * next.count - next.y;
        double scale = 1.0 / (next.count * state->count);

        next.xx += across * across * scale;
        next.yy += up * up * scale;
        next.xy += across * up * scale;
    }
    if (CSV_LIKELY(isfinite(next.x + next.xx + next.y + next.yy + next.xy)))
        *state = next;
    else
        take_array(state, DirectFunctionCall3(float8_regr_accum, as_array(accumulator, state),
                                              Float8GetDatum(y), Float8GetDatum(x)));
}

static void add_points(const CsvAccumulator *accumulator, const CsvVector *arguments, CsvRows rows,
                       char *const *groups)
{
    CSV_EACH_ROW (row, rows)
        add_point(accumulator, (Regression *) (groups[row] + accumulator->offset),
                  arguments[0].values[row].real, arguments[1].values[row].real);
}

static void merge_regressions(const CsvAccumulator *accumulator, void *state, const void *other)
{
    take_array(state, DirectFunctionCall2(float8_regr_combine, as_array(accumulator, state),
                                          as_array(accumulator, other)));
}

const CsvStateKind csv_state_regression = {sizeof(Regression), add_points, merge_regressions,
                                           call_final_function};
