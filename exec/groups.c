#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "exec/groups.h"

#define CACHED_BUDGET (256 * 1024)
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
    /* A record of no bytes would be lost in a flush. */
    size_t state_size = key_count == 0 && accumulators == NIL ? sizeof(int64) : 0;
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
        groups->has_references |=
            accumulator->kind->references > 0 && !accumulator->pointed_at.by_value;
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
        groups->has_references |= !keys[i].type.by_value;
    }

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

CSV_INLINE void move_reference(const CsvGroups *groups, const CsvType *type, CsvCell *cell,
                               int partition, char **in)
{
    if (in)
        csv_spill_link_reference(type, cell, in);
    else
        csv_spill_put_reference(groups->spill, partition, type, *cell);
}

/*
 * A group's record is its cells, its state, and then each thing that they point at. This visits
 * those things in order: to point the cells at them in `*in`, or else to write them.
 */
CSV_INLINE void move_references(const CsvGroups *groups, CsvCell *cells, char *state, int partition,
                                char **in)
{
    const CsvKeyTable *table = groups->table;
    ListCell *cell;

    for (int i = 0; i < table->key_count; i++)
        if (csv_stored_is_reference(&table->keys[i].spec.type, cells[i]))
            move_reference(groups, &table->keys[i].spec.type, &cells[i], partition, in);
    foreach (cell, groups->accumulators) {
        const CsvAccumulator *accumulator = lfirst(cell);

        for (int i = 0; i < accumulator->kind->references; i++) {
            CsvCell *reference =
                accumulator->kind->reference(accumulator, state + accumulator->offset, i);

            if (reference)
                move_reference(groups, &accumulator->pointed_at, reference, partition, in);
        }
    }
}

static void flush(CsvGroups *groups)
{
    const CsvKeyTable table = *groups->table;
    const size_t cells_size = table.key_count * sizeof(CsvCell);
    const int level = list_length(groups->levels);
    MemoryContext caller = MemoryContextSwitchTo(groups->memory);
    CsvSpill *spill = groups->spill = groups->spill ? groups->spill : csv_spill_create();

    for (uint32 entry = 0; entry < table.count; entry++) {
        int partition = csv_partition_of_hash(csv_keys_hash(&table, entry), level);
        char *record = csv_spill_take(spill, partition, cells_size + table.state_size);
        CsvCell *cells = csv_keys_cells(&table, entry);
        char *state = csv_keys_state(&table, entry);

        (void) csv_copy_words(record, (char *) cells, cells_size);
        (void) csv_copy_words(record + cells_size, state, table.state_size);
        if (groups->has_references)
            move_references(groups, cells, state, partition, NULL);
        csv_spill_end_record(spill, partition);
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
    if (!groups->spill)
        return;
    flush(groups);
    csv_spill_finish(groups->spill);
}

/* Fills the vectors from the cells that lie before each of `ends`. */
static void load_keys(CsvGroups *groups, char *const *ends, int count)
{
    const int key_count = groups->table->key_count;

    for (int i = 0; i < key_count; i++) {
        CsvVector vector = groups->vectors[i];

        for (int row = 0; row < count; row++)
            csv_vector_set_stored(&vector, row, ((CsvCell *) ends[row])[i - key_count]);
        groups->vectors[i] = vector;
    }
    csv_rows_set_all(&groups->rows, count);
}

static void merge_records(CsvGroups *groups, int count)
{
    MemoryContext caller;
    ListCell *cell;

    load_keys(groups, groups->records, count);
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
    const size_t cells_size = groups->table->key_count * sizeof(CsvCell);
    const size_t state_size = groups->table->state_size;
    char *at = (char *) bytes.data, *end = at + bytes.size;

    while (at < end) {
        int count = 0;

        for (; count < groups->capacity && at < end; count++) {
            char *state = groups->records[count] = at + cells_size;

            at = state + state_size;
            if (groups->has_references)
                move_references(groups, (CsvCell *) (state - cells_size), state, 0, &at);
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
        CsvSpan records;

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
        csv_spill_open(level->spill, (int) partition);
        while (csv_spill_next(level->spill, &records))
            merge_segment(groups, records);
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
    for (int row = 0; row < count; row++) {
        groups->states[row] = csv_keys_state(table, groups->next_entry + row);
        groups->records[row] = (char *) csv_keys_cells(table, groups->next_entry + row + 1);
    }
    groups->next_entry += count;
    load_keys(groups, groups->records, count);
    return groups->rows;
}
