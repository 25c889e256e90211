#include "postgres.h"

#include "access/parallel.h"
#include "miscadmin.h"
#include "storage/spin.h"
#include "utils/wait_event.h"

#include "exec/schedule.h"

#define IDLE PG_UINT64_MAX

/* Files that are at most this fraction of the table balance well enough whole. */
#define WHOLE_FILE_FRACTION 32

#define SPINS 1000
#define YIELD_MILLISECONDS 1000

static const char *stored_name(const CsvFile *file)
{
    return file->stored ? file->stored : "";
}

size_t csv_schedule_size(const CsvFileList *list)
{
    size_t size = offsetof(CsvSchedule, files) + list->count * sizeof(CsvScheduledFile);

    for (int i = 0; i < list->count; i++)
        size += strlen(list->files[i].path) + strlen(stored_name(&list->files[i])) + 2;
    return MAXALIGN(size);
}

void csv_schedule_begin(CsvSchedule *schedule, uint64 chunk_size)
{
    schedule->chunk_size = chunk_size;
    schedule->piece_count = schedule->total_bytes = schedule->file_count = 0;
    ConditionVariableInit(&schedule->handed_off);
    pg_atomic_init_u64(&schedule->next_piece, 0);
    pg_atomic_init_u64(&schedule->header_signature, 0);
    for (int i = 0; i < CSV_COUNTERS; i++)
        pg_atomic_init_u64(&schedule->counters[i], 0);
    for (int i = 0; i < CSV_TRACKED_PARTICIPANTS; i++)
        pg_atomic_init_u64(&schedule->working_on[i], IDLE);
}

static uint64 count_chunks(const CsvSchedule *schedule, uint64 size)
{
    if (schedule->chunk_size == 0 || size <= schedule->total_bytes / WHOLE_FILE_FRACTION)
        return 1;
    return (size + schedule->chunk_size - 1) / schedule->chunk_size;
}

void csv_schedule_fill(CsvSchedule *schedule, const CsvFileList *list, const bool *wanted)
{
    size_t path = offsetof(CsvSchedule, files) + list->count * sizeof(CsvScheduledFile);

    for (int i = 0; i < list->count; i++)
        schedule->total_bytes += wanted[i] ? list->files[i].state.size : 0;
    for (int i = 0; i < list->count; i++) {
        const CsvFile *file = &list->files[i];
        CsvScheduledFile *scheduled = &schedule->files[schedule->file_count];

        if (!wanted[i])
            continue;
        *scheduled = (CsvScheduledFile){file->state, path, schedule->piece_count};
        pg_atomic_init_u64(&scheduled->turn, 0);
        path = stpcpy((char *) schedule + path, file->path) + 1 - (char *) schedule;
        path = stpcpy((char *) schedule + path, stored_name(file)) + 1 - (char *) schedule;
        schedule->piece_count += count_chunks(schedule, file->state.size);
        schedule->file_count++;
    }
    pg_atomic_write_u64(&schedule->counters[CSV_COUNT_FILES_SKIPPED],
                        list->count - schedule->file_count);
}

CsvFile csv_schedule_file(const CsvSchedule *schedule, int file)
{
    const char *path = (const char *) schedule + schedule->files[file].path;
    const char *stored = path + strlen(path) + 1;

    return (CsvFile){path, true, schedule->files[file].state, *stored ? stored : NULL};
}

CsvFileList *csv_schedule_list(const CsvSchedule *schedule)
{
    CsvFileList *list = palloc0(sizeof *list);

    list->files = palloc_extended(schedule->file_count * sizeof(CsvFile), MCXT_ALLOC_HUGE);
    for (; list->count < schedule->file_count; list->count++)
        list->files[list->count] = csv_schedule_file(schedule, list->count);
    return list;
}

bool csv_schedule_claim(CsvSchedule *schedule, CsvPiece *piece)
{
    uint64 number = pg_atomic_fetch_add_u64(&schedule->next_piece, 1);
    bool found = number < schedule->piece_count;

    pg_atomic_write_u64(
        &schedule->working_on[(ParallelWorkerNumber + 1) % CSV_TRACKED_PARTICIPANTS],
        found ? number : IDLE);
    if (!found)
        return false;
    while (piece->file + 1 < schedule->file_count &&
           schedule->files[piece->file + 1].first_piece <= number)
        piece->file++;
    piece->number = number;
    piece->chunk = number - schedule->files[piece->file].first_piece;
    piece->chunks = count_chunks(schedule, schedule->files[piece->file].state.size);
    return true;
}

CsvHandOff csv_schedule_await(CsvSchedule *schedule, const CsvPiece *piece)
{
    CsvScheduledFile *file = &schedule->files[piece->file];

    for (int spins = 0; spins < SPINS && pg_atomic_read_u64(&file->turn) != piece->chunk; spins++)
        SPIN_DELAY();
    while (pg_atomic_read_u64(&file->turn) != piece->chunk)
        ConditionVariableSleep(&schedule->handed_off, PG_WAIT_EXTENSION);
    ConditionVariableCancelSleep();
    pg_read_barrier();
    return file->hand_off;
}

void csv_schedule_pass_on(CsvSchedule *schedule, const CsvPiece *piece, CsvHandOff hand_off)
{
    CsvScheduledFile *file = &schedule->files[piece->file];

    file->hand_off = hand_off;
    pg_write_barrier();
    pg_atomic_write_u64(&file->turn, piece->chunk + 1);
    ConditionVariableBroadcast(&schedule->handed_off);
}

void csv_schedule_yield_to_earlier(CsvSchedule *schedule, const CsvPiece *piece)
{
    int waited = 0;

    for (int i = 0; i < CSV_TRACKED_PARTICIPANTS; i++) {
        for (; pg_atomic_read_u64(&schedule->working_on[i]) < piece->number &&
               waited < YIELD_MILLISECONDS;
             waited++) {
            CHECK_FOR_INTERRUPTS();
            pg_usleep(1000);
        }
    }
}
