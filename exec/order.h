/* Orders two values as their type's own comparison does. */
#ifndef CSV_EXEC_ORDER_H
#define CSV_EXEC_ORDER_H

#include <math.h>

#include "catalog/pg_type.h"

#include "exec/decimal.h"
#include "exec/vector.h"

typedef struct CsvOrdering {
    CsvType type;
    Oid collation;
    bool by_bytes;
} CsvOrdering;

CsvOrdering csv_ordering(CsvType type, Oid collation);

/* Whether texts that are equal under the collation are the same bytes. */
bool csv_collation_is_bytewise(Oid collation);

/* Each of these gives -1, 0 or 1. */

CSV_INLINE int csv_order_integers(int64 a, int64 b)
{
    return (a > b) - (a < b);
}

/* NaN equals itself, and exceeds all else. */
CSV_INLINE int csv_order_floats(double a, double b)
{
    if (CSV_UNLIKELY(isunordered(a, b)))
        return !!isnan(a) - !!isnan(b);
    return (a > b) - (a < b);
}

/* A decimal's numeric, which may be built in `buffer`, of CSV_NUMERIC_SIZE bytes. */
static inline Datum csv_cell_as_numeric(CsvCell cell, int64 *buffer)
{
    return cell.extra == CSV_WIDE
               ? cell.value.datum
               : csv_decimal_to_numeric(cell.value.integer, cell.extra, (char *) buffer);
}

int csv_order_numerics(CsvCell a, CsvCell b);

CSV_INLINE int csv_order_decimals(CsvCell a, CsvCell b)
{
    CsvDecimal left = {a.value.integer, a.extra}, right = {b.value.integer, b.extra};

    if (CSV_LIKELY((a.extra | b.extra) >= 0 && csv_decimal_align(&left, &right)))
        return csv_order_integers(left.digits, right.digits);
    return csv_order_numerics(a, b);
}

int csv_order_texts(const CsvOrdering *ordering, CsvCell a, CsvCell b);

/* For any kind but CSV_KIND_DATUM. */
CSV_INLINE int csv_order_as(CsvKind kind, const CsvOrdering *ordering, CsvCell a, CsvCell b)
{
    if (kind == CSV_KIND_INTEGER)
        return csv_order_integers(a.value.integer, b.value.integer);
    if (kind == CSV_KIND_FLOAT)
        return csv_order_floats(a.value.real, b.value.real);
    return kind == CSV_KIND_DECIMAL ? csv_order_decimals(a, b) : csv_order_texts(ordering, a, b);
}

/* The part of a text that counts in comparisons: char(n) ignores trailing blanks. */
CSV_INLINE CsvSpan csv_significant_text(Oid type, CsvCell cell)
{
    CsvSpan text = {cell.value.text, cell.extra};

    while (type == BPCHAROID && text.size > 0 && text.data[text.size - 1] == ' ')
        text.size--;
    return text;
}

#endif
