#include "postgres.h"

#include "catalog/pg_collation.h"

#include "exec/keys.h"
#include "exec/memo.h"

#define BUDGET ((size_t) 1024 * 1024)
#define LONGEST_TEXT 256
/* Once it is full, it stays in use while it has found half of this many rows or more. */
#define TRIAL_ROWS 4096

typedef struct Entry {
    CsvCell result;
    bool known;
} Entry;

struct CsvMemo {
    const CsvVector *const *arguments;
    CsvKeyTable *table;
    char **entries; /* by row */
    CsvArena results;
    size_t result_bytes;
    uint64 tried; /* since it became full */
    uint64 recalled;
};

CsvMemo *csv_memo_create(const CsvVector *const *arguments, int count, int capacity,
                         CsvArena *scratch)
{
    CsvKeySpec *specs = palloc(count * sizeof *specs);
    CsvMemo *memo;

    for (int i = 0; i < count; i++) {
        const CsvType *type = &arguments[i]->type;

        if (type->kind != CSV_KIND_INTEGER && type->oid != TEXTOID && type->oid != VARCHAROID)
            return NULL;
        specs[i] = (CsvKeySpec){*type, C_COLLATION_OID};
    }
    memo = palloc(sizeof *memo);
    *memo = (CsvMemo){arguments,
                      csv_keys_create(specs, count, sizeof(Entry), BUDGET, capacity, scratch),
                      palloc(capacity * sizeof(char *))};
    csv_arena_init(&memo->results);
    return memo;
}

static bool has_long_text(const CsvMemo *memo, CsvRows rows)
{
    for (int i = 0; i < memo->table->key_count; i++) {
        const CsvVector *argument = memo->arguments[i];

        if (argument->type.kind == CSV_KIND_TEXT)
            CSV_EACH_ROW (row, rows)
                if (!argument->nulls[row] && argument->extras[row] > LONGEST_TEXT)
                    return true;
    }
    return false;
}

/* A full one is not emptied, since earlier rows of the batch may point into it. */
bool csv_memo_begin(CsvMemo *memo, CsvRows rows)
{
    bool full = csv_keys_full(memo->table, 0, memo->result_bytes);

    if ((memo->tried > TRIAL_ROWS && memo->recalled < memo->tried / 2) || has_long_text(memo, rows))
        return false;
    memo->tried += full ? rows.count : 0;
    memo->recalled = full ? memo->recalled : 0;
    csv_keys_find(memo->table, memo->arguments, rows, !full, memo->entries);
    return true;
}

bool csv_memo_recall(CsvMemo *memo, size_t row, CsvVector *result)
{
    const Entry *entry = (Entry *) memo->entries[row];

    if (!entry || !entry->known)
        return false;
    csv_vector_set_stored(result, row, entry->result);
    memo->recalled++;
    return true;
}

void csv_memo_keep(CsvMemo *memo, size_t row, const CsvVector *result)
{
    Entry *entry = (Entry *) memo->entries[row];
    CsvCell cell = csv_vector_stored(result, row);

    if (entry && !(csv_stored_is_reference(&result->type, cell) &&
                   csv_cell_size(&result->type, cell) > LONGEST_TEXT))
        *entry = (Entry){csv_vector_keep(result, row, &memo->results, &memo->result_bytes), true};
}

void csv_memo_clear(CsvMemo *memo)
{
    csv_keys_clear(memo->table);
    csv_arena_reset(&memo->results);
    memo->result_bytes = memo->tried = memo->recalled = 0;
}
