#include "postgres.h"

#include "commands/tablespace.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/wait_event.h"

#include "exec/spill.h"
#include "table/compat.h"

#define MIN_SEGMENT_SIZE 1000
#define MAX_SEGMENT_SIZE 24000

void csv_run_init(CsvRun *run)
{
    memset(run, 0, offsetof(CsvRun, held));
}

CsvSpill *csv_spill_attach(CsvRun *runs, int run_count, int own, SharedFileSet *file_set, int id)
{
    CsvSpill *spill = palloc(sizeof *spill);

    *spill = (CsvSpill){runs,      run_count,
                        own,       file_set,
                        id,        palloc0(run_count * sizeof(File)),
                        palloc(1), .memory = CurrentMemoryContext};
    spill->segment_size =
        Min(Max((int64) work_mem * 1024 / 2 / CSV_PARTITIONS, MIN_SEGMENT_SIZE), MAX_SEGMENT_SIZE);
    return spill;
}

CsvSpill *csv_spill_create(void)
{
    CsvRun *run = palloc(sizeof *run);

    csv_run_init(run);
    return csv_spill_attach(run, 1, 0, NULL, 0);
}

void csv_spill_close(CsvSpill *spill)
{
    for (int i = 0; i < spill->run_count; i++)
        if (spill->files[i] > 0)
            FileClose(spill->files[i]);
    if (!spill->file_set)
        pfree(spill->runs);
    for (int i = 0; i < CSV_PARTITIONS; i++)
        if (spill->open[i].data)
            pfree(spill->open[i].data);
    list_free_deep(spill->unread);
    pfree(spill->files);
    pfree(spill->buffer);
    pfree(spill);
}

static File file_of(CsvSpill *spill, int writer)
{
    File *file = &spill->files[writer];
    char name[32];

    if (*file > 0)
        return *file;
    snprintf(name, sizeof name, "csv%d.%d", spill->id, writer);
    PrepareTempTablespaces();
    if (!spill->file_set)
        *file = OpenTemporaryFile(false);
    else if (writer == spill->own)
        *file = csv_file_set_create(spill->file_set, name);
    else
        *file = csv_file_set_open(spill->file_set, name);
    if (*file <= 0)
        ereport(ERROR, errcode_for_file_access(),
                errmsg("could not open temporary file \"%s\": %m", name));
    return *file;
}

void csv_segment_begin(StringInfo segment)
{
    segment->len = sizeof(CsvSegment);
}

static void write_file(File file, const StringInfo segment, int64 offset)
{
    for (int done = 0; done < segment->len;) {
        int size = (int) FileWrite(file, segment->data + done, segment->len - done, offset + done,
                                   WAIT_EVENT_BUFFILE_WRITE);

        if (size <= 0)
            ereport(ERROR, errcode_for_file_access(),
                    errmsg("could not write to file \"%s\": %m", FilePathName(file)));
        done += size;
    }
}

CsvSegment csv_spill_append(CsvSpill *spill, StringInfo segment, CsvSegment earlier)
{
    CsvRun *run = &spill->runs[spill->own];
    CsvSegment written = {run->held_size, segment->len, spill->own};

    memcpy(segment->data, &earlier, sizeof earlier);
    if (run->held_size + segment->len <= CSV_SPILL_HELD) {
        memcpy(run->held + run->held_size, segment->data, segment->len);
        run->held_size += segment->len;
    } else {
        write_file(file_of(spill, spill->own), segment, run->file_size);
        written.offset = CSV_SPILL_HELD + run->file_size;
        run->file_size += segment->len;
    }
    return written;
}

void csv_spill_enlarge(CsvSpill *spill, int partition, size_t size)
{
    StringInfo segment = &spill->open[partition];
    MemoryContext caller = MemoryContextSwitchTo(spill->memory);

    if (!segment->data) {
        initStringInfo(segment);
        csv_segment_begin(segment);
    }
    enlargeStringInfo(segment, (int) Min(size, PG_INT32_MAX));
    MemoryContextSwitchTo(caller);
}

static void file_segment(CsvSpill *spill, int partition, bool keep_buffer)
{
    CsvSegment *last = &spill->runs[spill->own].last[partition];
    StringInfo segment = &spill->open[partition];

    CHECK_FOR_INTERRUPTS();
    if (segment->len > (int) sizeof(CsvSegment))
        *last = csv_spill_append(spill, segment, *last);
    csv_segment_begin(segment);
    if (keep_buffer)
        return;
    pfree(segment->data);
    *segment = (StringInfoData){NULL};
}

/* A buffer that a long record has enlarged is given back. */
void csv_spill_file(CsvSpill *spill, int partition)
{
    file_segment(spill, partition, spill->open[partition].maxlen <= 2 * MAX_SEGMENT_SIZE);
}

void csv_spill_finish(CsvSpill *spill)
{
    for (int partition = 0; partition < CSV_PARTITIONS; partition++)
        if (spill->open[partition].data)
            file_segment(spill, partition, false);
}

static void read_bytes(CsvSpill *spill, const CsvSegment *segment, void *out, int size)
{
    File file;

    CHECK_FOR_INTERRUPTS();
    if (segment->offset < CSV_SPILL_HELD) {
        memcpy(out, spill->runs[segment->writer].held + segment->offset, size);
        return;
    }
    file = file_of(spill, segment->writer);
    if (FileRead(file, out, size, segment->offset - CSV_SPILL_HELD, WAIT_EVENT_BUFFILE_READ) !=
        size)
        ereport(ERROR, errcode_for_file_access(),
                errmsg("could not read file \"%s\": %m", FilePathName(file)));
}

void csv_spill_open(CsvSpill *spill, int partition)
{
    MemoryContext caller = MemoryContextSwitchTo(spill->memory);

    for (int writer = 0; writer < spill->run_count; writer++) {
        for (CsvSegment at = spill->runs[writer].last[partition]; at.size > 0;) {
            CsvSegment *segment = palloc(sizeof *segment);

            *segment = at;
            spill->unread = lappend(spill->unread, segment);
            read_bytes(spill, segment, &at, sizeof at);
        }
    }
    MemoryContextSwitchTo(caller);
}

bool csv_spill_next(CsvSpill *spill, CsvSpan *records)
{
    if (spill->unread == NIL)
        return false;
    *records = csv_spill_read(spill, llast(spill->unread));
    pfree(llast(spill->unread));
    spill->unread = list_delete_last(spill->unread);
    return true;
}

CsvSpan csv_spill_read(CsvSpill *spill, const CsvSegment *segment)
{
    size_t needed = (size_t) segment->size + CSV_PADDING;

    if (needed > spill->buffer_size) {
        spill->buffer_size = needed + needed / 4;
        spill->buffer = repalloc_huge(spill->buffer, spill->buffer_size);
    }
    read_bytes(spill, segment, spill->buffer, segment->size);
    return (CsvSpan){spill->buffer + sizeof *segment, segment->size - (uint32) sizeof *segment};
}
