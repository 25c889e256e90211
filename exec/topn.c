#include "postgres.h"

#include "lib/binaryheap.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "exec/keys.h"
#include "exec/topn.h"

/* One of the best rows so far. */
typedef struct Entry {
    uint64 batch;
    int row;
    CsvCell cells[FLEXIBLE_ARRAY_MEMBER];
} Entry;

/* The best rows of one partition. */
typedef struct Best {
    binaryheap *heap; /* the worst first */
    bool full;
    CsvCell worst; /* its first key, once the heap is full */
} Best;

struct CsvTopN {
    uint64 batch;
    const CsvVector *const *vectors;
    CsvKeyTable *partitions;
    CsvArena scratch;
    char **best; /* by row */

    CsvSortKey *keys; /* those after the partition's */
    int key_count;
    bool with_ties;
    int limit; /* 0 where every row passes */
    MemoryContext memory;
    Entry *candidate;
    bool *chosen; /* by row */
};

static size_t entry_size(const CsvTopN *top)
{
    return offsetof(Entry, cells) + top->key_count * sizeof(CsvCell);
}

CsvTopN *csv_top_n_create(const CsvSort *sort, const CsvVector *const *vectors, int capacity)
{
    const int parts = sort->partition_count;
    CsvKeySpec *specs = palloc(parts * sizeof *specs);
    CsvTopN *top = palloc(sizeof *top);

    *top = (CsvTopN){
        .vectors = vectors,
        .best = palloc(capacity * sizeof(char *)),
        .keys = palloc(list_length(sort->keys) * sizeof(CsvSortKey)),
        .key_count = list_length(sort->keys) - parts,
        .with_ties = sort->with_ties,
        .memory =
            AllocSetContextCreate(CurrentMemoryContext, "csv_fdw top-N", ALLOCSET_DEFAULT_SIZES),
        .chosen = palloc0(capacity),
    };
    top->candidate = palloc(entry_size(top));
    for (int i = 0; i < list_length(sort->keys); i++) {
        const SortGroupClause *clause = list_nth(sort->clauses, i);
        Node *key = list_nth(sort->keys, i);

        if (i < parts)
            specs[i] = csv_key_spec((Expr *) key, clause);
        else
            top->keys[i - parts] = csv_sort_key(key, clause, i);
    }
    csv_arena_init(&top->scratch);
    top->partitions = csv_keys_create(specs, parts, sizeof(Best), (size_t) work_mem * 1024,
                                      capacity, &top->scratch);
    return top;
}

static int compare_entries(Datum a, Datum b, void *context)
{
    const CsvTopN *top = context;
    int order = 0;

    for (int i = 0; i < top->key_count && order == 0; i++)
        order = csv_sort_key_compare(top->keys[i].ordering.type.kind, &top->keys[i],
                                     ((Entry *) DatumGetPointer(a))->cells[i],
                                     ((Entry *) DatumGetPointer(b))->cells[i]);
    return order;
}

void csv_top_n_start(CsvTopN *top, int64 limit)
{
    MemoryContextReset(top->memory);
    csv_keys_clear(top->partitions);
    top->limit = limit > 0 && limit <= CSV_TOP_N_MAX ? (int) limit : 0;
}

static Entry *worst_entry(const Best *best)
{
    return (Entry *) DatumGetPointer(binaryheap_first(best->heap));
}

CSV_INLINE int drop_by_first_key(CsvKind kind, CsvTopN *top, CsvRows rows)
{
    const CsvSortKey key = top->keys[0];
    const CsvVector vector = *top->vectors[key.column];
    char *const *bests = top->best;
    int count = 0;

    CSV_EACH_ROW (row, rows) {
        const Best *best = (Best *) bests[row];

        rows.ids[count] = row;
        count += !best->full || csv_sort_key_compare(kind, &key, csv_vector_stored(&vector, row),
                                                     best->worst) <= 0;
    }
    return count;
}

static Datum load_candidate(CsvTopN *top, int row)
{
    for (int i = 0; i < top->key_count; i++)
        top->candidate->cells[i] = csv_vector_stored(top->vectors[top->keys[i].column], row);
    return PointerGetDatum(top->candidate);
}

static void offer(CsvTopN *top, int row)
{
    Datum candidate = load_candidate(top, row);
    Best *best = (Best *) top->best[row];
    bool replacing = best->full;
    Entry *entry = replacing ? worst_entry(best) : palloc(entry_size(top));

    if (replacing && compare_entries(candidate, PointerGetDatum(entry), top) >= 0)
        return;
    if (replacing && entry->batch == top->batch)
        top->chosen[entry->row] = false;
    for (int i = 0; i < top->key_count; i++) {
        const CsvSortKey *key = &top->keys[i];
        CsvCell cell = top->candidate->cells[i];

        if (replacing && csv_stored_is_reference(&key->ordering.type, entry->cells[i]))
            pfree((char *) entry->cells[i].value.text);
        entry->cells[i] = csv_stored_is_reference(&key->ordering.type, cell)
                              ? csv_cell_copy(&key->ordering.type, cell, top->memory)
                              : cell;
    }
    entry->batch = top->batch;
    entry->row = row;
    top->chosen[row] = true;
    if (!best->heap)
        best->heap = binaryheap_allocate(top->limit, compare_entries, top);
    (replacing ? binaryheap_replace_first : binaryheap_add)(best->heap, PointerGetDatum(entry));
    best->full = best->heap->bh_size == top->limit;
    best->worst = worst_entry(best)->cells[0];
}

/* In a file that is sorted the other way, each row would beat the one before it. */
static bool improves_towards_end(const CsvTopN *top, CsvRows rows)
{
    const CsvSortKey *key = &top->keys[0];
    const CsvVector *vector = top->vectors[key->column];

    return csv_sort_key_compare(key->ordering.type.kind, key,
                                csv_vector_stored(vector, rows.ids[0]),
                                csv_vector_stored(vector, rows.ids[rows.count - 1])) > 0;
}

static void keep_best(CsvTopN *top, CsvRows *rows)
{
    MemoryContext caller = MemoryContextSwitchTo(top->memory);
    bool backwards = improves_towards_end(top, *rows);
    int count = 0;

    top->batch++;
    for (int i = 0; i < rows->count; i++)
        offer(top, rows->ids[backwards ? rows->count - 1 - i : i]);
    CSV_EACH_ROW (row, *rows) {
        Datum worst = PointerGetDatum(worst_entry((Best *) top->best[row]));

        rows->ids[count] = row;
        count +=
            top->chosen[row] ||
            (top->with_ties && compare_entries(load_candidate(top, (int) row), worst, top) == 0);
        top->chosen[row] = false;
    }
    rows->count = count;
    MemoryContextSwitchTo(caller);
}

void csv_top_n_apply(CsvTopN *top, CsvRows *rows, CsvKeyFiller fill, void *context)
{
    const int parts = top->partitions->key_count;
    MemoryContext caller;
    size_t used = MemoryContextMemAllocated(top->memory, false);

    /* The sort can spill, and this cannot. What it forgets only lets more rows pass. */
    if (used > top->partitions->budget || csv_keys_full(top->partitions, 0, used))
        csv_top_n_start(top, parts > 0 ? top->limit : 0);
    if (top->limit == 0)
        return;
    for (int i = 0; i <= parts; i++)
        fill(context, i, rows);
    csv_arena_reset(&top->scratch);
    caller = MemoryContextSwitchTo(top->scratch.memory);
    csv_keys_find(top->partitions, top->vectors, *rows, true, top->best);
    MemoryContextSwitchTo(caller);

    rows->count = CSV_FOR_KIND(top->keys[0].ordering.type.kind, drop_by_first_key, top, *rows);
    for (int i = 1; i < top->key_count; i++)
        fill(context, parts + i, rows);
    if (rows->count > 0)
        keep_best(top, rows);
}
