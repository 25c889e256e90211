/* Division of decimals, with the digits and the scale that PostgreSQL would give. */
#ifndef CSV_EXEC_QUOTIENT_H
#define CSV_EXEC_QUOTIENT_H

#include "port/pg_bitutils.h"

#include "exec/decimal.h"
#include "exec/vector.h"

/* The significant digits that a quotient has at least. */
#define CSV_QUOTIENT_DIGITS 16

typedef enum CsvRounding {
    CSV_ROUND_NEAREST,
    CSV_ROUND_INWARDS,
    CSV_ROUND_DOWN,
    CSV_ROUND_UP
} CsvRounding;

/* For a divisor above 0. Halves go away from zero. */
CSV_INLINE int128 csv_divide_rounding(int128 dividend, int128 divisor, CsvRounding rounding)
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

CSV_INLINE CsvCell csv_decimal_cell(int128 digits, int32 scale, CsvArena *arena)
{
    if (csv_decimal_fits(digits))
        return (CsvCell){{.integer = (int64) digits}, scale};
    return (CsvCell){
        {.datum = csv_decimal_to_numeric(digits, scale, csv_arena_take(arena, CSV_NUMERIC_SIZE))},
        CSV_WIDE};
}

/* A number's first base-10000 digit, and that digit's place. */
typedef struct CsvLead {
    int64 digit;
    int32 weight;
} CsvLead;

CSV_INLINE CsvLead csv_lead_of(CsvCell number)
{
    int64 magnitude = llabs(number.value.integer);
    int32 power, dropped;

    if (magnitude == 0)
        return (CsvLead){0, 0};
    /* log10(2) is a little over 1233 / 4096. */
    power = (pg_leftmost_one_pos64(magnitude) + 1) * 1233 >> 12;
    power -= magnitude < csv_powers_of_ten[power];
    dropped = power - ((power - number.extra) & 3);
    return (CsvLead){dropped > 0 ? magnitude / csv_powers_of_ten[dropped]
                                 : magnitude * csv_powers_of_ten[-dropped],
                     (power - number.extra) >> 2};
}

/* As numeric_div, or false. */
CSV_INLINE bool csv_divide_decimals(CsvCell a, CsvCell b, CsvCell *out, CsvArena *arena)
{
    int128 dividend = b.value.integer < 0 ? -(int128) a.value.integer : a.value.integer;
    CsvLead left, right;
    int32 scale;

    if ((a.extra | b.extra) < 0 || b.value.integer == 0)
        return false;
    /* The scale comes from a guess at the quotient's place, which errs on the low side. */
    left = csv_lead_of(a);
    right = csv_lead_of(b);
    scale = CSV_QUOTIENT_DIGITS - 4 * (left.weight - right.weight - (left.digit <= right.digit));
    scale = Max(scale, Max(a.extra, b.extra));
    if (scale > CSV_MAX_SCALE || !csv_long_decimal_shift(&dividend, scale - a.extra + b.extra))
        return false;
    *out = csv_decimal_cell(
        csv_divide_rounding(dividend, llabs(b.value.integer), CSV_ROUND_NEAREST), scale, arena);
    return true;
}

#endif
