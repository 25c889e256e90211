/* A whole aggregation over a cursor's rows: it returns each group once, with final values. */
#ifndef CSV_EXEC_AGGREGATE_H
#define CSV_EXEC_AGGREGATE_H

#include "storage/dsm.h"

#include "exec/lookup.h"
#include "exec/topn.h"

typedef struct CsvAggregation CsvAggregation;

/* Whether the aggregate, or the grouping, can run in the scan. */
bool csv_aggregate_is_supported(const Aggref *aggregate);
bool csv_group_key_is_supported(Node *key, const SortGroupClause *clause);

typedef struct CsvGrouping {
    List *keys;
    List *clauses; /* their SortGroupClauses */
    List *sets;    /* as in sets.h, or NIL */
    List *outputs; /* Aggrefs and, with sets, GroupingFuncs */
} CsvGrouping;

/* `lookup` may be NULL. */
CsvAggregation *csv_aggregation_create(CsvEvaluator *evaluator, const CsvFilter *filter,
                                       CsvLookup *lookup, const CsvGrouping *grouping);

/* As csv_row_source_limit. `columns` says which of its outputs each key is. */
CsvTopN *csv_aggregation_limit(CsvAggregation *aggregation, List *columns, const CsvSort *sort);

/* Stores the next group's keys, then its outputs, as a virtual tuple. False at the end. */
bool csv_aggregation_next(CsvAggregation *aggregation, TupleTableSlot *slot);

/* Forgets all groups. It stays joined to any shared state, unless `leave`. */
void csv_aggregation_reset(CsvAggregation *aggregation, bool leave);

/* How often this participant's groups outgrew its memory. */
int64 csv_aggregation_flushes(const CsvAggregation *aggregation);

/* The state that the participants of a parallel aggregation share. */
typedef struct CsvSharedAggregation CsvSharedAggregation;

size_t csv_aggregation_shared_size(const CsvAggregation *aggregation, int participants);

/* The leader initializes it, and restarts it for each rescan. Every participant joins it. */
void csv_aggregation_init_shared(const CsvAggregation *aggregation, CsvSharedAggregation *shared,
                                 int participants, dsm_segment *segment);
void csv_aggregation_restart_shared(const CsvAggregation *aggregation,
                                    CsvSharedAggregation *shared);
void csv_aggregation_join(CsvAggregation *aggregation, CsvSharedAggregation *shared);

#endif
