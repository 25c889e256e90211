#include "postgres.h"

#include "lib/binaryheap.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "exec/radix.h"
#include "exec/sorter.h"

/* A block of each run takes up to half of the memory. */
#define USUAL_FAN_IN 128
#define LEAST_FAN_IN 4
#define LEAST_BLOCK_BYTES 8192
/* Rows' ids have 32 bits. */
#define MAX_BLOCKS (1 << 20)

/* What a row needs beside its values while it is sorted. */
#define SORTING_BYTES (2 * sizeof(CsvSortItem) + sizeof(uint16))

typedef struct Run {
    CsvBlockFile *file;
    CsvBlockPlace next;
    int64 blocks;   /* that are left */
    CsvBlock *last; /* the keys of the last row read */
    size_t largest_block;
} Run;

/* The rows in memory. Once they are sorted, those from `taken` to `ready` may go. */
typedef struct Pile {
    List *blocks;
    uint32 count;
    size_t bytes;
    uint32 taken;
    uint32 ready;
} Pile;

struct CsvSorter {
    CsvRadixSort sort;
    uint32 capacity; /* of its arrays */
    int width;
    int key_width;
    size_t budget;
    size_t block_bytes;

    Pile pile;
    bool draining;
    CsvBlock *previous;  /* the keys of the last row to leave an earlier pile */
    List *runs;          /* that wait to be merged */
    binaryheap *merging; /* the one whose last row is least comes first */
    CsvBlockFile files[2];
    int writing; /* the file that takes new runs */
    int64 spills;
};

static void pile_up(Pile *pile, CsvBlock *block)
{
    pile->blocks = lappend(pile->blocks, block);
    pile->count += block->count;
    pile->bytes += block->size + block->count * SORTING_BYTES;
}

static bool is_full(const Pile *pile, size_t budget)
{
    return pile->bytes >= budget || list_length(pile->blocks) >= MAX_BLOCKS;
}

static void *renew(void *array, size_t size)
{
    if (array)
        pfree(array);
    return MemoryContextAllocHuge(CurrentMemoryContext, size);
}

static void sort_pile(CsvSorter *sorter)
{
    CsvRadixSort *sort = &sorter->sort;
    Pile *pile = &sorter->pile;
    const CsvVector **sets;
    CsvSortItem *item;

    if (pile->count > sorter->capacity) {
        sorter->capacity = pile->count + pile->count / 32;
        sort->items = renew(sort->items, sorter->capacity * SORTING_BYTES);
        sort->spare = sort->items + sorter->capacity;
        sort->ties = (uint16 *) (sort->spare + sorter->capacity);
    }
    sort->set_count = list_length(pile->blocks);
    sort->sets = sets = renew((void *) sort->sets, sort->set_count * sizeof(CsvVector *));
    item = sort->items;
    for (int i = 0; i < sort->set_count; i++) {
        const CsvBlock *block = list_nth(pile->blocks, i);

        CHECK_FOR_INTERRUPTS();
        sets[i] = block->columns;
        for (int row = 0; row < block->count; row++)
            item++->id = csv_row_id(i, row);
    }
    csv_radix_sort(sort, pile->count);
    pile->ready = pile->count;
}

/* Copies the pile's next rows, short of `end`. */
static CsvBlock *take_rows(CsvSorter *sorter, uint32 end)
{
    Pile *pile = &sorter->pile;
    size_t usual = sorter->block_bytes / (pile->bytes / pile->count) + 1;
    int count = (int) Min(Min(end - pile->taken, usual), CSV_BATCH_ROWS);
    uint32 ids[CSV_BATCH_ROWS];
    CsvBlock *block;

    for (int i = 0; i < count; i++)
        ids[i] = sorter->sort.items[pile->taken + i].id;
    block = csv_block_gather(sorter->sort.sets, sorter->width, ids, count, 2 * sorter->block_bytes);
    memcpy(block->ties, sorter->sort.ties + pile->taken, block->count * sizeof(uint16));
    pile->taken += block->count;
    return block;
}

static void keep_keys(const CsvSorter *sorter, CsvBlock **kept, CsvRowSets sets, uint32 id)
{
    if (*kept)
        pfree(*kept);
    *kept = csv_block_gather(sets, sorter->key_width, &id, 1, 0);
}

/* Compares with a row from keep_keys. The result is 0, or ± the deciding key, counted from 1. */
static int compare_rows(const CsvSorter *sorter, CsvRowSets sets, uint32 id, const CsvBlock *kept)
{
    MemoryContext caller = MemoryContextSwitchTo(sorter->sort.scratch->memory);
    int order = 0;

    CHECK_FOR_INTERRUPTS();
    for (int i = 0; i < sorter->sort.key_count && order == 0; i++) {
        const CsvSortKey *key = &sorter->sort.keys[i];

        order = (i + 1) * csv_sort_key_compare(key->ordering.type.kind, key,
                                               csv_row_sets_cell(sets, id, key->column),
                                               csv_vector_stored(&kept->columns[key->column], 0));
    }
    MemoryContextSwitchTo(caller);
    MemoryContextReset(sorter->sort.scratch->memory);
    return order;
}

static int compare_runs(Datum a, Datum b, void *sorter)
{
    const CsvVector *last = ((Run *) DatumGetPointer(a))->last->columns;

    return -compare_rows(sorter, &last, 0, ((Run *) DatumGetPointer(b))->last);
}

CsvSorter *csv_sorter_create(const CsvSortKey *keys, int key_count, int width)
{
    CsvSorter *sorter = palloc(sizeof *sorter);
    size_t least_block = LEAST_BLOCK_BYTES + 4 * sizeof(CsvVector) * width;
    size_t budget = Max((size_t) work_mem * 1024, least_block * 2 * LEAST_FAN_IN);
    size_t block_bytes = Max(budget / 2 / USUAL_FAN_IN, least_block);

    *sorter = (CsvSorter){
        {keys, key_count, .scratch = palloc(sizeof(CsvArena))},
        .width = width,
        .budget = budget,
        .block_bytes = block_bytes,
        .merging = binaryheap_allocate((int) (budget / 2 / block_bytes), compare_runs, sorter)};
    csv_arena_init(sorter->sort.scratch);
    for (int i = 0; i < key_count; i++)
        sorter->key_width = Max(sorter->key_width, keys[i].column + 1);
    return sorter;
}

/* No row that is still unread can come before this run's last. NULL if all are read. */
static Run *run_furthest_behind(const CsvSorter *sorter)
{
    return binaryheap_empty(sorter->merging)
               ? NULL
               : (Run *) DatumGetPointer(binaryheap_first(sorter->merging));
}

static void free_run(Run *run)
{
    if (run->last)
        pfree(run->last);
    pfree(run);
}

/* Piles up the next block of a run, which then joins the merge unless it has ended. */
static void read_ahead(CsvSorter *sorter, Run *run)
{
    CsvBlock *block = csv_block_read(run->file, &run->next);

    pile_up(&sorter->pile, block);
    keep_keys(sorter, &run->last, &(const CsvVector *){block->columns}, block->count - 1);
    if (--run->blocks > 0)
        binaryheap_add(sorter->merging, PointerGetDatum(run));
    else
        free_run(run);
}

/* Leaves a pile of only the rows that were not ready. */
static void restart_pile(CsvSorter *sorter)
{
    Pile *pile = &sorter->pile, rest = {NIL};

    if (pile->taken > 0)
        keep_keys(sorter, &sorter->previous, sorter->sort.sets,
                  sorter->sort.items[pile->taken - 1].id);
    while (pile->taken < pile->count)
        pile_up(&rest, take_rows(sorter, pile->count));
    list_free_deep(pile->blocks);
    *pile = rest;
}

/* Fills the pile from the runs, and finds the rows in it that no unread one can precede. */
static void merge_some(CsvSorter *sorter)
{
    Pile *pile = &sorter->pile;
    /* Rows may be so long that one of each run passes the budget. */
    size_t budget = Max(sorter->budget, 2 * pile->bytes);
    Run *behind;

    while (run_furthest_behind(sorter) && !is_full(pile, budget))
        read_ahead(sorter, (Run *) DatumGetPointer(binaryheap_remove_first(sorter->merging)));
    behind = run_furthest_behind(sorter);
    sort_pile(sorter);
    for (uint32 early = 0; behind && early < pile->ready;) {
        uint32 middle = early + (pile->ready - early) / 2;

        if (compare_rows(sorter, sorter->sort.sets, sorter->sort.items[middle].id, behind->last) >
            0)
            pile->ready = middle;
        else
            early = middle + 1;
    }
}

static CsvBlock *next_in_order(CsvSorter *sorter)
{
    Pile *pile = &sorter->pile;

    while (pile->taken == pile->ready) {
        if (!run_furthest_behind(sorter))
            return NULL;
        restart_pile(sorter);
        merge_some(sorter);
    }
    if (pile->taken == 0) {
        int order = sorter->previous ? compare_rows(sorter, sorter->sort.sets,
                                                    sorter->sort.items[0].id, sorter->previous)
                                     : 1;

        sorter->sort.ties[0] = order == 0 ? sorter->sort.key_count : abs(order) - 1;
    }
    return take_rows(sorter, pile->ready);
}

static void empty_pile(CsvSorter *sorter)
{
    list_free_deep(sorter->pile.blocks);
    sorter->pile = (Pile){NIL};
    if (sorter->previous)
        pfree(sorter->previous);
    sorter->previous = NULL;
}

/* Of a sorted pile, or of the runs that are being merged. */
static void write_run(CsvSorter *sorter)
{
    CsvBlockFile *file = &sorter->files[sorter->writing];
    Run *run = palloc(sizeof *run);
    CsvBlock *block;

    *run = (Run){file, file->end};
    for (; (block = next_in_order(sorter)); run->blocks++) {
        csv_block_write(file, block);
        run->largest_block = Max(run->largest_block, block->size);
        pfree(block);
    }
    empty_pile(sorter);
    sorter->runs = lappend(sorter->runs, run);
    sorter->spills++;
}

void csv_sorter_add(CsvSorter *sorter, CsvBlock *block)
{
    if (is_full(&sorter->pile, sorter->budget)) {
        sort_pile(sorter);
        write_run(sorter);
    }
    pile_up(&sorter->pile, block);
}

/* Starts to merge the first runs. */
static void begin_merge(CsvSorter *sorter, int count)
{
    for (int i = 0; i < count; i++) {
        read_ahead(sorter, linitial(sorter->runs));
        sorter->runs = list_delete_first(sorter->runs);
    }
    merge_some(sorter);
}

/* How many of the first runs can be merged at once, with a block of each in memory. */
static int fan_in(const CsvSorter *sorter)
{
    const int most = Min(list_length(sorter->runs), sorter->merging->bh_space);
    size_t bytes = 0;

    for (int count = 0; count < most; count++) {
        bytes += ((Run *) list_nth(sorter->runs, count))->largest_block;
        if (bytes > sorter->budget && count >= LEAST_FAN_IN)
            return count;
    }
    return most;
}

/* Merges as few runs into longer ones as lets all that are left be read at once. */
static void reduce_runs(CsvSorter *sorter)
{
    int old = 0; /* the first so many are in the file that is not being written */
    int excess;

    while ((excess = list_length(sorter->runs) - fan_in(sorter)) > 0) {
        int count;

        if (old == 0) {
            old = list_length(sorter->runs);
            sorter->writing = !sorter->writing;
            csv_block_file_close(&sorter->files[sorter->writing]);
        }
        count = Min(Min(old, excess + 1), fan_in(sorter));
        begin_merge(sorter, count);
        write_run(sorter);
        old -= count;
    }
}

CsvBlock *csv_sorter_next(CsvSorter *sorter)
{
    if (!sorter->draining) {
        sorter->draining = true;
        sort_pile(sorter);
        if (sorter->runs != NIL) {
            write_run(sorter);
            reduce_runs(sorter);
            begin_merge(sorter, list_length(sorter->runs));
        }
    }
    return next_in_order(sorter);
}

void csv_sorter_reset(CsvSorter *sorter)
{
    empty_pile(sorter);
    for (int i = 0; i < sorter->merging->bh_size; i++)
        free_run((Run *) DatumGetPointer(sorter->merging->bh_nodes[i]));
    binaryheap_reset(sorter->merging);
    list_free_deep(sorter->runs);
    sorter->runs = NIL;
    csv_block_file_close(&sorter->files[0]);
    csv_block_file_close(&sorter->files[1]);
    sorter->draining = false;
}

int64 csv_sorter_spills(const CsvSorter *sorter)
{
    return sorter->spills;
}
