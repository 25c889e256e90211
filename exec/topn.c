#include "postgres.h"

#include "lib/binaryheap.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/memutils.h"
#include "utils/typcache.h"

#include "exec/keys.h"
#include "exec/order.h"
#include "exec/topn.h"

typedef struct SortKey {
    const CsvVector *vector;
    CsvOrdering ordering;
    int direction;  /* -1 if it descends */
    int null_place; /* -1 if NULL comes first */
} SortKey;

/* One of the best rows so far. */
typedef struct Entry {
    uint64 batch;
    int row;
    CsvCell cells[FLEXIBLE_ARRAY_MEMBER];
} Entry;

struct CsvTopN {
    uint64 batch;
    SortKey *keys;
    int key_count;
    bool with_ties;
    MemoryContext memory;
    binaryheap *heap; /* the worst first; NULL where every row passes */
    Entry *candidate;
    bool *chosen; /* by row */
};

bool csv_sort_key_descends(Node *key, const SortGroupClause *clause)
{
    return clause->sortop == lookup_type_cache(exprType(key), TYPECACHE_GT_OPR)->gt_opr;
}

bool csv_sort_key_is_supported(Node *key, const SortGroupClause *clause)
{
    CsvKind kind = csv_type_of(exprType(key)).kind;

    return kind != CSV_KIND_DATUM && (kind != CSV_KIND_TEXT || OidIsValid(exprCollation(key))) &&
           (csv_sort_key_descends(key, clause) ||
            clause->sortop == lookup_type_cache(exprType(key), TYPECACHE_LT_OPR)->lt_opr);
}

static size_t entry_size(const CsvTopN *top)
{
    return offsetof(Entry, cells) + top->key_count * sizeof(CsvCell);
}

CsvTopN *csv_top_n_create(List *keys, List *clauses, const CsvVector *const *vectors,
                          bool with_ties, int capacity)
{
    CsvTopN *top = palloc(sizeof *top);

    *top = (CsvTopN){
        0, palloc(list_length(keys) * sizeof(SortKey)), list_length(keys), with_ties,
        AllocSetContextCreate(CurrentMemoryContext, "csv_fdw top-N", ALLOCSET_DEFAULT_SIZES)};
    top->candidate = palloc(entry_size(top));
    top->chosen = palloc0(capacity);
    for (int i = 0; i < top->key_count; i++) {
        const SortGroupClause *clause = list_nth(clauses, i);
        Node *key = list_nth(keys, i);

        top->keys[i] =
            (SortKey){vectors[i], csv_ordering(vectors[i]->type, exprCollation(key)),
                      csv_sort_key_descends(key, clause) ? -1 : 1, clause->nulls_first ? -1 : 1};
    }
    return top;
}

/* Above 0 if `a` sorts after `b`. */
CSV_INLINE int compare_cells(CsvKind kind, const SortKey *key, CsvCell a, CsvCell b)
{
    if (CSV_UNLIKELY(a.extra == CSV_NULL_CELL || b.extra == CSV_NULL_CELL))
        return ((a.extra == CSV_NULL_CELL) - (b.extra == CSV_NULL_CELL)) * key->null_place;
    return csv_order_as(kind, &key->ordering, a, b) * key->direction;
}

static int compare_entries(Datum a, Datum b, void *context)
{
    const CsvTopN *top = context;
    int order = 0;

    for (int i = 0; i < top->key_count && order == 0; i++)
        order = compare_cells(top->keys[i].ordering.type.kind, &top->keys[i],
                              ((Entry *) DatumGetPointer(a))->cells[i],
                              ((Entry *) DatumGetPointer(b))->cells[i]);
    return order;
}

void csv_top_n_start(CsvTopN *top, int64 limit)
{
    MemoryContext caller = MemoryContextSwitchTo(top->memory);

    MemoryContextReset(top->memory);
    top->heap = limit > 0 && limit <= CSV_TOP_N_MAX
                    ? binaryheap_allocate((int) limit, compare_entries, top)
                    : NULL;
    MemoryContextSwitchTo(caller);
}

CSV_INLINE CsvCell cell_at(const CsvVector *vector, size_t row)
{
    return vector->nulls[row] ? (CsvCell){.extra = CSV_NULL_CELL} : csv_vector_cell(vector, row);
}

static bool heap_is_full(const CsvTopN *top)
{
    return top->heap->bh_size == top->heap->bh_space;
}

static Entry *worst_entry(const CsvTopN *top)
{
    return (Entry *) DatumGetPointer(binaryheap_first(top->heap));
}

CSV_INLINE int drop_by_first_key(CsvKind kind, CsvTopN *top, CsvRows rows)
{
    const SortKey key = top->keys[0];
    const CsvVector vector = *key.vector;
    const CsvCell worst = worst_entry(top)->cells[0];

    int count = 0;

    CSV_EACH_ROW (row, rows) {
        rows.ids[count] = row;
        count += compare_cells(kind, &key, cell_at(&vector, row), worst) <= 0;
    }
    return count;
}

static Datum load_candidate(CsvTopN *top, int row)
{
    for (int i = 0; i < top->key_count; i++)
        top->candidate->cells[i] = cell_at(top->keys[i].vector, row);
    return PointerGetDatum(top->candidate);
}

static bool owns_memory(const SortKey *key, CsvCell cell)
{
    return cell.extra != CSV_NULL_CELL && csv_cell_is_reference(&key->ordering.type, cell);
}

static void offer(CsvTopN *top, int row)
{
    Datum candidate = load_candidate(top, row);
    bool replacing = heap_is_full(top);
    Entry *entry = replacing ? worst_entry(top) : MemoryContextAlloc(top->memory, entry_size(top));

    if (replacing && compare_entries(candidate, PointerGetDatum(entry), top) >= 0)
        return;
    if (replacing && entry->batch == top->batch)
        top->chosen[entry->row] = false;
    for (int i = 0; i < top->key_count; i++) {
        const SortKey *key = &top->keys[i];
        CsvCell cell = top->candidate->cells[i];

        if (replacing && owns_memory(key, entry->cells[i]))
            pfree((char *) entry->cells[i].value.text);
        entry->cells[i] =
            owns_memory(key, cell) ? csv_cell_copy(&key->ordering.type, cell, top->memory) : cell;
    }
    entry->batch = top->batch;
    entry->row = row;
    top->chosen[row] = true;
    if (replacing)
        binaryheap_replace_first(top->heap, PointerGetDatum(entry));
    else
        binaryheap_add(top->heap, PointerGetDatum(entry));
}

/* In a file that is sorted the other way, each row would beat the one before it. */
static bool improves_towards_end(const CsvTopN *top, CsvRows rows)
{
    const SortKey *key = &top->keys[0];

    return compare_cells(key->ordering.type.kind, key, cell_at(key->vector, rows.ids[0]),
                         cell_at(key->vector, rows.ids[rows.count - 1])) > 0;
}

void csv_top_n_apply(CsvTopN *top, CsvRows *rows, CsvKeyFiller fill, void *context)
{
    bool backwards;
    int count = 0;

    if (!top->heap)
        return;
    top->batch++;
    fill(context, 0, rows);
    if (heap_is_full(top))
        rows->count = CSV_FOR_KIND(top->keys[0].ordering.type.kind, drop_by_first_key, top, *rows);
    for (int i = 1; i < top->key_count; i++)
        fill(context, i, rows);
    if (rows->count == 0)
        return;
    backwards = improves_towards_end(top, *rows);
    for (int i = 0; i < rows->count; i++)
        offer(top, rows->ids[backwards ? rows->count - 1 - i : i]);
    CSV_EACH_ROW (row, *rows) {
        rows->ids[count] = row;
        count += top->chosen[row] ||
                 (top->with_ties && compare_entries(load_candidate(top, (int) row),
                                                    PointerGetDatum(worst_entry(top)), top) == 0);
        top->chosen[row] = false;
    }
    rows->count = count;
    /* Long keys: PostgreSQL's sort can spill, and this cannot. */
    if (MemoryContextMemAllocated(top->memory, false) > (size_t) work_mem * 1024)
        csv_top_n_start(top, 0);
}
