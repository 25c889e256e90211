#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "port/pg_bitutils.h"
#include "utils/fmgrprotos.h"
#include "utils/lsyscache.h"

#include "exec/keys.h"
#include "exec/order.h"

/* No short text or decimal has this word, and an integer or float that has it sets `collides`. */
#define NULL_WORD UINT64CONST(0xFE5A17C3D9B2046B)

/* Marks a word that is only a hash. */
#define HASHED (UINT64CONST(0xFF) << 56)

#define MAX_ENTRIES (1u << 29)

/* Beyond this, a probe is likely to miss the cache. */
#define PREFETCH_ENTRIES 4096
#define PREFETCH_DISTANCE 12

CsvKeySpec csv_key_spec(const Expr *key, const SortGroupClause *clause)
{
    return (CsvKeySpec){csv_type_of(exprType((const Node *) key)),
                        exprCollation((const Node *) key), clause->eqop};
}

CsvKeyTable *csv_keys_create(const CsvKeySpec *specs, int count, size_t state_size, size_t budget,
                             int rows, CsvArena *scratch)
{
    CsvKeyTable *table = palloc0(sizeof *table);

    *table = (CsvKeyTable){
        palloc0(count * sizeof(CsvKey)), count, state_size, budget, CurrentMemoryContext, scratch};
    table->words = palloc(2 * count * sizeof(uint64 *));
    table->word_count = count;
    table->found = palloc(rows * sizeof(uint32));
    table->added = csv_rows_make(rows).ids;
    csv_arena_init(&table->values);
    for (int i = 0; i < count; i++) {
        CsvKey *key = &table->keys[i];
        CsvKind kind = specs[i].type.kind;
        Oid hash;

        key->spec = specs[i];
        key->words = table->words[i] = palloc(rows * sizeof(uint64));
        key->by_functions =
            kind == CSV_KIND_DATUM ||
            (kind == CSV_KIND_TEXT && !csv_collation_is_bytewise(specs[i].collation));
        if (kind == CSV_KIND_TEXT && !key->by_functions)
            key->second_words = table->words[table->word_count++] = palloc0(rows * sizeof(uint64));
        if (!key->by_functions)
            continue;
        if (!get_op_hash_functions(specs[i].equality, &hash, NULL))
            elog(ERROR, "could not find a hash function for operator %u", specs[i].equality);
        fmgr_info(hash, &key->hash);
        fmgr_info(get_opcode(specs[i].equality), &key->equal);
    }
    table->stride = state_size + table->word_count * sizeof(uint64);
    return table;
}

void csv_keys_clear(CsvKeyTable *table)
{
    if (table->count > 0)
        memset(table->slots, 0, ((size_t) table->slot_mask + 1) * sizeof *table->slots);
    table->count = table->zeroed = 0;
    table->value_bytes = 0;
    csv_arena_reset(&table->values);
}

void csv_keys_restart(CsvKeyTable *table, size_t budget)
{
    table->budget = budget;
    table->count = table->capacity = 0;
    csv_keys_clear(table);
}

/* With up to four slots. */
static size_t entry_bytes(const CsvKeyTable *table)
{
    return table->stride + table->key_count * sizeof(CsvCell) + 4 * sizeof(uint32);
}

bool csv_keys_full(const CsvKeyTable *table, int rows, size_t extra)
{
    size_t entries = (size_t) table->count + rows;

    return table->count > 1 &&
           (entries > MAX_ENTRIES ||
            entries * entry_bytes(table) + table->value_bytes + extra > table->budget);
}

/* The hash's low bits alone do not spread keys that differ by small steps. */
CSV_INLINE uint32 first_slot(uint64 hash, uint32 mask)
{
    return (uint32) (hash * UINT64CONST(0xBF58476D1CE4E5B9) >> 32) & mask;
}

static void *resize(const CsvKeyTable *table, void *array, size_t size)
{
    return array ? repalloc_huge(array, size) : MemoryContextAllocHuge(table->memory, size);
}

static void reserve(CsvKeyTable *table, uint32 needed)
{
    size_t affordable = Min(table->budget / entry_bytes(table), MAX_ENTRIES);
    size_t slots;

    if (needed <= table->capacity)
        return;
    table->capacity = Max(needed + needed / 8, Min((size_t) table->capacity * 2, affordable));
    slots = pg_nextpower2_32(table->capacity) * (size_t) 2;
    table->entries = resize(table, table->entries, table->capacity * table->stride);
    table->cells =
        resize(table, table->cells, (size_t) table->capacity * table->key_count * sizeof(CsvCell));
    table->slots =
        memset(resize(table, table->slots, slots * sizeof(uint32)), 0, slots * sizeof(uint32));
    table->slot_mask = slots - 1;
    for (uint32 entry = 0; entry < table->count; entry++) {
        uint32 slot = first_slot(csv_keys_hash(table, entry), table->slot_mask);

        CHECK_FOR_INTERRUPTS();
        while (table->slots[slot] != 0)
            slot = (slot + 1) & table->slot_mask;
        table->slots[slot] = entry + 1;
    }
}

/* Zero and NaN each have several patterns. */
CSV_INLINE uint64 float_word(CsvValue value)
{
    value.real += 0.0;
    return isnan(value.real) ? PG_INT64_MAX : value.integer;
}

/* 1.0 and 1.00 are equal, so trailing zeros go. */
static uint64 decimal_word(CsvCell cell, CsvArena *scratch)
{
    const int64 bound = INT64CONST(1) << 55;

    if (cell.extra == CSV_WIDE) {
        CsvType type = csv_type_of(NUMERICOID);

        cell = csv_cell_from_datum(&type, DirectFunctionCall1(numeric_trim_scale, cell.value.datum),
                                   scratch);
        if (cell.extra == CSV_WIDE)
            return HASHED | DatumGetUInt32(DirectFunctionCall1(hash_numeric, cell.value.datum));
    }
    for (; cell.extra > 0 && cell.value.integer % 10 == 0; cell.extra--)
        cell.value.integer /= 10;
    if (cell.value.integer <= -bound || cell.value.integer >= bound)
        return HASHED | csv_hash_mix(cell.extra, cell.value.integer);
    return (uint64) (cell.value.integer + bound) << 6 | cell.extra;
}

CSV_INLINE bool make_number_words(CsvKind kind, const CsvVector *shared, CsvRows rows,
                                  uint64 *words, CsvArena *scratch)
{
    const CsvVector vector = *shared;
    bool unusual = false;

    CSV_EACH_ROW (row, rows) {
        CsvCell cell = csv_vector_cell(&vector, row);
        uint64 word = NULL_WORD;

        if (!vector.has_nulls || !vector.nulls[row]) {
            word = kind == CSV_KIND_INTEGER ? (uint64) cell.value.integer
                   : kind == CSV_KIND_FLOAT ? float_word(cell.value)
                                            : decimal_word(cell, scratch);
            unusual |= kind <= CSV_KIND_FLOAT ? word == NULL_WORD : word >= HASHED;
        }
        words[row] = word;
    }
    return unusual;
}

/* The last bytes of a text of up to 15 that fill no whole word, and its size. */
CSV_INLINE uint64 tail_word(CsvSpan text)
{
    uint64 bytes = csv_load_word(text.data + (text.size & 8));

    return (bytes & csv_bits_below(8 * (text.size & 7))) | (uint64) text.size << 56;
}

/*
 * A text of under 8 bytes is its first word, and has a second of 0. One of under 16 has its tail
 * for the second, and the first can be worked back to its head. A longer one has only a hash. This
 * does the texts that are under `bound`, and returns all their sizes ORed.
 */
CSV_INLINE uint32 make_text_words(const CsvVector *shared, CsvRows rows, const CsvKey *key,
                                  const uint32 bound)
{
    const CsvVector vector = *shared;
    uint64 *const firsts = key->words, *const seconds = key->second_words;
    uint32 sizes = 0;

    CSV_EACH_ROW (row, rows) {
        uint64 first = NULL_WORD, second = 0;

        if (!vector.has_nulls || !vector.nulls[row]) {
            CsvSpan text = csv_significant_text(vector.type.oid, csv_vector_cell(&vector, row));
            uint64 has_head = bound > 8 ? -(uint64) (text.size >= 8) : 0;
            uint64 is_long = bound > 16 ? -(uint64) (text.size >= 16) : 0;

            sizes |= text.size;
            first = tail_word(text);
            second = (first & has_head) | is_long;
            if (bound > 8)
                first ^= (first ^ csv_load_word(text.data) ^ csv_hash_mix(first, 0)) & has_head;
            if (bound > 16)
                first ^= (first ^ csv_hash_text(text)) & is_long;
        }
        firsts[row] = first;
        if (bound > 8)
            seconds[row] = second;
    }
    return sizes;
}

/* It takes the texts to be no longer than those before, and starts again if they are. */
static void make_any_text_words(CsvKeyTable *table, CsvKey *key, const CsvVector *vector,
                                CsvRows rows)
{
    uint32 sizes = key->inexact ? 16 : key->wide ? 8 : 0;

    if (sizes < 8)
        sizes = make_text_words(vector, rows, key, 8);
    if (sizes >= 8 && sizes < 16)
        sizes = 8 | make_text_words(vector, rows, key, 16);
    if (sizes >= 16)
        sizes = 8 | make_text_words(vector, rows, key, PG_UINT32_MAX);
    table->wide |= key->wide = sizes >= 8;
    key->inexact = sizes >= 16;
}

static void make_key_words(CsvKeyTable *table, CsvKey *key, const CsvVector *vector, CsvRows rows)
{
    const CsvType *type = &key->spec.type;

    if (key->by_functions) {
        CSV_EACH_ROW (row, rows)
            key->words[row] =
                vector->nulls[row]
                    ? NULL_WORD
                    : DatumGetUInt32(FunctionCall1Coll(
                          &key->hash, key->spec.collation,
                          csv_cell_to_datum(type, csv_vector_cell(vector, row), table->scratch)));
        key->inexact = true;
    } else if (type->kind == CSV_KIND_TEXT) {
        make_any_text_words(table, key, vector, rows);
    } else {
        bool unusual =
            CSV_FOR_KIND(type->kind, make_number_words, vector, rows, key->words, table->scratch);

        key->collides |= unusual && type->kind <= CSV_KIND_FLOAT;
        key->inexact = unusual || key->collides;
    }
}

/* For values whose words are equal. */
static bool key_equal(const CsvKeyTable *table, CsvKey *key, const CsvVector *vector, size_t row,
                      CsvCell stored)
{
    const CsvType *type = &key->spec.type;
    CsvCell cell = csv_vector_cell(vector, row);

    if (vector->nulls[row] || stored.extra == CSV_NULL_CELL)
        return vector->nulls[row] && stored.extra == CSV_NULL_CELL;
    if (key->by_functions)
        return DatumGetBool(FunctionCall2Coll(&key->equal, key->spec.collation,
                                              csv_cell_to_datum(type, cell, table->scratch),
                                              csv_cell_to_datum(type, stored, table->scratch)));
    if (type->kind == CSV_KIND_TEXT)
        return csv_span_equal(csv_significant_text(type->oid, cell),
                              csv_significant_text(type->oid, stored));
    return type->kind != CSV_KIND_DECIMAL || csv_order_decimals(cell, stored) == 0;
}

static bool values_equal(const CsvKeyTable *table, const CsvVector *const *vectors, size_t row,
                         uint32 entry)
{
    for (int i = 0; i < table->key_count; i++)
        if (table->keys[i].inexact &&
            !key_equal(table, &table->keys[i], vectors[i], row, csv_keys_cells(table, entry)[i]))
            return false;
    return true;
}

/* Keeps one key's values for some new entries, the first of which is `entry`. */
static void store_cells(CsvKeyTable *table, int key, const CsvVector *shared, CsvRows rows,
                        uint32 entry)
{
    const CsvVector vector = *shared;
    const int stride = table->key_count;
    CsvCell *stored = csv_keys_cells(table, entry) + key;
    size_t bytes = 0;

    CSV_EACH_ROW (row, rows)
        stored[row_at * stride] = csv_vector_keep(&vector, row, &table->values, &bytes);
    table->value_bytes += bytes;
}

static void store_keys(CsvKeyTable *table, const CsvVector *const *vectors, CsvRows rows)
{
    for (int i = 0; i < table->key_count; i++)
        store_cells(table, i, vectors[i], rows, table->count);
    table->count += rows.count;
}

CSV_INLINE uint64 hash_of_row(const CsvKeyTable *table, int key_count, size_t row)
{
    uint64 hash = CSV_HASH_SEED;

    for (int i = 0; i < key_count; i++)
        hash = csv_hash_mix(hash, table->words[i][row]);
    return hash;
}

void csv_keys_hash_rows(CsvKeyTable *table, const CsvVector *const *vectors, CsvRows rows,
                        uint64 *hashes)
{
    for (int i = 0; i < table->key_count; i++)
        make_key_words(table, &table->keys[i], vectors[i], rows);
    CSV_EACH_ROW (row, rows)
        hashes[row] = hash_of_row(table, table->key_count, row);
}

/* With `exactly`, equal words are not enough. It leaves each row's entry in the table's `found`. */
CSV_INLINE void probe(CsvKeyTable *table, const CsvVector *const *vectors, CsvRows rows,
                      bool insert, char **states, const int key_count, const int word_count,
                      const bool exactly)
{
    const CsvKeyTable fixed = *table;
    const uint64 *const first = fixed.words[0];
    const bool prefetch = fixed.count > PREFETCH_ENTRIES;
    CsvRows added = {fixed.added, 0};
    uint32 count = fixed.count;

    CSV_EACH_ROW (row, rows) {
        fixed.found[row_at] = first_slot(hash_of_row(&fixed, key_count, row), fixed.slot_mask);
        if (prefetch)
            __builtin_prefetch(&fixed.slots[fixed.found[row_at]]);
    }
    CSV_EACH_ROW (row, rows) {
        uint32 slot = fixed.found[row_at], entry;
        uint64 *words;

        if (prefetch && row_at + PREFETCH_DISTANCE < row_count) {
            uint32 ahead = fixed.slots[fixed.found[row_at + PREFETCH_DISTANCE]];

            __builtin_prefetch(csv_keys_state(&fixed, ahead - (ahead > 0)) + fixed.state_size);
        }
        for (; CSV_LIKELY((entry = fixed.slots[slot]) != 0); slot = (slot + 1) & fixed.slot_mask) {
            bool same;

            words = (uint64 *) (csv_keys_state(&fixed, entry - 1) + fixed.state_size);
            same = words[0] == first[row];
            for (int i = 1; i < word_count; i++)
                same &= words[i] == fixed.words[i][row];
            if (CSV_LIKELY(same) && (!exactly || values_equal(table, vectors, row, entry - 1)))
                break;
        }
        if (CSV_UNLIKELY(entry == 0) && insert) {
            words = (uint64 *) (csv_keys_state(&fixed, count) + fixed.state_size);
            for (int i = 0; i < word_count; i++)
                words[i] = fixed.words[i][row];
            entry = fixed.slots[slot] = ++count;
            added.ids[added.count] = row;
            if (exactly)
                store_keys(table, vectors, (CsvRows){added.ids, 1});
            added.count += !exactly;
        }
        fixed.found[row_at] = entry;
        states[row] = entry > 0 ? csv_keys_state(&fixed, entry - 1) : NULL;
    }
    store_keys(table, vectors, added);
}

/* Whether each row's value is that of the entry that its word has led to. */
static bool words_were_enough(const CsvKeyTable *table, int key, const CsvVector *shared,
                              CsvRows rows)
{
    const CsvVector vector = *shared;
    const bool plain_text = vector.type.kind == CSV_KIND_TEXT && !table->keys[key].by_functions;
    const CsvCell *cells = table->cells + key;
    const size_t stride = table->key_count;
    const uint32 *found = table->found;

    CSV_EACH_ROW (row, rows) {
        CsvCell stored;

        if (found[row_at] == 0)
            continue;
        stored = cells[(found[row_at] - 1) * stride];
        if (CSV_LIKELY(plain_text && (vector.nulls[row] ||
                                      csv_texts_equal(csv_vector_text(&vector, row),
                                                      (CsvSpan){stored.value.text, stored.extra}))))
            continue;
        if (!key_equal(table, &table->keys[key], shared, row, stored))
            return false;
    }
    return true;
}

/* New entries are zeroed ahead of need, many at a time. */
static void zero_entries(CsvKeyTable *table, uint32 needed)
{
    if (needed > table->zeroed)
        memset(csv_keys_state(table, table->zeroed), 0, (needed - table->zeroed) * table->stride);
    table->zeroed = Max(table->zeroed, needed);
}

void csv_keys_find(CsvKeyTable *table, const CsvVector *const *vectors, CsvRows rows, bool insert,
                   char **states)
{
    uint32 needed = table->key_count > 0 ? table->count + (insert ? rows.count : 0) + 1 : 1;
    bool enough = true;
    int words;

    reserve(table, needed);
    zero_entries(table, needed);
    if (table->key_count == 0) {
        table->count = 1;
        CSV_EACH_ROW (row, rows)
            states[row] = table->entries;
        return;
    }
    for (int i = 0; i < table->key_count; i++)
        make_key_words(table, &table->keys[i], vectors[i], rows);
    words = table->wide ? table->word_count : table->key_count;
    if (words == 1)
        probe(table, vectors, rows, insert, states, 1, 1, false);
    else if (words == 2 && table->key_count == 1)
        probe(table, vectors, rows, insert, states, 1, 2, false);
    else if (words == 2)
        probe(table, vectors, rows, insert, states, 2, 2, false);
    else
        probe(table, vectors, rows, insert, states, table->key_count, words, false);

    /* Words that are hashes seldom mislead, so they are checked afterwards, a column at a time. */
    for (int i = 0; i < table->key_count && enough; i++)
        enough = !table->keys[i].inexact || words_were_enough(table, i, vectors[i], rows);
    if (!enough)
        probe(table, vectors, rows, insert, states, table->key_count, words, true);
}
