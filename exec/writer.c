#include "postgres.h"

#include "common/hashfn.h"
#include "lib/stringinfo.h"
#include "miscadmin.h"
#include "utils/hsearch.h"
#include "utils/memutils.h"

#include "exec/recorder.h"
#include "exec/writer.h"

/* Records are staged once one file has this many bytes waiting, or all of them have that many. */
#define BLOCK_SIZE (512 * 1024)
#define MAX_HELD ((size_t) 8 * 1024 * 1024)
#define MAX_BUFFERS 16384

/* The records that wait for one staged file. */
typedef struct Sink {
    const char *partition;
    CsvStaged *staged;
    StringInfoData records; /* its data is NULL between flushes of all sinks */
    bool verified;
} Sink;

struct CsvWriter {
    CsvHolder *holder;
    const CsvTable *table;
    MemoryContext row_memory;
    MemoryContext block_memory;
    MemoryContext held_memory;
    /* From the first row on: */
    CsvTarget *target;
    CsvRecorder *recorder;
    HTAB *sinks;
    Sink *last;
    List *filled; /* the sinks that have a buffer */
    size_t held;
};

static void flush_sink(CsvWriter *writer, Sink *sink)
{
    MemoryContext caller = MemoryContextSwitchTo(writer->block_memory);

    CHECK_FOR_INTERRUPTS();
    if (sink->records.len > 0)
        csv_target_write(writer->target, sink->staged,
                         (CsvSpan){sink->records.data, sink->records.len});
    writer->held -= sink->records.len;
    sink->records.len = 0;
    if (!sink->verified)
        csv_target_verify(writer->target, sink->staged);
    /* Under a header, no later row can change how the file is read. */
    sink->verified = writer->target->shape.has_header || writer->target->shape.lacks_header;
    MemoryContextSwitchTo(caller);
    MemoryContextReset(writer->block_memory);
}

static void flush(void *context)
{
    CsvWriter *writer = context;
    ListCell *cell;

    foreach (cell, writer->filled)
        flush_sink(writer, lfirst(cell));
    foreach (cell, writer->filled)
        ((Sink *) lfirst(cell))->records.data = NULL;
    writer->filled = NIL;
    MemoryContextReset(writer->held_memory);
}

CsvWriter *csv_writer_begin(Relation relation)
{
    CsvHolder *holder = csv_staging_hold();
    MemoryContext caller = MemoryContextSwitchTo(holder->memory);
    CsvWriter *writer = palloc0(sizeof *writer);

    writer->holder = holder;
    writer->table = csv_table_open(relation);
    csv_target_check(writer->table);
    writer->row_memory =
        AllocSetContextCreate(holder->memory, "csv_fdw row", ALLOCSET_DEFAULT_SIZES);
    writer->block_memory =
        AllocSetContextCreate(holder->memory, "csv_fdw block", ALLOCSET_DEFAULT_SIZES);
    writer->held_memory =
        AllocSetContextCreate(holder->memory, "csv_fdw records", ALLOCSET_DEFAULT_SIZES);
    holder->flush = flush;
    holder->context = writer;
    MemoryContextSwitchTo(caller);
    return writer;
}

static uint32 hash_partition(const void *key, Size size)
{
    const char *partition = *(const char *const *) key;

    return hash_bytes((const unsigned char *) partition, (int) strlen(partition));
}

static int compare_partitions(const void *a, const void *b, Size size)
{
    return strcmp(*(const char *const *) a, *(const char *const *) b);
}

/* Waits for the first row, so that a statement without any touches no file. */
static void open_target(CsvWriter *writer)
{
    MemoryContext caller = MemoryContextSwitchTo(writer->holder->memory);
    HASHCTL sinks = {.keysize = sizeof(char *),
                     .entrysize = sizeof(Sink),
                     .hash = hash_partition,
                     .match = compare_partitions,
                     .hcxt = writer->holder->memory};

    writer->target = csv_target_open(writer->table, writer->holder, false);
    writer->recorder = csv_recorder_create(writer->target);
    writer->sinks = hash_create("csv_fdw partitions", 16, &sinks,
                                HASH_ELEM | HASH_FUNCTION | HASH_COMPARE | HASH_CONTEXT);
    MemoryContextSwitchTo(caller);
}

static Sink *find_sink(CsvWriter *writer, const char *partition)
{
    if (writer->last && strcmp(writer->last->partition, partition) == 0)
        return writer->last;
    writer->last = hash_search(writer->sinks, &partition, HASH_FIND, NULL);
    if (!writer->last) {
        Sink sink = {MemoryContextStrdup(writer->holder->memory, partition),
                     csv_target_stage(writer->target, partition)};

        writer->last = hash_search(writer->sinks, &sink.partition, HASH_ENTER, NULL);
        *writer->last = sink;
    }
    return writer->last;
}

static void hold_record(CsvWriter *writer, Sink *sink, CsvSpan record)
{
    if (!sink->records.data) {
        MemoryContext caller = MemoryContextSwitchTo(writer->held_memory);

        initStringInfo(&sink->records);
        writer->filled = lappend(writer->filled, sink);
        MemoryContextSwitchTo(caller);
    }
    appendBinaryStringInfoNT(&sink->records, record.data, (int) record.size);
    writer->held += record.size;
    if (sink->records.len >= BLOCK_SIZE && list_length(writer->filled) == 1)
        flush_sink(writer, sink);
    else if (writer->held >= MAX_HELD || list_length(writer->filled) >= MAX_BUFFERS)
        flush(writer);
}

void csv_writer_add(CsvWriter *writer, const Datum *values, const bool *nulls)
{
    MemoryContext caller = MemoryContextSwitchTo(writer->row_memory);
    Sink *sink;

    if (!writer->target)
        open_target(writer);
    sink = find_sink(writer, csv_recorder_partition(writer->recorder, values, nulls));
    hold_record(writer, sink,
                csv_recorder_record(writer->recorder, values, nulls,
                                    sink->records.len == 0 && sink->staged->size == 0));
    MemoryContextSwitchTo(caller);
    MemoryContextReset(writer->row_memory);
}

void csv_writer_end(CsvWriter *writer)
{
    flush(writer);
    csv_staging_release(writer->holder);
}
