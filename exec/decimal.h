/* Exact decimals in 64 and 128 bits, to and from PostgreSQL's numeric. */
#ifndef CSV_EXEC_DECIMAL_H
#define CSV_EXEC_DECIMAL_H

#include "parser/number.h"

/* The largest scale that numeric's short header holds. */
#define CSV_MAX_SCALE 63

/* Room for the numeric of any 128-bit decimal. */
#define CSV_NUMERIC_SIZE 32

/* The limits of numeric(p, s). */
typedef struct CsvPrecision {
    int32 digits;
    int32 scale; /* large if it is negative */
} CsvPrecision;

/* Without limits, `digits` is below 0. */
CSV_INLINE CsvPrecision csv_precision_of(int32 typmod)
{
    return (CsvPrecision){(typmod - VARHDRSZ) >> 16, (typmod - VARHDRSZ) & 0xFFFF};
}

/* Builds the numeric in `out`. */
Datum csv_decimal_to_numeric(int128 digits, int32 scale, char *out);

/* False for NaN, the infinities and what does not fit. The numeric must be detoasted. */
bool csv_decimal_from_numeric(Datum numeric, CsvDecimal *decimal);

typedef struct CsvLongDecimal {
    int128 digits;
    int32 scale;
} CsvLongDecimal;

bool csv_long_decimal_from_numeric(Datum numeric, CsvLongDecimal *decimal);

/* Whether the digits and their negation fit in 64 bits. */
CSV_INLINE bool csv_decimal_fits(int128 digits)
{
    return digits >= -PG_INT64_MAX && digits <= PG_INT64_MAX;
}

/* Each of these two multiplies by a power of ten; false on overflow. */
CSV_INLINE bool csv_long_decimal_shift(int128 *digits, int32 places)
{
    for (; places > 0; places -= CSV_DECIMAL_DIGITS)
        if (__builtin_mul_overflow(*digits, csv_powers_of_ten[Min(places, CSV_DECIMAL_DIGITS)],
                                   digits))
            return false;
    return true;
}

CSV_INLINE bool csv_decimal_shift(int64 *digits, int32 places)
{
    return places <= CSV_DECIMAL_DIGITS &&
           !__builtin_mul_overflow(*digits, csv_powers_of_ten[places], digits);
}

/* Brings two decimals to the larger scale; false on overflow. */
CSV_INLINE bool csv_decimal_align(CsvDecimal *a, CsvDecimal *b)
{
    int32 gap = a->scale - b->scale;

    if (gap == 0)
        return true;
    a->scale = b->scale = Max(a->scale, b->scale);
    return gap < 0 ? csv_decimal_shift(&a->digits, -gap) : csv_decimal_shift(&b->digits, gap);
}

/* Gives the decimal another scale, rounding halves away from zero; false on overflow. */
CSV_INLINE bool csv_decimal_rescale(CsvDecimal *decimal, int32 scale)
{
    int32 dropped = decimal->scale - scale;
    int64 unit, rest;

    decimal->scale = scale;
    if (dropped <= 0)
        return csv_decimal_shift(&decimal->digits, -dropped);
    if (dropped > CSV_DECIMAL_DIGITS)
        return false;
    unit = csv_powers_of_ten[dropped];
    rest = decimal->digits % unit;
    decimal->digits = decimal->digits / unit + (2 * rest >= unit) - (2 * rest <= -unit);
    return true;
}

#endif
