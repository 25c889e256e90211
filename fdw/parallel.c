/*
 * A parallel scan's shared memory: the schedule, one for each CSV table that it joins, and the
 * aggregation's state if any. A parallel-aware scan may run without any of this being called, and
 * then reads by itself.
 */
#include "postgres.h"

#include "fdw/callbacks.h"
#include "fdw/scan.h"
#include "table/settings.h"

/* Each part is preceded by its size. */
#define PART_HEADER MAXALIGN(sizeof(size_t))

static void *part_in(void *memory, int part)
{
    char *at = memory;

    for (; part > 0; part--)
        at += PART_HEADER + *(size_t *) at;
    return at + PART_HEADER;
}

static void find_followers(PlanState *node, List **scans)
{
    const ForeignScanState *foreign = (ForeignScanState *) node;

    if (IsA(node, ForeignScanState) && csv_routine_is_ours(foreign->fdwroutine) &&
        ((CsvScan *) foreign->fdw_state)->plan.follows_leader)
        *scans = lappend(*scans, foreign->fdw_state);
    else if (IsA(node, AppendState))
        for (int i = 0; i < ((AppendState *) node)->as_nplans; i++)
            find_followers(((AppendState *) node)->appendplans[i], scans);
    else if (outerPlanState(node))
        find_followers(outerPlanState(node), scans);
}

/* The node's own, and then those of the joined tables. */
static List *scans_of(ForeignScanState *node)
{
    List *scans = list_make1(node->fdw_state);

    if (outerPlanState(node))
        find_followers(outerPlanState(node), &scans);
    return scans;
}

static CsvSharedAggregation *aggregation_in(void *memory, ForeignScanState *node)
{
    return part_in(memory, list_length(scans_of(node)));
}

static Size estimate_shared(ForeignScanState *node, ParallelContext *parallel)
{
    CsvScan *scan = node->fdw_state;
    Size size = PART_HEADER;
    ListCell *cell;

    foreach (cell, scans_of(node))
        size += PART_HEADER + csv_schedule_size(((CsvScan *) lfirst(cell))->cursor->files);
    return size + (scan->aggregation
                       ? csv_aggregation_shared_size(scan->aggregation, parallel->nworkers + 1)
                       : 0);
}

static void plan_shared_pass(ForeignScanState *node, void *memory)
{
    ListCell *cell;

    foreach (cell, scans_of(node)) {
        CsvScan *scan = lfirst(cell);
        char *schedule = part_in(memory, foreach_current_index(cell));

        *(size_t *) (schedule - PART_HEADER) = csv_schedule_size(scan->cursor->files);
        csv_cursor_end_pass(scan->cursor);
        csv_evaluator_reset(&scan->file_evaluator);
        csv_cursor_plan_pass(scan->cursor, (CsvSchedule *) schedule, csv_chunk_size);
        /* Each participant reads all of a joined table, so that schedule only lists its files. */
        if (scan->plan.follows_leader)
            csv_cursor_join(scan->cursor, NULL);
    }
}

static void initialize_shared(ForeignScanState *node, ParallelContext *parallel, void *memory)
{
    CsvScan *scan = node->fdw_state;

    /* The system had no segment to give, so no worker will start. */
    if (!parallel->seg)
        return;

    plan_shared_pass(node, memory);
    scan->shared = true;
    if (scan->aggregation) {
        csv_aggregation_init_shared(scan->aggregation, aggregation_in(memory, node),
                                    parallel->nworkers + 1, parallel->seg);
        csv_aggregation_join(scan->aggregation, aggregation_in(memory, node));
    }
}

static void reinitialize_shared(ForeignScanState *node, ParallelContext *parallel, void *memory)
{
    CsvScan *scan = node->fdw_state;

    if (!scan->shared)
        return;
    plan_shared_pass(node, memory);
    if (scan->aggregation) {
        csv_aggregation_reset(scan->aggregation, false);
        csv_aggregation_restart_shared(scan->aggregation, aggregation_in(memory, node));
    }
}

static void initialize_worker(ForeignScanState *node, shm_toc *contents, void *memory)
{
    CsvScan *scan = node->fdw_state;
    List *scans = scans_of(node);

    csv_cursor_join(scan->cursor, part_in(memory, 0));
    for (int i = 1; i < list_length(scans); i++)
        ((CsvScan *) list_nth(scans, i))->cursor->files = csv_schedule_list(part_in(memory, i));
    scan->shared = true;
    if (scan->aggregation)
        csv_aggregation_join(scan->aggregation, aggregation_in(memory, node));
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
