/* Whatever would overflow, underflow or divide by zero is declined, for PostgreSQL to raise. */
#include "postgres.h"

#include <math.h>

#include "exec/decimal.h"
#include "exec/operation.h"

CSV_INLINE bool fits(const CsvCall *call, const CsvCell *out)
{
    uint64 most = csv_integer_max(call->result_type);

    return (uint64) out->value.integer + most <= 2 * most;
}

CSV_OPERATION(add_integers)
{
    return !__builtin_add_overflow(a.value.integer, b.value.integer, &out->value.integer) &&
           fits(call, out);
}

CSV_OPERATION(subtract_integers)
{
    return !__builtin_sub_overflow(a.value.integer, b.value.integer, &out->value.integer) &&
           fits(call, out);
}

CSV_OPERATION(multiply_integers)
{
    return !__builtin_mul_overflow(a.value.integer, b.value.integer, &out->value.integer) &&
           fits(call, out);
}

CSV_OPERATION(divide_integers)
{
    if (b.value.integer == 0 || b.value.integer == -1)
        return false;
    out->value.integer = a.value.integer / b.value.integer;
    return true;
}

CSV_OPERATION(take_remainder)
{
    if (b.value.integer == 0 || b.value.integer == -1)
        return false;
    out->value.integer = a.value.integer % b.value.integer;
    return true;
}

CSV_OPERATION(resize_integer)
{
    out->value = a.value;
    return fits(call, out);
}

/* For integers and decimals; a variant of 1 leaves positive ones alone. */
CSV_OPERATION(negate_exact)
{
    *out = (CsvCell){
        {.integer = call->variant && a.value.integer > 0 ? a.value.integer : -a.value.integer},
        call->result_type == NUMERICOID ? a.extra : 0};
    return out->extra != CSV_WIDE && fits(call, out);
}

CSV_OPERATION(negate_float)
{
    out->value.real = call->variant ? fabs(a.value.real) : -a.value.real;
    return true;
}

/* One of these operations on floats, done in doubles and rounded again, is still exact. */
CSV_INLINE bool float_result(const CsvCall *call, double value, bool may_be_zero, CsvCell *out)
{
    out->value.real = call->result_type == FLOAT4OID ? (float4) value : value;
    return isfinite(out->value.real) & (may_be_zero | (out->value.real != 0));
}

CSV_OPERATION(add_floats)
{
    return float_result(call, a.value.real + b.value.real, true, out);
}

CSV_OPERATION(subtract_floats)
{
    return float_result(call, a.value.real - b.value.real, true, out);
}

CSV_OPERATION(multiply_floats)
{
    return float_result(call, a.value.real * b.value.real,
                        (a.value.real == 0) | (b.value.real == 0), out);
}

CSV_OPERATION(divide_floats)
{
    return float_result(call, a.value.real / b.value.real, a.value.real == 0, out);
}

/* A variant of 1 rounds up. */
CSV_OPERATION(floor_float)
{
    out->value.real = call->variant ? ceil(a.value.real) : floor(a.value.real);
    return true;
}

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

/* A variant of 1 has the scale as its second argument. */
CSV_OPERATION(round_decimal)
{
    CsvDecimal decimal = {a.value.integer, a.extra};
    int64 scale = call->variant ? b.value.integer : 0;

    if (a.extra == CSV_WIDE || scale < 0 || scale > CSV_MAX_SCALE ||
        !csv_decimal_rescale(&decimal, (int32) scale))
        return false;
    *out = (CsvCell){{.integer = decimal.digits}, decimal.scale};
    return true;
}

CSV_OPERATION(integer_to_float)
{
    out->value.real = (double) a.value.integer;
    return true;
}

CSV_OPERATION(copy_value)
{
    out->value = a.value;
    return true;
}

/* Both numbers are exact as doubles, so their quotient is correctly rounded. */
CSV_OPERATION(decimal_to_float)
{
    if (a.extra == CSV_WIDE || a.extra > CSV_DECIMAL_DIGITS || llabs(a.value.integer) >> 53)
        return false;
    out->value.real = (double) a.value.integer / (double) csv_powers_of_ten[a.extra];
    return true;
}

/* Families of argument types. */
enum {
    INTEGERS = 1,
    FLOATS,
    DECIMALS
};

static int family_of(Oid type)
{
    if (type == FLOAT4OID || type == FLOAT8OID)
        return FLOATS;
    return type == NUMERICOID          ? DECIMALS
           : csv_type_is_integer(type) ? INTEGERS
           : OidIsValid(type)          ? -1
                                       : 0;
}

static const struct {
    const char *name;
    int left, right;
    CsvOperation operation;
    int variant;
    bool total; /* it cannot fail */
} operations[] = {
    {"+", INTEGERS, INTEGERS, add_integers},
    {"-", INTEGERS, INTEGERS, subtract_integers},
    {"*", INTEGERS, INTEGERS, multiply_integers},
    {"/", INTEGERS, INTEGERS, divide_integers},
    {"%", INTEGERS, INTEGERS, take_remainder},
    {"mod", INTEGERS, INTEGERS, take_remainder},
    {"-", INTEGERS, 0, negate_exact},
    {"abs", INTEGERS, 0, negate_exact, 1},
    {"int2", INTEGERS, 0, resize_integer},
    {"int4", INTEGERS, 0, resize_integer},
    {"int8", INTEGERS, 0, copy_value, 0, true},
    {"numeric", INTEGERS, 0, resize_integer, 0, true},
    {"float8", INTEGERS, 0, integer_to_float, 0, true},
    {"+", FLOATS, FLOATS, add_floats},
    {"-", FLOATS, FLOATS, subtract_floats},
    {"*", FLOATS, FLOATS, multiply_floats},
    {"/", FLOATS, FLOATS, divide_floats},
    {"-", FLOATS, 0, negate_float, 0, true},
    {"abs", FLOATS, 0, negate_float, 1, true},
    {"floor", FLOATS, 0, floor_float, 0, true},
    {"ceil", FLOATS, 0, floor_float, 1, true},
    {"float8", FLOATS, 0, copy_value, 0, true},
    {"+", DECIMALS, DECIMALS, add_decimals},
    {"-", DECIMALS, DECIMALS, subtract_decimals},
    {"*", DECIMALS, DECIMALS, multiply_decimals},
    {"-", DECIMALS, 0, negate_exact, 0, true},
    {"abs", DECIMALS, 0, negate_exact, 1, true},
    {"round", DECIMALS, 0, round_decimal},
    {"round", DECIMALS, INTEGERS, round_decimal, 1},
    {"float8", DECIMALS, 0, decimal_to_float},
};

void csv_arithmetic_choose(CsvExpr *node, const char *name)
{
    int left = family_of(csv_argument_type(node, 0)), right = family_of(csv_argument_type(node, 1));

    for (size_t i = 0; i < lengthof(operations) && node->arg_count <= 2; i++) {
        if (operations[i].left == left && operations[i].right == right &&
            strcmp(operations[i].name, name) == 0) {
            node->operation = operations[i].operation;
            node->variant = operations[i].variant;
            node->infallible |= operations[i].total;
        }
    }
}
