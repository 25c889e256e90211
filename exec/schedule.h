/*
 * Shares out a table's files, and chunks of the large ones, among the participants of a scan. It is
 * one flat block without pointers, in shared memory for a parallel scan and local otherwise.
 */
#ifndef CSV_EXEC_SCHEDULE_H
#define CSV_EXEC_SCHEDULE_H

#include "port/atomics.h"
#include "storage/condition_variable.h"

#include "table/files.h"

typedef enum CsvCounter {
    CSV_COUNT_BYTES,
    CSV_COUNT_FILES,
    CSV_COUNT_FILES_SKIPPED,
    CSV_COUNT_ROWS,
    CSV_COUNT_FILTERED,
    CSV_COUNT_REJECTED,
    CSV_COUNT_NULLED,
    CSV_COUNTERS
} CsvCounter;

/* Where a chunk's first record starts, in its decoded text, and on which line. */
typedef struct CsvHandOff {
    uint64 start;
    uint64 line;
} CsvHandOff;

typedef struct CsvScheduledFile {
    CsvFileState state;
    size_t path; /* an offset from the start of the schedule; where it is stored follows */
    uint64 first_piece;
    pg_atomic_uint64 turn; /* the chunk that `hand_off` is for */
    CsvHandOff hand_off;
} CsvScheduledFile;

#define CSV_TRACKED_PARTICIPANTS 32

typedef struct CsvSchedule {
    uint64 chunk_size;
    uint64 piece_count;
    uint64 total_bytes;
    int file_count;
    ConditionVariable handed_off;
    pg_atomic_uint64 next_piece;
    pg_atomic_uint64 header_signature;
    pg_atomic_uint64 counters[CSV_COUNTERS];
    pg_atomic_uint64 working_on[CSV_TRACKED_PARTICIPANTS];
    CsvScheduledFile files[FLEXIBLE_ARRAY_MEMBER];
} CsvSchedule;

typedef struct CsvPiece {
    uint64 number;
    int file;
    uint64 chunk;
    uint64 chunks; /* in its file; with 1, the piece is the whole file */
} CsvPiece;

size_t csv_schedule_size(const CsvFileList *list);

/* Empties the schedule. With a chunk_size of 0, no file is split. */
void csv_schedule_begin(CsvSchedule *schedule, uint64 chunk_size);

/* Schedules the observed files for which `wanted` is set. */
void csv_schedule_fill(CsvSchedule *schedule, const CsvFileList *list, const bool *wanted);

CsvFile csv_schedule_file(const CsvSchedule *schedule, int file);

/* Its files as a list that points into it, in the current memory context. */
CsvFileList *csv_schedule_list(const CsvSchedule *schedule);

/* Takes the next piece after *piece, which starts zeroed. */
bool csv_schedule_claim(CsvSchedule *schedule, CsvPiece *piece);

/*
 * A chunk's owner waits for the hand-off to it, and must pass on the next before it returns any
 * row: a worker can be stalled for ever by a full tuple queue.
 */
CsvHandOff csv_schedule_await(CsvSchedule *schedule, const CsvPiece *piece);
void csv_schedule_pass_on(CsvSchedule *schedule, const CsvPiece *piece, CsvHandOff hand_off);

/* Gives the owners of earlier pieces a moment to finish, so that the first error is raised. */
void csv_schedule_yield_to_earlier(CsvSchedule *schedule, const CsvPiece *piece);

#endif
