/* The states of sums, averages and variances of integers and decimals, which lose no digit. */
#include "postgres.h"

#include "utils/fmgrprotos.h"
#include "utils/numeric.h"

#include "exec/accumulator.h"
#include "exec/quotient.h"

/* int128 is 8-byte aligned in PostgreSQL. */
typedef struct ExactSum {
    int128 digits;
    int64 count;
    /* `extra` is the scale of the digits; the value, unless 0, a numeric of what did not fit. */
    CsvCell rest;
} ExactSum;

static void add_numeric(const CsvAccumulator *accumulator, ExactSum *state, Datum numeric)
{
    Datum old = state->rest.value.datum;
    Datum sum = old ? DirectFunctionCall2(numeric_add, old, numeric) : numeric;

    state->rest.value = csv_cell_copy(&accumulator->pointed_at, (CsvCell){{.datum = sum}, CSV_WIDE},
                                      accumulator->memory)
                            .value;
    if (old)
        pfree(DatumGetPointer(old));
}

/* Where the two do not fit together in 128 bits, the sum so far moves to the numeric. */
CSV_INLINE void add_any_decimal(const CsvAccumulator *accumulator, ExactSum *state, int128 digits,
                                int32 scale)
{
    int32 larger = Max(scale, state->rest.extra);
    int128 own = state->digits, other = digits;
    int64 buffer[CSV_NUMERIC_SIZE / 8];

    if (CSV_LIKELY(scale == state->rest.extra && !__builtin_add_overflow(own, other, &own))) {
        state->digits = own;
        return;
    }
    own = state->digits;

    if (csv_long_decimal_shift(&own, larger - state->rest.extra) &&
        csv_long_decimal_shift(&other, larger - scale) &&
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

static pg_noinline void add_unusual(const CsvAccumulator *accumulator, ExactSum *state,
                                    CsvCell cell)
{
    CsvLongDecimal decimal = {cell.value.integer, cell.extra};

    if (cell.extra != CSV_WIDE || csv_long_decimal_from_numeric(cell.value.datum, &decimal))
        add_any_decimal(accumulator, state, decimal.digits, decimal.scale);
    else
        add_numeric(accumulator, state, cell.value.datum);
}

CSV_INLINE void add_decimal(const CsvAccumulator *accumulator, ExactSum *state, CsvCell cell)
{
    uint32 gap;
    int128 sum;

    if (state->count++ == 0)
        state->rest.extra = Max(cell.extra, 0);
    gap = state->rest.extra - cell.extra;
    if (CSV_LIKELY(cell.extra != CSV_WIDE && gap <= CSV_DECIMAL_DIGITS &&
                   !__builtin_add_overflow(
                       state->digits, (int128) cell.value.integer * csv_powers_of_ten[gap], &sum)))
        state->digits = sum;
    else
        add_unusual(accumulator, state, cell);
}

static void add_values(const CsvAccumulator *accumulator, const CsvVector *arguments, CsvRows rows,
                       char *const *groups)
{
    const size_t offset = accumulator->offset;
    const CsvVector values = *arguments;

    if (values.type.kind == CSV_KIND_DECIMAL) {
        CSV_EACH_ROW (row, rows)
            add_decimal(accumulator, (ExactSum *) (groups[row] + offset),
                        csv_vector_cell(&values, row));
        return;
    }
    CSV_EACH_ROW (row, rows) {
        ExactSum *state = (ExactSum *) (groups[row] + offset);

        state->digits += values.values[row].integer;
        state->count++;
    }
}

static bool remove_values(void *own, const CsvVector *arguments, CsvRows rows)
{
    ExactSum *state = own;

    CSV_EACH_ROW (row, rows) {
        if (arguments->type.kind == CSV_KIND_DECIMAL && arguments->extras[row] != state->rest.extra)
            return false;
        state->digits -= arguments->values[row].integer;
    }
    state->count -= rows.count;
    return true;
}

static void merge_sums(const CsvAccumulator *accumulator, void *own, const void *others)
{
    ExactSum *state = own;
    const ExactSum *other = others;

    if (state->count == 0)
        state->rest.extra = other->rest.extra;
    state->count += other->count;
    add_any_decimal(accumulator, state, other->digits, other->rest.extra);
    if (other->rest.value.datum)
        add_numeric(accumulator, state, other->rest.value.datum);
}

static Datum total_of(const ExactSum *state, CsvArena *arena)
{
    Datum sum = csv_decimal_to_numeric(state->digits, state->rest.extra,
                                       csv_arena_take(arena, CSV_NUMERIC_SIZE));

    return state->rest.value.datum ? DirectFunctionCall2(numeric_add, sum, state->rest.value.datum)
                                   : sum;
}

static Datum numeric_of(int64 integer)
{
    return NumericGetDatum(int64_to_numeric(integer));
}

static Datum average_of(const ExactSum *state, CsvArena *arena)
{
    CsvCell sum = {{.integer = (int64) state->digits}, state->rest.extra}, average;

    if (!state->rest.value.datum && csv_decimal_fits(state->digits) &&
        csv_divide_decimals(sum, (CsvCell){{.integer = state->count}}, &average, arena))
        return csv_cell_as_numeric(average, (int64 *) csv_arena_take(arena, CSV_NUMERIC_SIZE));
    return DirectFunctionCall2(numeric_div, total_of(state, arena), numeric_of(state->count));
}

static NullableDatum finish_sum(CsvFinisher *finisher, const void *own, CsvArena *arena)
{
    const ExactSum *state = own;

    if (finisher->aggregate->aggtype == INT8OID || state->count == 0)
        return (NullableDatum){Int64GetDatum((int64) state->digits), state->count == 0};
    return (NullableDatum){(finisher->averages ? average_of : total_of)(state, arena)};
}

static CsvCell *rest_of(const CsvAccumulator *accumulator, void *state, int which)
{
    CsvCell *rest = &((ExactSum *) state)[which].rest;

    return rest->value.datum ? rest : NULL;
}

const CsvStateKind csv_state_exact_sum = {
    sizeof(ExactSum), add_values, merge_sums, finish_sum,
    rest_of,          1,          NUMERICOID, .remove = remove_values};

/* The state of a variance is two sums: of the values, and of their squares. */
static void add_squares(const CsvAccumulator *accumulator, const CsvVector *arguments, CsvRows rows,
                        char *const *groups)
{
    add_values(accumulator, arguments, rows, groups);
    CSV_EACH_ROW (row, rows) {
        ExactSum *state = (ExactSum *) (groups[row] + accumulator->offset) + 1;
        CsvCell cell = csv_vector_cell(arguments, row);
        int64 buffer[CSV_NUMERIC_SIZE / 8];
        Datum numeric;

        cell.extra = arguments->type.kind == CSV_KIND_DECIMAL ? cell.extra : 0;
        state->count++;
        if (CSV_LIKELY(cell.extra != CSV_WIDE && 2 * cell.extra <= CSV_MAX_SCALE)) {
            add_any_decimal(accumulator, state, (int128) cell.value.integer * cell.value.integer,
                            2 * cell.extra);
            continue;
        }
        numeric = csv_cell_as_numeric(cell, buffer);
        add_numeric(accumulator, state, DirectFunctionCall2(numeric_mul, numeric, numeric));
    }
}

static void merge_squares(const CsvAccumulator *accumulator, void *state, const void *other)
{
    merge_sums(accumulator, state, other);
    merge_sums(accumulator, (ExactSum *) state + 1, (const ExactSum *) other + 1);
}

/*
 * A deviation has its variance's scale, while sqrt() picks a finer one. Rounding twice lifts a root
 * that lies just under a halfway point, which squaring that point shows.
 */
static Datum root_of(Datum variance)
{
    Datum scale = DirectFunctionCall1(numeric_scale, variance);
    Datum root =
        DirectFunctionCall2(numeric_round, DirectFunctionCall1(numeric_sqrt, variance), scale);
    Datum half = DirectFunctionCall3(numeric_in,
                                     CStringGetDatum(psprintf("5e-%d", DatumGetInt32(scale) + 1)),
                                     ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1));
    Datum halfway = DirectFunctionCall2(numeric_sub, root, half);
    Datum square =
        DirectFunctionCall2(numeric_mul, halfway, DirectFunctionCall1(numeric_abs, halfway));

    if (DatumGetBool(DirectFunctionCall2(numeric_le, square, variance)))
        return root;
    return DirectFunctionCall2(numeric_round, DirectFunctionCall2(numeric_sub, halfway, half),
                               scale);
}

static NullableDatum finish_variance(CsvFinisher *finisher, const void *own, CsvArena *arena)
{
    const ExactSum *state = own;
    int64 freedom = state->count - !finisher->of_population;
    Datum sum = total_of(state, arena), count = numeric_of(state->count), spread;

    if (freedom <= 0)
        return (NullableDatum){0, true};
    spread = DirectFunctionCall2(
        numeric_sub, DirectFunctionCall2(numeric_mul, count, total_of(state + 1, arena)),
        DirectFunctionCall2(numeric_mul, sum, sum));
    if (numeric_is_nan(DatumGetNumeric(spread)))
        return (NullableDatum){spread};
    if (DatumGetBool(DirectFunctionCall2(numeric_le, spread, numeric_of(0))))
        return (NullableDatum){numeric_of(0)};
    spread = DirectFunctionCall2(numeric_div, spread,
                                 DirectFunctionCall2(numeric_mul, count, numeric_of(freedom)));
    return (NullableDatum){finisher->takes_root ? root_of(spread) : spread};
}

const CsvStateKind csv_state_exact_squares = {
    2 * sizeof(ExactSum), add_squares, merge_squares, finish_variance, rest_of, 2, NUMERICOID};
