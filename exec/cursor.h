/*
 * The one way to read a table: batches of rows, whose columns are converted on demand. Scans,
 * aggregates, ANALYZE, csv_rejects and inference all use it, alone or as one of several
 * participants. It lives in the memory context that created it, and is released with it.
 */
#ifndef CSV_EXEC_CURSOR_H
#define CSV_EXEC_CURSOR_H

#include "exec/column.h"
#include "exec/feed.h"

typedef struct CsvCursor CsvCursor;
struct CsvCursor {
    const CsvTable *table;
    MemoryContext memory;
    CsvBatch batch;
    CsvColumnReader **columns; /* NULL until first asked for */

    /* Optional, and set by the caller: */
    bool (*wants_file)(void *context); /* judges row 0, of which only the path is known */
    void (*on_reject)(void *context, const CsvProblem *problem, CsvSpan record);
    void *context;
    bool shows_empty_batches; /* whose records are all skipped or bad */

    CsvFileList *files;
    CsvSchedule *local;
    CsvFeed feed; /* its schedule is NULL between passes */
    uint32 next_record;
    int *checked_columns; /* those that every query converts, so that all see the same rows */
    int checked_count;
    bool over_limit;
    bool replaying;

    uint64 pending[CSV_COUNTERS]; /* not yet added to the schedule's */
    uint64 totals[CSV_COUNTERS];  /* of finished passes */
    uint64 most_rejected;         /* in any one pass */
    uint64 most_nulled;
};

/* `columns` is about how many will be converted, and `rows` the table's estimate. */
CsvCursor *csv_cursor_create(const CsvTable *table, int columns, double rows);

/* Lists the files, once for all cursors of a statement. A parallel worker does not. */
void csv_cursor_list_files(CsvCursor *cursor, MemoryContext statement);

/* Fills a schedule, of csv_schedule_size(cursor->files), for others to share. */
void csv_cursor_plan_pass(CsvCursor *cursor, CsvSchedule *schedule, uint64 chunk_size);

/* Reads by a schedule that the leader has filled. Without this, the cursor makes its own. */
void csv_cursor_join(CsvCursor *cursor, CsvSchedule *schedule);

/* Ends a pass and adds up its counters. The next batch starts a pass of the cursor's own. */
void csv_cursor_end_pass(CsvCursor *cursor);

/*
 * Moves to the next batch with any rows. A bad record that stops the scan ends its batch, and is
 * raised only by the call after, so that one past a LIMIT does no harm.
 */
bool csv_cursor_next(CsvCursor *cursor);

/* Keeps the batch's records and forgets what was made of them. The caller sets its rows anew. */
void csv_cursor_repeat_batch(CsvCursor *cursor);

/* After a pass: starts a batch whose values the caller puts in the columns' vectors itself. */
void csv_cursor_replay(CsvCursor *cursor, int rows);

/* Raises now if the batch was cut short. */
void csv_cursor_raise_pending(CsvCursor *cursor);

CsvColumnReader *csv_cursor_column(CsvCursor *cursor, int column);

/* Converts a column for all the batch's rows. A bad value may remove rows. */
const CsvVector *csv_cursor_convert(CsvCursor *cursor, int column);

/* Converts a column for one row, if that is not done yet, and raises if it is bad. */
NullableDatum csv_cursor_value(CsvCursor *cursor, int column, uint16 row);

/* Reports the rejects, and closes the file. */
void csv_cursor_close(CsvCursor *cursor);

#endif
