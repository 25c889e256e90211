#include "postgres.h"

#include "miscadmin.h"
#include "port/pg_bitutils.h"

#include "exec/ranks.h"
#include "parser/hash.h"

/* All the items whose values are the same bytes. */
typedef struct Distinct {
    Datum abbreviation;
    Datum value;
    uint32 first; /* of those items */
} Distinct;

static CsvSpan bytes_of(const CsvType *type, const CsvCell *cell)
{
    if (csv_cell_is_reference(type, *cell))
        return (CsvSpan){cell->value.text, (uint32) csv_cell_size(type, *cell)};
    return (CsvSpan){(const char *) cell, offsetof(CsvCell, extra) + sizeof cell->extra};
}

/* Leaves in each item's word the first item that is like it. Returns how many values there are. */
static uint32 find_distinct(const CsvSortKey *key, CsvRowSets sets, CsvSortItem *items,
                            uint32 count, Distinct *values, CsvArena *scratch)
{
    const CsvType *type = &key->ordering.type;
    const size_t mask = (size_t) pg_nextpower2_32(count) * 2 - 1;
    uint32 *slots = (uint32 *) csv_arena_take(scratch, (mask + 1) * sizeof(uint32));
    SortSupport support = key->abbreviated;
    uint32 found = 0;

    memset(slots, 0, (mask + 1) * sizeof(uint32));
    for (uint32 i = 0; i < count; i++) {
        /* Room for the hash to read past a value that is its own bytes. */
        CsvCell cell[2] = {csv_row_sets_cell(sets, items[i].id, key->column)};
        CsvSpan bytes = bytes_of(type, cell);
        size_t slot = csv_hash_text(bytes) & mask;
        Datum value;

        for (; slots[slot] != 0; slot = (slot + 1) & mask) {
            CsvCell known = csv_row_sets_cell(sets, items[slots[slot] - 1].id, key->column);

            CHECK_FOR_INTERRUPTS();
            if (known.extra == cell->extra && csv_span_equal(bytes, bytes_of(type, &known)))
                break;
        }
        if (slots[slot] == 0) {
            CHECK_FOR_INTERRUPTS();
            slots[slot] = i + 1;
            value = csv_cell_to_datum(type, *cell, scratch);
            values[found++] = (Distinct){
                support->abbrev_converter ? support->abbrev_converter(value, support) : 0, value,
                i};
        }
        items[i].word = slots[slot] - 1;
    }
    return found;
}

CSV_INLINE int compare(const CsvSortKey *key, const Distinct *a, const Distinct *b)
{
    CHECK_FOR_INTERRUPTS();
    if (a->abbreviation != b->abbreviation)
        return key->abbreviated->comparator(a->abbreviation, b->abbreviation, key->abbreviated);
    return key->exact->comparator(a->value, b->value, key->exact);
}

/* A merge sort, which has little to do for the sorted blocks that a merge of runs brings. */
static void sort_distinct(const CsvSortKey *key, Distinct *values, Distinct *spare, uint32 count)
{
    const uint32 half = count / 2;
    const Distinct *left = spare, *right = values + half, *end = values + count;
    const int sign = key->direction;

    if (count < 2)
        return;
    sort_distinct(key, values, spare, half);
    sort_distinct(key, values + half, spare, count - half);
    if (csv_order_integers(compare(key, right - 1, right), 0) != sign)
        return;
    memcpy(spare, values, half * sizeof *values);
    while (left < spare + half)
        *values++ = right < end && csv_order_integers(compare(key, left, right), 0) == sign
                        ? *right++
                        : *left++;
}

void csv_ranks_load(const CsvSortKey *key, CsvRowSets sets, CsvSortItem *items, uint32 count,
                    CsvArena *scratch)
{
    MemoryContext caller = MemoryContextSwitchTo(scratch->memory);
    Distinct *values = (Distinct *) csv_arena_take(scratch, count * sizeof *values);
    uint32 found = find_distinct(key, sets, items, count, values, scratch);
    Distinct *spare = (Distinct *) csv_arena_take(scratch, found / 2 * sizeof *values);
    uint32 *ranks = (uint32 *) csv_arena_take(scratch, count * sizeof *ranks);

    sort_distinct(key, values, spare, found);
    for (uint32 i = 0, rank = 0; i < found; i++) {
        rank += i > 0 && (key->only_copies_tie || compare(key, &values[i - 1], &values[i]) != 0);
        ranks[values[i].first] = rank;
    }
    for (uint32 i = 0; i < count; i++)
        items[i].word = ranks[items[i].word];
    MemoryContextSwitchTo(caller);
    csv_arena_reset(scratch);
}
