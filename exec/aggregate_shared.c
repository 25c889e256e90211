/* An aggregation in several processes. */
#include "postgres.h"

#include "access/parallel.h"
#include "storage/barrier.h"
#include "utils/wait_event.h"

#include "exec/aggregate_state.h"

/* No participant returns a row before the last, so none can be stalled while others wait for it. */
enum {
    PHASE_SCAN,
    PHASE_DISTINCT,
    PHASE_EMIT
};

typedef struct SharedGroups {
    pg_atomic_uint32 next_partition;
    CsvRun runs[FLEXIBLE_ARRAY_MEMBER];
} SharedGroups;

/* A SharedGroups for each table of groups follows it, and one for any overflow. */
struct CsvSharedAggregation {
    SharedFileSet file_set;
    dsm_handle segment;
    Barrier barrier;
    int participants;
};

static size_t shared_groups_size(int participants)
{
    return MAXALIGN(offsetof(SharedGroups, runs) + participants * sizeof(CsvRun));
}

static SharedGroups *shared_groups(CsvSharedAggregation *shared, int table)
{
    return (SharedGroups *) ((char *) shared + MAXALIGN(sizeof *shared) +
                             table * shared_groups_size(shared->participants));
}

static int count_shared_groups(const CsvAggregation *aggregation)
{
    return list_length(aggregation->all_groups) + aggregation->overflows;
}

static CsvSpill *attach_spill(CsvSharedAggregation *shared, int table)
{
    return csv_spill_attach(shared_groups(shared, table)->runs, shared->participants,
                            ParallelWorkerNumber + 1, &shared->file_set, table);
}

/* A participant that starts late joins whichever phase the others are in. */
void csv_aggregation_consume_together(CsvAggregation *aggregation)
{
    CsvSharedAggregation *shared = aggregation->shared;
    MemoryContext caller = MemoryContextSwitchTo(aggregation->groups->memory);
    int phase = BarrierAttach(&shared->barrier);

    for (int i = 0; i < list_length(aggregation->all_groups); i++)
        csv_groups_share(list_nth(aggregation->all_groups, i), attach_spill(shared, i),
                         &shared_groups(shared, i)->next_partition);
    if (aggregation->overflows)
        aggregation->overflow = attach_spill(shared, list_length(aggregation->all_groups));
    MemoryContextSwitchTo(caller);
    if (phase == PHASE_SCAN) {
        csv_aggregation_scan(aggregation);
        (void) BarrierArriveAndWait(&shared->barrier, PG_WAIT_EXTENSION);
    }
    if (phase <= PHASE_DISTINCT) {
        csv_aggregation_add_distinct(aggregation);
        (void) BarrierArriveAndWait(&shared->barrier, PG_WAIT_EXTENSION);
    }
    (void) BarrierDetach(&shared->barrier);
}

size_t csv_aggregation_shared_size(const CsvAggregation *aggregation, int participants)
{
    return MAXALIGN(sizeof(CsvSharedAggregation)) +
           count_shared_groups(aggregation) * shared_groups_size(participants);
}

static void clear_shared(const CsvAggregation *aggregation, CsvSharedAggregation *shared)
{
    BarrierInit(&shared->barrier, 0);
    for (int i = 0; i < count_shared_groups(aggregation); i++) {
        pg_atomic_init_u32(&shared_groups(shared, i)->next_partition, 0);
        for (int participant = 0; participant < shared->participants; participant++)
            csv_run_init(&shared_groups(shared, i)->runs[participant]);
    }
}

void csv_aggregation_init_shared(const CsvAggregation *aggregation, CsvSharedAggregation *shared,
                                 int participants, dsm_segment *segment)
{
    SharedFileSetInit(&shared->file_set, segment);
    shared->segment = dsm_segment_handle(segment);
    shared->participants = participants;
    clear_shared(aggregation, shared);
}

void csv_aggregation_restart_shared(const CsvAggregation *aggregation, CsvSharedAggregation *shared)
{
    SharedFileSetDeleteAll(&shared->file_set);
    clear_shared(aggregation, shared);
}

void csv_aggregation_join(CsvAggregation *aggregation, CsvSharedAggregation *shared)
{
    if (IsParallelWorker())
        SharedFileSetAttach(&shared->file_set, dsm_find_mapping(shared->segment));
    aggregation->shared = shared;
}
