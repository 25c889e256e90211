/*
 * Groups and their aggregate states, within a memory budget. A full table is flushed to partitions
 * by hash, and each partition is merged at the end. A parallel aggregate is the same thing: every
 * participant flushes, and then they share out the partitions.
 */
#ifndef CSV_EXEC_GROUPS_H
#define CSV_EXEC_GROUPS_H

#include "port/atomics.h"

#include "exec/accumulator.h"
#include "exec/keys.h"
#include "exec/spill.h"

typedef struct CsvGroups {
    CsvKeyTable *table;
    List *accumulators;
    bool has_references;
    size_t budget;
    uint64 rows_since_flush;
    int capacity; /* rows in a batch */
    MemoryContext memory;
    MemoryContext state_memory;
    CsvArena scratch;
    char **states;      /* by row, after csv_groups_find */
    CsvVector *vectors; /* of keys that are read back */
    const CsvVector **keys;
    CsvRows rows;
    char **records;

    CsvSpill *spill;
    pg_atomic_uint32 *shared_partition; /* the next to take, where the spill is shared */
    List *levels;                       /* spills being merged, the deepest last */
    uint32 next_entry;
    int64 flushes;
} CsvGroups;

/* Sets each accumulator's offset and memory. */
CsvGroups *csv_groups_create(const CsvKeySpec *keys, int key_count, List *accumulators,
                             size_t budget, int capacity);

/* Forgets all groups, and closes any files. */
void csv_groups_reset(CsvGroups *groups);

/* From here on it flushes to a spill that others share, and which it owns. */
void csv_groups_share(CsvGroups *groups, CsvSpill *spill, pg_atomic_uint32 *next_partition);

/* Sets groups->states for the rows, adding groups as needed. */
void csv_groups_find(CsvGroups *groups, const CsvVector *const *keys, CsvRows rows);

/* Says that this participant's rows are all in. All must say so before any drains. */
void csv_groups_finish(CsvGroups *groups);

/* Puts the next finished groups in `keys` and `states`, and returns their rows; none at the end. */
CsvRows csv_groups_drain(CsvGroups *groups);

#endif
