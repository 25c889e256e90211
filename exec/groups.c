#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "exec/groups.h"

#define SEGMENT_SIZE (128 * 1024)
#define CACHED_BUDGET (1536 * 1024)

/* Each level takes the next bits of the hash. */
#define MAX_DEPTH (60 / CSV_PARTITION_BITS)

typedef struct Level {
    CsvSpill *spill;
    uint32 next_partition;
} Level;

CsvGroups *csv_groups_create(const CsvKeySpec *keys, int key_count, List *accumulators,
                             size_t budget, int capacity)
{
    CsvGroups *groups = palloc0(sizeof *groups);
    size_t state_size = 0;
    ListCell *cell;

    groups->accumulators = accumulators;
    groups->budget = budget;
    groups->capacity = capacity;
    groups->memory = CurrentMemoryContext;
    groups->state_memory =
        AllocSetContextCreate(CurrentMemoryContext, "csv_fdw states", ALLOCSET_SMALL_SIZES);
    foreach (cell, accumulators) {
        CsvAccumulator *accumulator = lfirst(cell);

        accumulator->offset = state_size;
        accumulator->memory = groups->state_memory;
        state_size += accumulator->kind->size;
    }
    csv_arena_init(&groups->scratch);
    groups->table =
        csv_keys_create(keys, key_count, state_size, budget, capacity, &groups->scratch);
    groups->states = palloc(capacity * sizeof(char *));
    groups->records = palloc(capacity * sizeof(char *));
    groups->rows = csv_rows_make(capacity);
    groups->vectors = palloc(key_count * sizeof(CsvVector));
    groups->keys = palloc(key_count * sizeof(CsvVector *));
    for (int i = 0; i < key_count; i++) {
        csv_vector_init(&groups->vectors[i], keys[i].type, capacity);
        groups->keys[i] = &groups->vectors[i];
    }
    initStringInfo(&groups->segment);
    return groups;
}

static void clear_table(CsvGroups *groups)
{
    csv_keys_clear(groups->table);
    MemoryContextReset(groups->state_memory);
    groups->next_entry = 0;
    groups->rows_since_flush = 0;
}

static void pop_level(CsvGroups *groups)
{
    Level *level = llast(groups->levels);

    groups->levels = list_delete_last(groups->levels);
    csv_spill_close(level->spill);
    pfree(level);
}

void csv_groups_reset(CsvGroups *groups)
{
    clear_table(groups);
    groups->table->budget = groups->budget;
    while (groups->levels != NIL)
        pop_level(groups);
    if (groups->spill)
        csv_spill_close(groups->spill);
    groups->spill = NULL;
    groups->shared_partition = NULL;
}

void csv_groups_share(CsvGroups *groups, CsvSpill *spill, pg_atomic_uint32 *next_partition)
{
    groups->spill = spill;
    groups->shared_partition = next_partition;
}

/*
 * A group's record is its cells, its state, and then each thing that they point at. This visits
 * those things in order: to append them to `out`, or else to point the cells at them in `*in`.
 */
CSV_INLINE void move_reference(const CsvType *type, CsvCell *cell, StringInfo out, char **in)
{
    size_t size;

    if (!out)
        cell->value.text = *in;
    size = csv_cell_size(type, *cell);
    if (!out) {
        *in += MAXALIGN(size);
        return;
    }
    enlargeStringInfo(out, (int) MAXALIGN(size));
    memset(out->data + out->len + MAXALIGN_DOWN(size), 0, MAXALIGN(size) - MAXALIGN_DOWN(size));
    memcpy(out->data + out->len, cell->value.text, size);
    out->len += (int) MAXALIGN(size);
}

CSV_INLINE void move_references(const CsvGroups *groups, CsvCell *cells, char *state,
                                StringInfo out, char **in)
{
    const CsvKeyTable *table = groups->table;
    ListCell *cell;

    for (int i = 0; i < table->key_count; i++)
        if (cells[i].extra != CSV_NULL_CELL &&
            csv_cell_is_reference(&table->keys[i].spec.type, cells[i]))
            move_reference(&table->keys[i].spec.type, &cells[i], out, in);
    foreach (cell, groups->accumulators) {
        const CsvAccumulator *accumulator = lfirst(cell);

        for (int i = 0; i < accumulator->kind->references; i++) {
            CsvCell *reference =
                accumulator->kind->reference(accumulator, state + accumulator->offset, i);

            if (reference)
                move_reference(&accumulator->pointed_at, reference, out, in);
        }
    }
}

static void write_record(CsvGroups *groups, uint32 entry)
{
    const CsvKeyTable *table = groups->table;
    StringInfo out = &groups->segment;
    int cells_size = table->key_count * (int) sizeof(CsvCell);

    if (out->maxlen - out->len <= cells_size + (int) table->state_size)
        enlargeStringInfo(out, cells_size + (int) table->state_size);
    for (int i = 0; i < table->key_count; i++)
        ((CsvCell *) (out->data + out->len))[i] = csv_keys_cells(table, entry)[i];
    if (table->state_size > 0)
        memcpy(out->data + out->len + cells_size, csv_keys_state(table, entry), table->state_size);
    out->len += cells_size + (int) table->state_size;
    move_references(groups, csv_keys_cells(table, entry), csv_keys_state(table, entry), out, NULL);
}

/* Lists the entries by partition, in the table's slots, which are about to be cleared. */
static void sort_by_partition(const CsvGroups *groups, uint32 *ends)
{
    const CsvKeyTable *table = groups->table;
    int shift = 64 - CSV_PARTITION_BITS * (list_length(groups->levels) + 1);
    uint32 *partitions = table->slots + table->count;
    uint32 total = 0;

    for (uint32 entry = 0; entry < table->count; entry++) {
        CHECK_FOR_INTERRUPTS();
        partitions[entry] = csv_keys_hash(table, entry) >> shift & (CSV_PARTITIONS - 1);
        ends[partitions[entry]]++;
    }
    for (int i = 0; i < CSV_PARTITIONS; i++) {
        total += ends[i];
        ends[i] = total - ends[i];
    }
    for (uint32 entry = 0; entry < table->count; entry++)
        table->slots[ends[partitions[entry]]++] = entry;
}

static void flush(CsvGroups *groups)
{
    const CsvKeyTable *table = groups->table;
    MemoryContext caller = MemoryContextSwitchTo(groups->memory);
    uint32 ends[CSV_PARTITIONS] = {0};

    if (!groups->spill)
        groups->spill = csv_spill_create();
    sort_by_partition(groups, ends);
    csv_segment_begin(&groups->segment);
    for (uint32 partition = 0, at = 0; partition < CSV_PARTITIONS; partition++) {
        for (; at < ends[partition]; at++) {
            uint32 ahead = table->slots[Min(at + 8, table->count - 1)];

            CHECK_FOR_INTERRUPTS();
            __builtin_prefetch(csv_keys_cells(table, ahead));
            __builtin_prefetch(csv_keys_state(table, ahead));
            write_record(groups, table->slots[at]);
            if (groups->segment.len >= SEGMENT_SIZE)
                csv_spill_write(groups->spill, (int) partition, &groups->segment);
        }
        csv_spill_write(groups->spill, (int) partition, &groups->segment);
    }
    clear_table(groups);
    MemoryContextSwitchTo(caller);
}

void csv_groups_find(CsvGroups *groups, const CsvVector *const *keys, CsvRows rows)
{
    MemoryContext caller;

    if (list_length(groups->levels) < MAX_DEPTH &&
        csv_keys_full(groups->table, rows.count,
                      MemoryContextMemAllocated(groups->state_memory, false))) {
        bool merges_little = groups->table->count > groups->rows_since_flush * 0.7;

        flush(groups);
        groups->flushes++;
        /* Then a large table only misses the cache, and the merging is better left for the end. */
        if (merges_little && groups->table->budget > CACHED_BUDGET)
            csv_keys_restart(groups->table, CACHED_BUDGET);
    }
    groups->rows_since_flush += rows.count;
    csv_arena_reset(&groups->scratch);
    caller = MemoryContextSwitchTo(groups->scratch.memory);
    csv_keys_find(groups->table, keys, rows, true, groups->states);
    MemoryContextSwitchTo(caller);
}

void csv_groups_finish(CsvGroups *groups)
{
    if (groups->spill)
        flush(groups);
}

static void merge_records(CsvGroups *groups, int count)
{
    MemoryContext caller;
    ListCell *cell;

    csv_rows_set_all(&groups->rows, count);
    csv_groups_find(groups, groups->keys, groups->rows);
    caller = MemoryContextSwitchTo(groups->scratch.memory);
    foreach (cell, groups->accumulators) {
        const CsvAccumulator *accumulator = lfirst(cell);

        for (int row = 0; row < count; row++)
            accumulator->kind->merge(accumulator, groups->states[row] + accumulator->offset,
                                     groups->records[row] + accumulator->offset);
    }
    MemoryContextSwitchTo(caller);
}

static void merge_segment(CsvGroups *groups, CsvSpan bytes)
{
    const CsvKeyTable *table = groups->table;
    char *at = (char *) bytes.data;

    while (at < bytes.data + bytes.size) {
        int count = 0;

        for (; count < groups->capacity && at < bytes.data + bytes.size; count++) {
            CsvCell *cells = (CsvCell *) at;

            groups->records[count] = (char *) (cells + table->key_count);
            at = groups->records[count] + table->state_size;
            move_references(groups, cells, groups->records[count], NULL, &at);
            for (int i = 0; i < table->key_count; i++)
                csv_vector_set_stored(&groups->vectors[i], count, cells[i]);
        }
        merge_records(groups, count);
    }
}

/* Fills the table with the next partition that has any groups and fits. */
static bool load_partition(CsvGroups *groups)
{
    do {
        Level *level;
        uint32 partition;
        List *segments;
        ListCell *cell;

        clear_table(groups);
        if (groups->spill) {
            csv_keys_restart(groups->table, groups->budget);
            level = palloc(sizeof *level);
            *level = (Level){groups->spill};
            groups->levels = lappend(groups->levels, level);
            groups->spill = NULL;
        }
        if (groups->levels == NIL)
            return false;
        level = llast(groups->levels);
        partition = level->spill->file_set ? pg_atomic_fetch_add_u32(groups->shared_partition, 1)
                                           : level->next_partition++;
        if (partition >= CSV_PARTITIONS) {
            pop_level(groups);
            continue;
        }
        segments = csv_spill_segments(level->spill, (int) partition);
        foreach (cell, segments)
            merge_segment(groups, csv_spill_read(level->spill, lfirst(cell)));
        list_free_deep(segments);
        csv_groups_finish(groups);
    } while (groups->table->count == 0);
    return true;
}

CsvRows csv_groups_drain(CsvGroups *groups)
{
    const CsvKeyTable *table = groups->table;
    int count;

    CHECK_FOR_INTERRUPTS();
    if (groups->next_entry == table->count) {
        MemoryContext caller = MemoryContextSwitchTo(groups->memory);

        (void) load_partition(groups);
        MemoryContextSwitchTo(caller);
    }
    count = (int) Min(table->count - groups->next_entry, (uint32) groups->capacity);
    for (int row = 0; row < count; row++, groups->next_entry++) {
        groups->states[row] = csv_keys_state(table, groups->next_entry);
        for (int i = 0; i < table->key_count; i++)
            csv_vector_set_stored(&groups->vectors[i], row,
                                  csv_keys_cells(table, groups->next_entry)[i]);
    }
    csv_rows_set_all(&groups->rows, count);
    return groups->rows;
}
