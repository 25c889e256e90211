/* The running state of an aggregate in each group. A zeroed state has seen no rows. */
#ifndef CSV_EXEC_ACCUMULATOR_H
#define CSV_EXEC_ACCUMULATOR_H

#include "fmgr.h"
#include "nodes/parsenodes.h"

#include "exec/order.h"
#include "exec/spill.h"

#define CSV_MAX_AGGREGATED 2

typedef struct CsvStateKind CsvStateKind;

typedef struct CsvAccumulator {
    const CsvStateKind *kind;
    CsvOrdering ordering; /* its type is the first argument's */
    CsvType pointed_at;   /* the type of what the states point at */
    size_t offset;        /* within a group's state */
    MemoryContext memory; /* for what the states point at */
    CsvSpill **overflow;  /* for a kind that overflows; it is open while there are groups */
} CsvAccumulator;

/* How an aggregate's value comes from its state. */
typedef struct CsvFinisher {
    const CsvAccumulator *accumulator;
    const Aggref *aggregate;
    FmgrInfo final_function;
    /* For the aggregates that share a state: */
    bool averages;
    bool of_population;
    bool takes_root;
    bool interpolates;
} CsvFinisher;

struct CsvStateKind {
    size_t size;

    /* Adds rows in which no argument is NULL, each to its group. */
    void (*add)(const CsvAccumulator *accumulator, const CsvVector *arguments, CsvRows rows,
                char *const *groups);
    void (*merge)(const CsvAccumulator *accumulator, void *state, const void *other);

    /* Allocates in the arena and in the current context. */
    NullableDatum (*finish)(CsvFinisher *finisher, const void *state, CsvArena *arena);

    /* Each of the `references` values that a state may point at, or NULL where it does not. */
    CsvCell *(*reference)(const CsvAccumulator *accumulator, void *state, int which);
    int references;
    Oid pointed_at; /* if that is not the argument's type */
    bool overflows;

    /* Takes rows out of one state again; see csv_aggregate_can_remove. False leaves it spoilt. */
    bool (*remove)(void *state, const CsvVector *arguments, CsvRows rows);
};

extern const CsvStateKind csv_state_count;
extern const CsvStateKind csv_state_least;
extern const CsvStateKind csv_state_greatest;

/* Of integers or decimals: */
extern const CsvStateKind csv_state_exact_sum;
extern const CsvStateKind csv_state_exact_squares;

/* Of floats, as PostgreSQL keeps them: */
extern const CsvStateKind csv_state_float_sum;
extern const CsvStateKind csv_state_moments;
extern const CsvStateKind csv_state_regression;

/* Every value, for percentiles. */
extern const CsvStateKind csv_state_values;
bool csv_percentile_is_supported(const Aggref *aggregate);

/* The state that an aggregate needs, or NULL if it has to stay with PostgreSQL. */
const CsvStateKind *csv_state_kind_of(const Aggref *aggregate);

/* Whether the scan, and whether PostgreSQL, can take rows out of its state. */
bool csv_aggregate_can_remove(const Aggref *aggregate);
bool csv_aggregate_has_inverse(const Aggref *aggregate);

/* The scale that every value of a numeric argument has, if all but NaN fit in 64 bits; else -1. */
int32 csv_aggregate_fixed_scale(const Aggref *aggregate);

CsvAccumulator csv_accumulator(const Aggref *aggregate);
CsvFinisher csv_finisher(const Aggref *aggregate, const CsvAccumulator *accumulator);

/* Raises unless the current role may call it. */
void csv_check_may_run(const Aggref *aggregate, ObjectType called);

/* One of the arguments that vary by row, or NULL past the last. */
static inline Expr *csv_aggregated(const Aggref *aggregate, int which)
{
    return which < list_length(aggregate->args)
               ? list_nth_node(TargetEntry, aggregate->args, which)->expr
               : NULL;
}

#endif
