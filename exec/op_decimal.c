/* Exact arithmetic on numerics, with the digits and the scale that PostgreSQL would give. */
#include "postgres.h"

#include "exec/decimal.h"
#include "exec/op_numbers.h"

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

CSV_OPERATION(divide_decimals)
{
    return csv_divide_decimals(a, b, out, call->arena);
}

/* It serves the casts to integers and to numeric(p, s) as well. */
CSV_OPERATION(round_decimal)
{
    CsvPrecision limit =
        csv_precision_of(call->variant & TO_TYPMOD ? (int32) Max(b.value.integer, 0) : 0);
    int64 scale = call->variant & TO_SCALE    ? b.value.integer
                  : call->variant & TO_TYPMOD ? limit.scale
                                              : 0;
    CsvLongDecimal decimal = {a.value.integer, a.extra};
    int128 unit = 1;

    if (scale < 0 || scale > CSV_MAX_SCALE ||
        (a.extra == CSV_WIDE && !csv_long_decimal_from_numeric(a.value.datum, &decimal)) ||
        !csv_long_decimal_shift(&unit, decimal.scale - (int32) scale) ||
        !csv_long_decimal_shift(&decimal.digits, (int32) scale - decimal.scale))
        return false;
    decimal.digits = csv_divide_rounding(decimal.digits, unit, call->variant & ROUNDING);
    *out = (CsvCell){{.integer = (int64) decimal.digits}, (int32) scale};
    return csv_decimal_fits(decimal.digits) && fits(call, out) &&
           (!(call->variant & TO_TYPMOD) || limit.digits > CSV_DECIMAL_DIGITS ||
            (limit.digits > 0 && llabs(out->value.integer) < csv_powers_of_ten[limit.digits]));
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
