/*
 * A hash table from tuples of values to fixed-size states, filled a batch at a time. Each value is
 * reduced to one word, or a text to two, and most words decide equality alone.
 */
#ifndef CSV_EXEC_KEYS_H
#define CSV_EXEC_KEYS_H

#include "fmgr.h"
#include "nodes/parsenodes.h"

#include "exec/vector.h"
#include "parser/hash.h"

#define CSV_HASH_SEED UINT64CONST(0x2D358DCCAA6C78A5)

typedef struct CsvKeySpec {
    CsvType type;
    Oid collation;
    Oid equality; /* a hashable operator; unused where the type's kind says how to compare */
} CsvKeySpec;

/* For an expression that is grouped by a SortGroupClause. */
CsvKeySpec csv_key_spec(const Expr *key, const SortGroupClause *clause);

typedef struct CsvKey {
    CsvKeySpec spec;
    bool by_functions;
    FmgrInfo hash;
    FmgrInfo equal;
    bool collides; /* some value's word is that of NULL */
    bool inexact;  /* in this batch, equal words may stand for different values */
    bool wide;     /* some text has had a second word */
    uint64 *words;
    uint64 *second_words;
} CsvKey;

typedef struct CsvKeyTable {
    CsvKey *keys;
    int key_count;
    size_t state_size;
    size_t budget;
    MemoryContext memory;
    CsvArena *scratch;

    uint32 count;
    uint32 zeroed;
    uint32 capacity;
    uint64 **words; /* by row: each key's first, and then the second ones */
    int word_count;
    bool wide;
    size_t stride;
    char *entries;  /* for each: its state, then its words */
    CsvCell *cells; /* for each: the values with which it was first seen */
    uint32 *slots;  /* an entry's number plus one */
    uint32 slot_mask;
    CsvArena values;
    size_t value_bytes;
    uint32 *found;
    uint16 *added;
} CsvKeyTable;

/* `scratch` is for what a batch of up to `rows` needs; `budget` is in bytes. */
CsvKeyTable *csv_keys_create(const CsvKeySpec *specs, int count, size_t state_size, size_t budget,
                             int rows, CsvArena *scratch);

/*
 * Sets each row's state, which lasts until the next call. A new one is zeroed if `insert`, and
 * otherwise NULL.
 */
void csv_keys_find(CsvKeyTable *table, const CsvVector *const *vectors, CsvRows rows, bool insert,
                   char **states);

/* Sets the hash of each row, as csv_keys_hash would give it for the row's entry. */
void csv_keys_hash_rows(CsvKeyTable *table, const CsvVector *const *vectors, CsvRows rows,
                        uint64 *hashes);

/* Whether another `rows` entries would pass the budget, of which others have used `extra`. */
bool csv_keys_full(const CsvKeyTable *table, int rows, size_t extra);

void csv_keys_clear(CsvKeyTable *table);

/* Clears it, and lets it grow again from nothing. */
void csv_keys_restart(CsvKeyTable *table, size_t budget);

static inline char *csv_keys_state(const CsvKeyTable *table, uint32 entry)
{
    return table->entries + entry * table->stride;
}

static inline uint64 csv_keys_hash(const CsvKeyTable *table, uint32 entry)
{
    const uint64 *words = (const uint64 *) (csv_keys_state(table, entry) + table->state_size);
    uint64 hash = CSV_HASH_SEED;

    for (int i = 0; i < table->key_count; i++)
        hash = csv_hash_mix(hash, words[i]);
    return hash;
}

static inline CsvCell *csv_keys_cells(const CsvKeyTable *table, uint32 entry)
{
    return table->cells + (size_t) entry * table->key_count;
}

#endif
