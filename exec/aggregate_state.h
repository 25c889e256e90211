/* What aggregate.c and aggregate_shared.c both work on. */
#ifndef CSV_EXEC_AGGREGATE_STATE_H
#define CSV_EXEC_AGGREGATE_STATE_H

#include "exec/aggregate.h"
#include "exec/groups.h"
#include "exec/sets.h"

struct CsvAggregation {
    const CsvFilter *filter;
    CsvLookup *lookup;
    CsvExpr **keys;
    int key_count;
    CsvKeySets *sets; /* or NULL */
    /* The keys, then the number of any grouping set, and room for a DISTINCT argument: */
    const CsvVector **key_vectors;
    List *outputs; /* Aggrefs and GroupingFuncs, each with its place among the finishers */
    List *inputs;
    CsvFinisher *finishers;
    CsvGroups *groups;
    List *all_groups;
    bool overflows;
    CsvSpill *overflow;
    uint16 *scratch;

    CsvSharedAggregation *shared;
    bool consumed;
    CsvArena output;
    CsvTopN *top_n;
    List *sort_columns;
    CsvVector *sort_vectors;
    CsvRows ready;
    int next_ready;
};

/* The two steps that fill the groups. */
void csv_aggregation_scan(CsvAggregation *aggregation);
void csv_aggregation_add_distinct(CsvAggregation *aggregation);

void csv_aggregation_consume_together(CsvAggregation *aggregation);

#endif
