/* Whatever would overflow, underflow or divide by zero is declined, for PostgreSQL to raise. */
#include "postgres.h"

#include <math.h>

#include "exec/op_numbers.h"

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

/* Its variant is a CsvRounding. Halves go to the even neighbour. */
CSV_OPERATION(round_float)
{
    static double (*const roundings[])(double) = {rint, trunc, floor, ceil};

    out->value.real = roundings[call->variant](a.value.real);
    return true;
}

CSV_OPERATION(float_to_integer)
{
    if (!(fabs(a.value.real) < 1e18))
        return false;
    out->value.integer = llrint(a.value.real);
    return fits(call, out);
}

CSV_OPERATION(take_root)
{
    return float_result(call, sqrt(a.value.real), true, out);
}

CSV_OPERATION(take_logarithm)
{
    return float_result(call, call->variant ? log10(a.value.real) : log(a.value.real), true, out);
}

CSV_OPERATION(exponentiate)
{
    return float_result(call, exp(a.value.real), false, out) && isnormal(out->value.real);
}

CSV_OPERATION(raise_to_power)
{
    return isnormal(a.value.real) && isfinite(b.value.real) &&
           float_result(call, pow(a.value.real, b.value.real), false, out) &&
           isnormal(out->value.real);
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

static const CsvNumberOperation operations[] = {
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
    {"round", FLOATS, 0, round_float, CSV_ROUND_NEAREST, true},
    {"trunc", FLOATS, 0, round_float, CSV_ROUND_INWARDS, true},
    {"floor", FLOATS, 0, round_float, CSV_ROUND_DOWN, true},
    {"ceil", FLOATS, 0, round_float, CSV_ROUND_UP, true},
    {"ceiling", FLOATS, 0, round_float, CSV_ROUND_UP, true},
    {"sqrt", FLOATS, 0, take_root},
    {"ln", FLOATS, 0, take_logarithm},
    {"log", FLOATS, 0, take_logarithm, 1},
    {"log10", FLOATS, 0, take_logarithm, 1},
    {"exp", FLOATS, 0, exponentiate},
    {"^", FLOATS, FLOATS, raise_to_power},
    {"pow", FLOATS, FLOATS, raise_to_power},
    {"power", FLOATS, FLOATS, raise_to_power},
    {"int2", FLOATS, 0, float_to_integer},
    {"int4", FLOATS, 0, float_to_integer},
    {"int8", FLOATS, 0, float_to_integer},
    {"float8", FLOATS, 0, copy_value, 0, true},
    {"-", DECIMALS, 0, negate_exact, 0, true},
    {"abs", DECIMALS, 0, negate_exact, 1, true},
    {NULL},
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

static void choose_among(const CsvNumberOperation *known, CsvExpr *node, const char *name)
{
    int left = family_of(csv_argument_type(node, 0)), right = family_of(csv_argument_type(node, 1));

    for (; known->name && node->arg_count <= 2; known++) {
        if (known->left == left && known->right == right && strcmp(known->name, name) == 0) {
            node->operation = known->operation;
            node->variant = known->variant;
            node->infallible |= known->total;
        }
    }
}

void csv_arithmetic_choose(CsvExpr *node, const char *name)
{
    choose_among(operations, node, name);
    choose_among(csv_decimal_operations, node, name);
}
