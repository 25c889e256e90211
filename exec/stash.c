#include "postgres.h"

#include "exec/stash.h"

CsvStash csv_stash_make(List *vectors)
{
    return (CsvStash){vectors, NULL, CurrentMemoryContext};
}

void csv_stash_clear(CsvStash *stash)
{
    if (stash->spill)
        csv_spill_close(stash->spill);
    *stash = (CsvStash){stash->vectors, NULL, stash->memory};
}

void csv_stash_add(CsvStash *stash, CsvRows rows, const uint64 *hashes)
{
    const int count = list_length(stash->vectors);
    MemoryContext caller = MemoryContextSwitchTo(stash->memory);
    CsvSpill *spill = stash->spill = stash->spill ? stash->spill : csv_spill_create();

    CSV_EACH_ROW (row, rows) {
        int partition = csv_partition_of_hash(hashes[row], 0);

        for (int i = 0; i < count; i++) {
            const CsvVector *vector = list_nth(stash->vectors, i);
            CsvCell cell = csv_vector_stored(vector, row);

            *(CsvCell *) csv_spill_take(spill, partition, sizeof cell) = cell;
            if (csv_stored_is_reference(&vector->type, cell))
                csv_spill_put_reference(spill, partition, &vector->type, cell);
        }
        csv_spill_end_record(spill, partition);
    }
    MemoryContextSwitchTo(caller);
}

void csv_stash_open(CsvStash *stash, int partition)
{
    if (!stash->spill)
        return;
    csv_spill_finish(stash->spill);
    csv_spill_open(stash->spill, partition);
}

int csv_stash_read(CsvStash *stash, int capacity)
{
    const int count = list_length(stash->vectors);
    char *at = stash->next;
    CsvSpan records;
    int row = 0;

    if (at == stash->end && stash->spill && csv_spill_next(stash->spill, &records)) {
        at = (char *) records.data;
        stash->end = at + records.size;
    }
    for (; row < capacity && at != stash->end; row++) {
        for (int i = 0; i < count; i++) {
            CsvVector *vector = list_nth(stash->vectors, i);
            CsvCell cell = *(CsvCell *) at;

            at += sizeof cell;
            if (csv_stored_is_reference(&vector->type, cell))
                csv_spill_link_reference(&vector->type, &cell, &at);
            csv_vector_set_stored(vector, row, cell);
        }
    }
    stash->next = at;
    return row;
}
