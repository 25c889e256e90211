/* Exact arithmetic on numerics, with the digits and the scale that PostgreSQL would give. */
#include "postgres.h"

#include "port/pg_bitutils.h"

#include "exec/decimal.h"
#include "exec/op_numbers.h"

/* What a quotient has at least. */
#define SIGNIFICANT_DIGITS 16

/* Beside a CsvRounding in a variant: what the second argument is. */
enum {
    ROUNDING = 3,
    TO_SCALE = 4,
    TO_TYPMOD = 8
};

CSV_INLINE bool add_or_subtract(CsvCell a, CsvCell b, bool subtract, CsvCell *out)
{
    CsvDecimal left = {a.value.integer, a.extra}, right = {b.value.integer, b.extra};

    if ((a.extra | b.extra) < 0 || !csv_decimal_align(&left, &right))
        return false;
    out->extra = left.scale;
    return subtract ? !__builtin_sub_overflow(left.digits, right.digits, &out->value.integer)
                    : !__builtin_add_overflow(left.digits, right.digits, &out->value.integer);
}

CSV_OPERATION(add_decimals)
{
    return add_or_subtract(a, b, false, out) && fits(call, out);
}

CSV_OPERATION(subtract_decimals)
{
    return add_or_subtract(a, b, true, out) && fits(call, out);
}

CSV_OPERATION(multiply_decimals)
{
    out->extra = a.extra + b.extra;
    return (a.extra | b.extra) >= 0 && out->extra <= CSV_MAX_SCALE &&
           !__builtin_mul_overflow(a.value.integer, b.value.integer, &out->value.integer) &&
           fits(call, out);
}

/* For a divisor above 0. Halves go away from zero. */
CSV_INLINE int128 divide(int128 dividend, int128 divisor, CsvRounding rounding)
{
    int128 whole = csv_decimal_fits(dividend) && csv_decimal_fits(divisor)
                       ? (int64) dividend / (int64) divisor
                       : dividend / divisor;
    int128 rest = dividend - whole * divisor;

    if (rounding == CSV_ROUND_NEAREST)
        return whole + (rest > 0 && rest >= divisor - rest) - (rest < 0 && -rest >= divisor + rest);
    return whole + (rounding == CSV_ROUND_UP && rest > 0) -
           (rounding == CSV_ROUND_DOWN && rest < 0);
}

CSV_INLINE CsvCell cell_of(int128 digits, int32 scale, CsvArena *arena)
{
    if (csv_decimal_fits(digits))
        return (CsvCell){{.integer = (int64) digits}, scale};
    return (CsvCell){
        {.datum = csv_decimal_to_numeric(digits, scale, csv_arena_take(arena, CSV_NUMERIC_SIZE))},
        CSV_WIDE};
}

/* A number's first base-10000 digit, and that digit's place. */
typedef struct Lead {
    int64 digit;
    int32 weight;
} Lead;

CSV_INLINE Lead lead_of(CsvCell number)
{
    int64 magnitude = llabs(number.value.integer);
    int32 power, dropped;

    if (magnitude == 0)
        return (Lead){0, 0};
    /* log10(2) is a little over 1233 / 4096. */
    power = (pg_leftmost_one_pos64(magnitude) + 1) * 1233 >> 12;
    power -= magnitude < csv_powers_of_ten[power];
    dropped = power - ((power - number.extra) & 3);
    return (Lead){dropped > 0 ? magnitude / csv_powers_of_ten[dropped]
                              : magnitude * csv_powers_of_ten[-dropped],
                  (power - number.extra) >> 2};
}

CSV_OPERATION(divide_decimals)
{
    int128 dividend = b.value.integer < 0 ? -(int128) a.value.integer : a.value.integer;
    Lead left, right;
    int32 scale;

    if ((a.extra | b.extra) < 0 || b.value.integer == 0)
        return false;
    /* The scale comes from a guess at the quotient's place, which errs on the low side. */
    left = lead_of(a);
    right = lead_of(b);
    scale = SIGNIFICANT_DIGITS - 4 * (left.weight - right.weight - (left.digit <= right.digit));
    scale = Max(scale, Max(a.extra, b.extra));
    if (scale > CSV_MAX_SCALE || !csv_long_decimal_shift(&dividend, scale - a.extra + b.extra))
        return false;
    *out = cell_of(divide(dividend, llabs(b.value.integer), CSV_ROUND_NEAREST), scale, call->arena);
    return true;
}

/* It serves the casts to integers and to numeric(p, s) as well. */
CSV_OPERATION(round_decimal)
{
    int64 typmod = b.value.integer - VARHDRSZ;
    int64 scale = call->variant & TO_SCALE    ? b.value.integer
                  : call->variant & TO_TYPMOD ? typmod & 0xFFFF
                                              : 0;
    CsvLongDecimal decimal = {a.value.integer, a.extra};
    int128 unit = 1;

    if (scale < 0 || scale > CSV_MAX_SCALE ||
        (a.extra == CSV_WIDE && !csv_long_decimal_from_numeric(a.value.datum, &decimal)) ||
        !csv_long_decimal_shift(&unit, decimal.scale - (int32) scale) ||
        !csv_long_decimal_shift(&decimal.digits, (int32) scale - decimal.scale))
        return false;
    decimal.digits = divide(decimal.digits, unit, call->variant & ROUNDING);
    *out = (CsvCell){{.integer = (int64) decimal.digits}, (int32) scale};
    return csv_decimal_fits(decimal.digits) && fits(call, out) &&
           (!(call->variant & TO_TYPMOD) || typmod >> 16 > CSV_DECIMAL_DIGITS ||
            (typmod > 0 && llabs(out->value.integer) < csv_powers_of_ten[typmod >> 16]));
}

/* Both numbers are exact as doubles, so their quotient is correctly rounded. */
CSV_OPERATION(decimal_to_float)
{
    if (a.extra == CSV_WIDE || a.extra > CSV_DECIMAL_DIGITS || llabs(a.value.integer) >> 53)
        return false;
    out->value.real = (double) a.value.integer / (double) csv_powers_of_ten[a.extra];
    return true;
}

const CsvNumberOperation csv_decimal_operations[] = {
    {"+", DECIMALS, DECIMALS, add_decimals},
    {"-", DECIMALS, DECIMALS, subtract_decimals},
    {"*", DECIMALS, DECIMALS, multiply_decimals},
    {"/", DECIMALS, DECIMALS, divide_decimals},
    {"round", DECIMALS, 0, round_decimal},
    {"round", DECIMALS, INTEGERS, round_decimal, TO_SCALE},
    {"trunc", DECIMALS, INTEGERS, round_decimal, CSV_ROUND_INWARDS | TO_SCALE},
    {"floor", DECIMALS, 0, round_decimal, CSV_ROUND_DOWN},
    {"ceil", DECIMALS, 0, round_decimal, CSV_ROUND_UP},
    {"ceiling", DECIMALS, 0, round_decimal, CSV_ROUND_UP},
    {"numeric", DECIMALS, INTEGERS, round_decimal, TO_TYPMOD},
    {"int2", DECIMALS, 0, round_decimal},
    {"int4", DECIMALS, 0, round_decimal},
    {"int8", DECIMALS, 0, round_decimal},
    {"float8", DECIMALS, 0, decimal_to_float},
    {NULL},
};
