#include "postgres.h"

#include "miscadmin.h"

#include "exec/spool.h"

struct CsvSpoolEntry {
    CsvSpoolEntry *earlier;
    CsvSpoolEntry *later;
    CsvBlock *block; /* NULL while it is only in the file */
    int64 first;
    int64 end;
    int holders;
    bool trimmed;
    bool filed;
    CsvBlockPlace place;
};

struct CsvSpool {
    CsvBlockSource source;
    void *context;
    MemoryContext memory;
    List *readers;

    CsvSpoolEntry *oldest;
    CsvSpoolEntry *newest;
    int64 end;
    bool ended;
    size_t bytes; /* of the blocks that are not filed */
    CsvBlockFile file;
    int64 filed;
};

CsvSpool *csv_spool_create(CsvBlockSource source, void *context)
{
    CsvSpool *spool = palloc(sizeof *spool);

    *spool = (CsvSpool){source, context, CurrentMemoryContext};
    return spool;
}

CsvSpoolReader *csv_spool_reader(CsvSpool *spool)
{
    CsvSpoolReader *reader = palloc(sizeof *reader);

    *reader = (CsvSpoolReader){spool};
    spool->readers = lappend(spool->readers, reader);
    return reader;
}

/* Frees what nothing needs any more. */
static void tidy(CsvSpoolEntry *entry)
{
    if (entry->holders > 0 || !(entry->filed || entry->trimmed))
        return;
    if (entry->block)
        pfree(entry->block);
    entry->block = NULL;
    if (entry->trimmed)
        pfree(entry);
}

static void let_go(CsvSpoolEntry *entry)
{
    if (!entry)
        return;
    entry->holders--;
    tidy(entry);
}

void csv_spool_trim(CsvSpool *spool, int64 position)
{
    while (spool->oldest && spool->oldest->end <= position) {
        CsvSpoolEntry *entry = spool->oldest;

        spool->oldest = entry->later;
        *(entry->later ? &entry->later->earlier : &spool->newest) = NULL;
        spool->bytes -= entry->filed ? 0 : entry->block->size;
        spool->filed -= entry->filed;
        entry->trimmed = true;
        tidy(entry);
    }
    if (spool->filed == 0)
        spool->file.end = (CsvBlockPlace){0};
}

void csv_spool_reset(CsvSpool *spool)
{
    ListCell *cell;

    foreach (cell, spool->readers) {
        CsvSpoolReader *reader = lfirst(cell);

        let_go(reader->held[0]);
        let_go(reader->held[1]);
        *reader = (CsvSpoolReader){spool};
    }
    csv_spool_trim(spool, spool->end);
    csv_block_file_close(&spool->file);
    spool->end = 0;
    spool->ended = false;
}

static bool extend(CsvSpool *spool)
{
    CsvBlock *block = spool->ended ? NULL : spool->source(spool->context);
    CsvSpoolEntry *entry;

    spool->ended = !block;
    if (!block)
        return false;
    if (spool->newest)
        tidy(spool->newest);
    entry = palloc(sizeof *entry);
    *entry = (CsvSpoolEntry){spool->newest,
                             .block = block,
                             .first = spool->end,
                             .end = spool->end + block->count,
                             .filed = spool->bytes > (size_t) work_mem * 1024,
                             .place = spool->file.end};
    *(spool->newest ? &spool->newest->later : &spool->oldest) = entry;
    spool->newest = entry;
    spool->end = entry->end;
    if (entry->filed)
        csv_block_write(&spool->file, block);
    spool->bytes += entry->filed ? 0 : block->size;
    spool->filed += entry->filed;
    return true;
}

static CsvSpoolEntry *find_entry(const CsvSpoolReader *reader, int64 position)
{
    CsvSpoolEntry *entry = reader->held[0];

    if (!entry || entry->trimmed)
        entry = reader->spool->oldest;
    while (entry && (position < entry->first || position >= entry->end))
        entry = position < entry->first ? entry->earlier : entry->later;
    if (!entry)
        elog(ERROR, "row " INT64_FORMAT " of a window is no longer kept", position);
    return entry;
}

static void hold(CsvSpoolReader *reader, CsvSpoolEntry *entry)
{
    CsvBlockPlace place = entry->place;

    if (!entry->block)
        entry->block = csv_block_read(&reader->spool->file, &place);
    entry->holders++;
    let_go(reader->held[1]);
    *reader = (CsvSpoolReader){
        reader->spool, entry->block, entry->first, entry->block->count, {entry, reader->held[0]}};
}

int csv_spool_move(CsvSpoolReader *reader, int64 position)
{
    CsvSpool *spool = reader->spool;
    MemoryContext caller = MemoryContextSwitchTo(spool->memory);

    CHECK_FOR_INTERRUPTS();
    while (position >= spool->end && extend(spool))
        continue;
    if (position < spool->end)
        hold(reader, find_entry(reader, position));
    MemoryContextSwitchTo(caller);
    return position < spool->end ? (int) (position - reader->first) : -1;
}
