/*
 * A parallel scan's shared memory: a Header, the schedule, and the aggregation's state if any. A
 * parallel-aware scan may run without any of this being called, and then reads by itself.
 */
#include "postgres.h"

#include "fdw/callbacks.h"
#include "fdw/scan.h"
#include "table/settings.h"

typedef struct Header {
    size_t aggregation; /* its offset */
} Header;

static CsvSchedule *schedule_in(void *memory)
{
    return (CsvSchedule *) ((char *) memory + MAXALIGN(sizeof(Header)));
}

static CsvSharedAggregation *aggregation_in(void *memory)
{
    return (CsvSharedAggregation *) ((char *) memory + ((Header *) memory)->aggregation);
}

static size_t aggregation_offset(const CsvScan *scan)
{
    return MAXALIGN(sizeof(Header)) + csv_schedule_size(scan->cursor->files);
}

static Size estimate_shared(ForeignScanState *node, ParallelContext *parallel)
{
    CsvScan *scan = node->fdw_state;

    return aggregation_offset(scan) +
           (scan->aggregation
                ? csv_aggregation_shared_size(scan->aggregation, parallel->nworkers + 1)
                : 0);
}

static void plan_shared_pass(CsvScan *scan, void *memory)
{
    csv_cursor_end_pass(scan->cursor);
    csv_evaluator_reset(&scan->file_evaluator);
    csv_cursor_plan_pass(scan->cursor, schedule_in(memory), csv_chunk_size);
}

static void initialize_shared(ForeignScanState *node, ParallelContext *parallel, void *memory)
{
    CsvScan *scan = node->fdw_state;

    /* The system had no segment to give, so no worker will start. */
    if (!parallel->seg)
        return;
    ((Header *) memory)->aggregation = aggregation_offset(scan);
    plan_shared_pass(scan, memory);
    scan->shared = true;
    if (scan->aggregation) {
        csv_aggregation_init_shared(scan->aggregation, aggregation_in(memory),
                                    parallel->nworkers + 1, parallel->seg);
        csv_aggregation_join(scan->aggregation, aggregation_in(memory));
    }
}

static void reinitialize_shared(ForeignScanState *node, ParallelContext *parallel, void *memory)
{
    CsvScan *scan = node->fdw_state;

    if (!scan->shared)
        return;
    plan_shared_pass(scan, memory);
    if (scan->aggregation) {
        csv_aggregation_reset(scan->aggregation, false);
        csv_aggregation_restart_shared(scan->aggregation, aggregation_in(memory));
    }
}

static void initialize_worker(ForeignScanState *node, shm_toc *contents, void *memory)
{
    CsvScan *scan = node->fdw_state;

    csv_cursor_join(scan->cursor, schedule_in(memory));
    scan->shared = true;
    if (scan->aggregation)
        csv_aggregation_join(scan->aggregation, aggregation_in(memory));
}

/* The shared memory is about to go. A serial scan gets this call between fetches, and goes on. */
static void shut_down(ForeignScanState *node)
{
    CsvScan *scan = node->fdw_state;

    if (!scan->shared)
        return;
    csv_cursor_end_pass(scan->cursor);
    csv_source_close(scan->cursor->feed.source);
    if (scan->aggregation)
        csv_aggregation_reset(scan->aggregation, true);
    scan->shared = false;
}

void csv_parallel_register(FdwRoutine *routine)
{
    routine->EstimateDSMForeignScan = estimate_shared;
    routine->InitializeDSMForeignScan = initialize_shared;
    routine->ReInitializeDSMForeignScan = reinitialize_shared;
    routine->InitializeWorkerForeignScan = initialize_worker;
    routine->ShutdownForeignScan = shut_down;
}
