#include "postgres.h"

#include "access/parallel.h"
#include "commands/progress.h"
#include "utils/backend_progress.h"
#include "utils/backend_status.h"

#include "exec/progress.h"

/* The slot's last parameter, which no COPY uses, says which scan holds it. */
#define OWNER_PARAMETER (PGSTAT_NUM_PROGRESS_PARAM - 1)

/* Other roles can read it, so it is only part of the address. */
static int64 owner_mark(const CsvTable *table)
{
    return (int64) ((uintptr_t) table % 1000003) + 1;
}

static bool owns_slot(const CsvTable *table)
{
    return MyBEEntry && MyBEEntry->st_progress_command == PROGRESS_COMMAND_COPY &&
           MyBEEntry->st_progress_param[OWNER_PARAMETER] == owner_mark(table);
}

static void take_slot(const CsvTable *table)
{
    pgstat_progress_start_command(PROGRESS_COMMAND_COPY, table->relid);
    pgstat_progress_update_param(PROGRESS_COPY_COMMAND, PROGRESS_COPY_COMMAND_FROM);
    pgstat_progress_update_param(PROGRESS_COPY_TYPE, table->options.program
                                                         ? PROGRESS_COPY_TYPE_PROGRAM
                                                         : PROGRESS_COPY_TYPE_FILE);
    pgstat_progress_update_param(OWNER_PARAMETER, owner_mark(table));
}

void csv_progress_report(const CsvTable *table, CsvSchedule *schedule)
{
    const int parameters[] = {PROGRESS_COPY_BYTES_TOTAL, PROGRESS_COPY_BYTES_PROCESSED,
                              PROGRESS_COPY_TUPLES_PROCESSED};
    uint64 bytes = pg_atomic_read_u64(&schedule->counters[CSV_COUNT_BYTES]);
    /* Workers each read the header, and a little past their chunks. */
    const int64 values[] = {
        (int64) schedule->total_bytes,
        (int64) (table->options.program ? bytes : Min(bytes, schedule->total_bytes)),
        (int64) pg_atomic_read_u64(&schedule->counters[CSV_COUNT_ROWS])};

    if (!IsParallelWorker() && MyBEEntry &&
        MyBEEntry->st_progress_command == PROGRESS_COMMAND_INVALID)
        take_slot(table);
    if (owns_slot(table))
        pgstat_progress_update_multi_param(lengthof(parameters), parameters, values);
}

void csv_progress_end(const CsvTable *table)
{
    if (owns_slot(table))
        pgstat_progress_end_command();
}
