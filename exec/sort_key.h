/* One key of an ORDER BY: how two of its values compare, with its direction and its NULLs. */
#ifndef CSV_EXEC_SORT_KEY_H
#define CSV_EXEC_SORT_KEY_H

#include "nodes/parsenodes.h"
#include "utils/sortsupport.h"

#include "exec/order.h"

typedef struct CsvSortKey {
    CsvOrdering ordering;
    int direction;        /* -1 if it descends */
    int null_place;       /* -1 if NULL comes first */
    int column;           /* where the caller keeps its values */
    bool only_copies_tie; /* values of different bytes never do */
    /* PostgreSQL's own comparison, ascending, and a form of it that may abbreviate: */
    SortSupport exact;
    SortSupport abbreviated;
} CsvSortKey;

/* Whether it sorts by its type's usual operators. */
bool csv_sort_key_is_supported(Node *key, const SortGroupClause *clause);
bool csv_sort_key_ascends(Node *key, const SortGroupClause *clause);
bool csv_sort_key_descends(Node *key, const SortGroupClause *clause);

CsvSortKey csv_sort_key(Node *key, const SortGroupClause *clause, int column);

/* Takes stored cells. Above 0 if `a` sorts after `b`. */
CSV_INLINE int csv_sort_key_compare(CsvKind kind, const CsvSortKey *key, CsvCell a, CsvCell b)
{
    if (CSV_UNLIKELY(a.extra == CSV_NULL_CELL || b.extra == CSV_NULL_CELL))
        return ((a.extra == CSV_NULL_CELL) - (b.extra == CSV_NULL_CELL)) * key->null_place;
    if (kind == CSV_KIND_DATUM)
        return csv_order_integers(key->exact->comparator(a.value.datum, b.value.datum, key->exact),
                                  0) *
               key->direction;
    return csv_order_as(kind, &key->ordering, a, b) * key->direction;
}

/* For a key of a number type: a word that sorts as the value does. Zero keeps its sign. */
#define CSV_TOP_BIT (UINT64CONST(1) << 63)
#define CSV_NAN_WORD PG_UINT64_MAX

CSV_INLINE uint64 csv_sort_word(CsvKind kind, CsvValue value)
{
    uint64 bits = value.integer;

    if (kind == CSV_KIND_FLOAT)
        return isnan(value.real) ? CSV_NAN_WORD : bits ^ (-(bits >> 63) | CSV_TOP_BIT);
    return bits ^ CSV_TOP_BIT;
}

#endif
