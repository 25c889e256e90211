#include "postgres.h"

#include "access/parallel.h"
#include "miscadmin.h"

#include "exec/cursor.h"
#include "exec/progress.h"
#include "table/access.h"

/* These bound a batch's vectors for a wide table, and the blanks that char(n) adds. */
#define BATCH_VALUES (128 * 1024)
#define BATCH_PADDING (2 * 1024 * 1024)
#define SMALL_BATCH_ROWS 32

static int batch_capacity(const CsvTable *table, int columns, double rows)
{
    int capacity = rows < SMALL_BATCH_ROWS ? SMALL_BATCH_ROWS : CSV_BATCH_ROWS;
    int64 padding = 1;

    for (int i = 0; i < table->column_count; i++) {
        int32 typmod = table->columns[i].typmod;
        Oid type = csv_base_type(table->columns[i].type, &typmod);
        padding += type == BPCHAROID || type == BPCHARARRAYOID ? Max(typmod, 0) : 0;
    }
    return (int) Max(Min(Min(capacity, BATCH_VALUES / Max(columns, 1)), BATCH_PADDING / padding),
                     1);
}

CsvCursor *csv_cursor_create(const CsvTable *table, int columns, double rows)
{
    const CsvOptions *options = &table->options;
    CsvCursor *cursor = palloc0(sizeof *cursor);

    cursor->table = table;
    cursor->memory = CurrentMemoryContext;
    cursor->columns = palloc0(table->column_count * sizeof(CsvColumnReader *));
    cursor->checked_columns = palloc(table->column_count * sizeof(int));
    for (int i = 0; options->on_error != CSV_ON_ERROR_STOP && i < table->column_count; i++)
        if (csv_column_can_fail(&table->columns[i]))
            cursor->checked_columns[cursor->checked_count++] = i;
    cursor->feed.source = csv_source_create(
        table, options->filename ? csv_access_root(options, options->filename) : NULL);
    csv_batch_init(&cursor->batch, cursor->feed.source,
                   batch_capacity(table, Max(columns, cursor->checked_count), rows));
    return cursor;
}

void csv_cursor_list_files(CsvCursor *cursor, MemoryContext statement)
{
    cursor->files = csv_files_list(cursor->table, statement);
    for (int i = 0; !cursor->wants_file && i < cursor->files->count; i++)
        csv_file_observe(cursor->table, cursor->files, &cursor->files->files[i]);
}

static bool wants_file(CsvCursor *cursor, const CsvFile *file)
{
    CsvSource *source = cursor->feed.source;
    bool wanted;

    if (!cursor->wants_file)
        return true;
    CHECK_FOR_INTERRUPTS();
    csv_source_close(source);
    source->file = file;
    csv_batch_reset(&cursor->batch);
    csv_rows_set_all(&cursor->batch.rows, 1);
    wanted = cursor->wants_file(cursor->context);
    csv_batch_reset(&cursor->batch);
    source->file = NULL;
    return wanted;
}

void csv_cursor_plan_pass(CsvCursor *cursor, CsvSchedule *schedule, uint64 chunk_size)
{
    CsvFileList *list = cursor->files;
    bool *wanted = palloc(list->count * sizeof *wanted);

    for (int i = 0; i < list->count; i++) {
        wanted[i] = wants_file(cursor, &list->files[i]);
        if (wanted[i])
            csv_file_observe(cursor->table, list, &list->files[i]);
    }
    csv_schedule_begin(schedule, chunk_size);
    csv_schedule_fill(schedule, list, wanted);
    pfree(wanted);
    csv_cursor_join(cursor, schedule);
}

void csv_cursor_join(CsvCursor *cursor, CsvSchedule *schedule)
{
    csv_feed_start(&cursor->feed, schedule);
    csv_batch_reset(&cursor->batch);
    cursor->feed.source->reader.count = cursor->next_record = 0;
    cursor->over_limit = cursor->replaying = false;
}

static void publish_counters(CsvCursor *cursor)
{
    cursor->pending[CSV_COUNT_BYTES] = cursor->feed.source->bytes_read;
    cursor->feed.source->bytes_read = 0;
    for (int i = 0; i < CSV_COUNTERS; i++) {
        if (cursor->pending[i] > 0)
            pg_atomic_fetch_add_u64(&cursor->feed.schedule->counters[i],
                                    (int64) cursor->pending[i]);
        cursor->pending[i] = 0;
    }
}

void csv_cursor_end_pass(CsvCursor *cursor)
{
    CsvSchedule *schedule = cursor->feed.schedule;

    if (!schedule)
        return;
    publish_counters(cursor);
    for (int i = 0; i < CSV_COUNTERS; i++)
        cursor->totals[i] += pg_atomic_read_u64(&schedule->counters[i]);
    cursor->most_rejected =
        Max(cursor->most_rejected, pg_atomic_read_u64(&schedule->counters[CSV_COUNT_REJECTED]));
    cursor->most_nulled =
        Max(cursor->most_nulled, pg_atomic_read_u64(&schedule->counters[CSV_COUNT_NULLED]));
    csv_cursor_join(cursor, NULL);
}

void csv_cursor_raise_pending(CsvCursor *cursor)
{
    const CsvBatch *batch = &cursor->batch;
    CsvProblem problem;

    if (batch->stop_row == batch->capacity)
        return;
    problem = csv_batch_problem(batch, batch->stop_row);
    if (cursor->over_limit) {
        problem.detail = psprintf("The last was: %s. %s", problem.reason, problem.detail);
        problem.reason = psprintf("more than reject_limit (" INT64_FORMAT ") bad records",
                                  cursor->table->options.reject_limit);
        problem.discreet_reason = NULL;
        problem.sqlstate = ERRCODE_INVALID_TEXT_REPRESENTATION;
        problem.hint = "csv_rejects() lists them all.";
    }
    csv_schedule_yield_to_earlier(cursor->feed.schedule, &cursor->feed.piece);
    csv_problem_raise(batch->source, &problem);
}

/* Counts a bad record that the table tolerates. False if it is one too many. */
static bool tolerate(CsvCursor *cursor, int row)
{
    const CsvOptions *options = &cursor->table->options;
    const CsvBatch *batch = &cursor->batch;
    pg_atomic_uint64 *counters = cursor->feed.schedule->counters;
    bool fatal = batch->flaws[row]->fatal;
    uint64 count =
        pg_atomic_add_fetch_u64(&counters[fatal ? CSV_COUNT_REJECTED : CSV_COUNT_NULLED], 1) +
        pg_atomic_read_u64(&counters[fatal ? CSV_COUNT_NULLED : CSV_COUNT_REJECTED]);
    CsvProblem problem;

    if (options->reject_limit > 0 && count > (uint64) options->reject_limit)
        return false;
    if (!cursor->on_reject && options->log_verbosity != CSV_LOG_VERBOSE)
        return true;
    problem = csv_batch_problem(batch, row);
    if (cursor->on_reject)
        cursor->on_reject(cursor->context, &problem, csv_batch_record(batch, row));
    else
        csv_problem_report(NOTICE, batch->source, &problem,
                           fatal ? "skipping bad record: " : "setting bad value to NULL: ");
    return true;
}

static void sift_rejects(CsvCursor *cursor)
{
    CsvBatch *batch = &cursor->batch;
    MemoryContext caller;

    for (int i = 0; i < cursor->checked_count; i++)
        (void) csv_cursor_convert(cursor, cursor->checked_columns[i]);
    caller = MemoryContextSwitchTo(batch->arena.memory);
    for (int row = 0; batch->flaw_count > 0 && row < batch->size && !cursor->over_limit; row++) {
        cursor->over_limit = batch->flaws[row] && !tolerate(cursor, row);
        batch->stop_row = cursor->over_limit ? row : batch->stop_row;
    }
    MemoryContextSwitchTo(caller);
    csv_batch_drop_flawed(batch, &batch->rows);
}

static bool next_window(CsvCursor *cursor)
{
    MemoryContext caller;
    bool found;

    csv_arena_reset(&cursor->batch.arena);
    caller = MemoryContextSwitchTo(cursor->batch.arena.memory);
    if (!cursor->feed.schedule) {
        if (!cursor->local)
            cursor->local =
                MemoryContextAllocHuge(cursor->memory, csv_schedule_size(cursor->files));
        MemoryContextSwitchTo(caller);
        csv_cursor_plan_pass(cursor, cursor->local, 0);
        MemoryContextSwitchTo(cursor->batch.arena.memory);
    }
    found = csv_feed_next(&cursor->feed);
    MemoryContextSwitchTo(caller);
    cursor->next_record = 0;
    publish_counters(cursor);
    if (found)
        csv_progress_report(cursor->table, cursor->feed.schedule);
    else
        csv_progress_end(cursor->table);
    return found;
}

bool csv_cursor_next(CsvCursor *cursor)
{
    CsvBatch *batch = &cursor->batch;

    do {
        CHECK_FOR_INTERRUPTS();
        csv_cursor_raise_pending(cursor);
        batch->rows.count = 0;
        if (cursor->next_record == batch->source->reader.count && !next_window(cursor))
            return false;
        csv_batch_load(batch, cursor->next_record);
        cursor->next_record += batch->size;
        if (!csv_batch_stops(batch))
            sift_rejects(cursor);
    } while (batch->rows.count == 0 && !cursor->shows_empty_batches);
    cursor->pending[CSV_COUNT_ROWS] += batch->rows.count;
    return true;
}

void csv_cursor_repeat_batch(CsvCursor *cursor)
{
    CsvBatch *batch = &cursor->batch;

    csv_cursor_raise_pending(cursor);
    /* Its flaws are counted, and lie in the arena. */
    memset(batch->flaws, 0, batch->capacity * sizeof(CsvFlaw *));
    batch->flaw_count = 0;
    csv_arena_reset(&batch->arena);
    batch->serial++;
}

void csv_cursor_replay(CsvCursor *cursor, int rows)
{
    csv_batch_reset(&cursor->batch);
    csv_rows_set_all(&cursor->batch.rows, rows);
    cursor->replaying = true;
}

CsvColumnReader *csv_cursor_column(CsvCursor *cursor, int column)
{
    if (!cursor->columns[column]) {
        MemoryContext caller = MemoryContextSwitchTo(cursor->memory);

        cursor->columns[column] =
            csv_column_reader_create(&cursor->table->columns[column], &cursor->batch);
        MemoryContextSwitchTo(caller);
    }
    return cursor->columns[column];
}

const CsvVector *csv_cursor_convert(CsvCursor *cursor, int column)
{
    CsvColumnReader *reader = csv_cursor_column(cursor, column);
    CsvBatch *batch = &cursor->batch;

    if (reader->converted != batch->serial && batch->rows.count > 0 && !cursor->replaying) {
        int flaws = batch->flaw_count;

        csv_column_read(reader, batch->rows);
        reader->converted = batch->serial;
        if (batch->flaw_count > flaws)
            csv_batch_drop_flawed(batch, &batch->rows);
    }
    return &reader->vector;
}

NullableDatum csv_cursor_value(CsvCursor *cursor, int column, uint16 row)
{
    CsvColumnReader *reader = csv_cursor_column(cursor, column);
    CsvBatch *batch = &cursor->batch;

    if (reader->converted != batch->serial) {
        csv_column_read(reader, (CsvRows){&row, 1});
        if (row >= batch->stop_row)
            csv_cursor_raise_pending(cursor);
    }
    return csv_column_value(reader, row);
}

void csv_cursor_close(CsvCursor *cursor)
{
    const CsvTable *table = cursor->table;

    csv_cursor_end_pass(cursor);
    csv_progress_end(table);
    csv_source_close(cursor->feed.source);
    if (IsParallelWorker() || table->options.log_verbosity == CSV_LOG_SILENT)
        return;
    if (cursor->most_rejected > 0)
        ereport(NOTICE, errmsg_plural("skipped " UINT64_FORMAT " bad record of table \"%s\"",
                                      "skipped " UINT64_FORMAT " bad records of table \"%s\"",
                                      cursor->most_rejected, cursor->most_rejected, table->name));
    if (cursor->most_nulled > 0)
        ereport(NOTICE,
                errmsg_plural("set bad values to NULL in " UINT64_FORMAT " record of table \"%s\"",
                              "set bad values to NULL in " UINT64_FORMAT " records of table \"%s\"",
                              cursor->most_nulled, cursor->most_nulled, table->name));
}
