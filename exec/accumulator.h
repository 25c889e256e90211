/* The running state of an aggregate in each group. A zeroed state has seen no rows. */
#ifndef CSV_EXEC_ACCUMULATOR_H
#define CSV_EXEC_ACCUMULATOR_H

#include "nodes/primnodes.h"

#include "exec/order.h"

typedef enum CsvStateKind {
    CSV_STATE_COUNT,
    CSV_STATE_EXACT_SUM, /* of integers or decimals, with their count */
    CSV_STATE_FLOAT_SUM,
    CSV_STATE_MOMENTS, /* count, sum and squared deviations, as PostgreSQL keeps them for floats */
    CSV_STATE_LEAST,
    CSV_STATE_GREATEST
} CsvStateKind;

typedef struct CsvAccumulator {
    CsvStateKind kind;
    CsvOrdering ordering; /* its type is the argument's */
    size_t offset;        /* within a group's state */
    MemoryContext memory; /* for what the states point at */
} CsvAccumulator;

/* The state that an aggregate needs. False if it has to stay with PostgreSQL. */
bool csv_accumulator_kind(const Aggref *aggregate, CsvStateKind *kind);

size_t csv_accumulator_size(CsvStateKind kind);

/* Adds rows that are not NULL, each to its group. `vector` is NULL for count(*). */
void csv_accumulator_add(const CsvAccumulator *accumulator, const CsvVector *vector, CsvRows rows,
                         char *const *groups);

void csv_accumulator_merge(const CsvAccumulator *accumulator, char *group, const char *other);

/* The one value that a group's state points at, or NULL. */
CsvCell *csv_accumulator_reference(const CsvAccumulator *accumulator, char *group);

/* How an aggregate's value comes from its state. */
typedef struct CsvFinisher {
    const CsvAccumulator *accumulator;
    Oid result_type;
    Oid final_function;
} CsvFinisher;

CsvFinisher csv_finisher(const Aggref *aggregate, const CsvAccumulator *accumulator);

/* Allocates in the arena and in the current context. */
NullableDatum csv_finisher_value(const CsvFinisher *finisher, char *group, CsvArena *arena);

#endif
