#include "postgres.h"

#include "miscadmin.h"
#include "port/pg_bitutils.h"
#include "port/pg_bswap.h"

#include "exec/radix.h"
#include "exec/ranks.h"
#include "parser/hash.h"

#define FEW_ITEMS 24
#define MAX_DIGIT_BITS 13

/* A text's word is so many of its bytes, and then how many it has left, or one more than these. */
#define WORD_BYTES 7
/* Texts that agree this far are compared whole. */
#define MAX_TEXT_OFFSET 100

CSV_INLINE void sort_by_insertion(CsvSortItem *to, const CsvSortItem *from, uint32 count)
{
    for (uint32 i = 0; i < count; i++) {
        CsvSortItem item = from[i];
        uint32 at = i;

        CHECK_FOR_INTERRUPTS();
        for (; at > 0 && to[at - 1].word > item.word; at--)
            to[at] = to[at - 1];
        to[at] = item;
    }
}

/* Deals the items into about as many buckets, which share the range of their words. */
static void deal_words(CsvSortItem *items, CsvSortItem *spare, uint32 count)
{
    uint64 least = PG_UINT64_MAX, greatest = 0;
    uint32 buckets, start = 0, most = 0, *ends;
    int shift;

    for (uint32 i = 0; i < count; i++) {
        least = Min(least, items[i].word);
        greatest = Max(greatest, items[i].word);
    }
    if (least == greatest)
        return;
    shift = Max(pg_leftmost_one_pos64(greatest - least) + 1 -
                    Min(pg_leftmost_one_pos32(count) + 1, MAX_DIGIT_BITS),
                0);
    buckets = (uint32) ((greatest - least) >> shift) + 1;
    ends = palloc0((buckets + 1) * sizeof *ends);
    for (uint32 i = 0; i < count; i++) {
        CHECK_FOR_INTERRUPTS();
        ends[((items[i].word - least) >> shift) + 1]++;
    }
    for (uint32 i = 0, total = 0; i <= buckets; i++) {
        most = Max(most, ends[i]);
        ends[i] = total += ends[i];
    }
    for (uint32 i = 0; i < count; i++) {
        CHECK_FOR_INTERRUPTS();
        spare[ends[(items[i].word - least) >> shift]++] = items[i];
    }
    for (uint32 i = 0; i < buckets && shift > 0 && most > FEW_ITEMS; start = ends[i++])
        if (ends[i] - start > FEW_ITEMS)
            deal_words(spare + start, items + start, ends[i] - start);
    pfree(ends);
    /* No item is now more than a few places from its own. */
    sort_by_insertion(items, spare, count);
}

static void sort_words(CsvSortItem *items, CsvSortItem *spare, uint32 count)
{
    if (count <= FEW_ITEMS)
        sort_by_insertion(items, items, count);
    else
        deal_words(items, spare, count);
}

CSV_INLINE uint64 text_word(CsvSpan text, uint32 offset)
{
    uint32 left = text.size - offset;
    uint64 bytes = csv_load_word(text.data + offset) & csv_bits_below(8 * Min(left, WORD_BYTES));

    return pg_bswap64(bytes) | Min(left, WORD_BYTES + 1);
}

/* The largest scale among some decimals. */
static int32 common_scale(const CsvRadixSort *sort, int column, const CsvSortItem *items,
                          uint32 count)
{
    int32 scale = 0;

    for (uint32 i = 0; i < count; i++)
        scale = Max(scale, csv_row_sets_cell(sort->sets, items[i].id, column).extra);
    return scale;
}

/* For values that are not NULL. False if some value has no word. */
CSV_INLINE bool load_words(CsvKind kind, const CsvRadixSort *sort, const CsvSortKey *key,
                           CsvSortItem *items, uint32 count, uint32 offset)
{
    const CsvRowSets sets = sort->sets;
    const int column = key->column;
    const Oid type = key->ordering.type.oid;
    const uint64 flip = key->direction < 0 ? PG_UINT64_MAX : 0;
    const int32 scale = kind == CSV_KIND_DECIMAL ? common_scale(sort, column, items, count) : 0;

    for (uint32 i = 0; i < count; i++) {
        uint32 id = items[i].id;
        CsvCell cell = csv_vector_cell(&sets[id / CSV_BATCH_ROWS][column], id % CSV_BATCH_ROWS);

        CHECK_FOR_INTERRUPTS();
        if (kind == CSV_KIND_FLOAT)
            cell.value.real += 0.0; /* or -0 would come before 0 */
        if (kind == CSV_KIND_DECIMAL && cell.extra != scale &&
            (cell.extra == CSV_WIDE || !csv_decimal_shift(&cell.value.integer, scale - cell.extra)))
            return false;
        items[i].word =
            flip ^ (kind == CSV_KIND_TEXT ? text_word(csv_significant_text(type, cell), offset)
                                          : csv_sort_word(kind, cell.value));
    }
    return true;
}

static void sort_by_key(const CsvRadixSort *sort, int key, uint32 start, uint32 end);

/* The rows tie on the keys before this one, and on the first `offset` bytes of a text. */
static void sort_values(const CsvRadixSort *sort, int key_number, uint32 start, uint32 end,
                        uint32 offset)
{
    const CsvSortKey *key = &sort->keys[key_number];
    const CsvKind kind = key->ordering.type.kind;
    const bool by_bytes = key->ordering.by_bytes && offset <= MAX_TEXT_OFFSET;
    const uint8 goes_on = (key->direction < 0 ? PG_UINT8_MAX : 0) ^ (WORD_BYTES + 1);
    CsvSortItem *items = sort->items;

    if ((kind >= CSV_KIND_TEXT && !by_bytes) ||
        !CSV_FOR_KIND(kind, load_words, sort, key, items + start, end - start, offset))
        csv_ranks_load(key, sort->sets, items + start, end - start, sort->scratch);
    sort_words(items + start, sort->spare + start, end - start);
    for (uint32 first = start, stop; first < end; first = stop) {
        CHECK_FOR_INTERRUPTS();
        for (stop = first + 1; stop < end && items[stop].word == items[first].word;)
            stop++;
        if (first > start)
            sort->ties[first] = key_number;
        if (stop - first == 1)
            continue;
        if (by_bytes && (uint8) items[first].word == goes_on)
            sort_values(sort, key_number, first, stop, offset + WORD_BYTES);
        else
            sort_by_key(sort, key_number + 1, first, stop);
    }
}

static bool may_be_null(const CsvRadixSort *sort, int column, uint32 count)
{
    bool may = (uint32) sort->set_count > count; /* the rows are quicker to look at */

    for (int i = 0; i < sort->set_count && !may; i++)
        may = sort->sets[i][column].has_nulls;
    return may;
}

/* Moves the NULLs to their end of the rows, and returns where that end begins or stops. */
static uint32 part_nulls(const CsvRadixSort *sort, const CsvSortKey *key, uint32 start, uint32 end)
{
    CsvSortItem *items = sort->items, *later = sort->spare + start;
    uint32 middle = start;

    for (uint32 i = start; i < end; i++) {
        CsvSortItem item = items[i];
        bool null = csv_row_sets_cell(sort->sets, item.id, key->column).extra == CSV_NULL_CELL;
        bool early = null == (key->null_place < 0);

        CHECK_FOR_INTERRUPTS();
        items[middle] = *later = item;
        middle += early;
        later += !early;
    }
    memcpy(items + middle, sort->spare + start, (end - middle) * sizeof *items);
    return middle;
}

static void sort_by_key(const CsvRadixSort *sort, int key_number, uint32 start, uint32 end)
{
    const CsvSortKey *key = &sort->keys[key_number];

    if (key_number == sort->key_count || end - start < 2) {
        for (uint32 i = start + 1; i < end; i++)
            sort->ties[i] = key_number;
        return;
    }
    check_stack_depth();
    if (may_be_null(sort, key->column, end - start)) {
        uint32 middle = part_nulls(sort, key, start, end);
        bool nulls_first = key->null_place < 0;

        if (middle > start && middle < end)
            sort->ties[middle] = key_number;
        sort_by_key(sort, key_number + 1, nulls_first ? start : middle, nulls_first ? middle : end);
        *(nulls_first ? &start : &end) = middle;
    }
    if (end - start > 1)
        sort_values(sort, key_number, start, end, 0);
}

void csv_radix_sort(const CsvRadixSort *sort, uint32 count)
{
    sort_by_key(sort, 0, 0, count);
}
