/* The states of count, min and max. */
#include "postgres.h"

#include "exec/accumulator.h"

static void add_counts(const CsvAccumulator *accumulator, const CsvVector *arguments, CsvRows rows,
                       char *const *groups)
{
    const size_t offset = accumulator->offset;

    CSV_EACH_ROW (row, rows)
        (*(int64 *) (groups[row] + offset))++;
}

static void merge_counts(const CsvAccumulator *accumulator, void *state, const void *other)
{
    *(int64 *) state += *(const int64 *) other;
}

static NullableDatum finish_count(CsvFinisher *finisher, const void *state, CsvArena *arena)
{
    return (NullableDatum){Int64GetDatum(*(const int64 *) state)};
}

static bool remove_counts(void *state, const CsvVector *arguments, CsvRows rows)
{
    *(int64 *) state -= rows.count;
    return true;
}

const CsvStateKind csv_state_count = {sizeof(int64), add_counts, merge_counts, finish_count,
                                      .remove = remove_counts};

typedef struct Extreme {
    CsvCell cell;
    bool seen;
} Extreme;

static void replace_extreme(const CsvAccumulator *accumulator, Extreme *state, CsvCell cell)
{
    const CsvType *type = &accumulator->ordering.type;

    if (state->seen && csv_cell_is_reference(type, state->cell))
        pfree((char *) state->cell.value.text);
    *state = (Extreme){csv_cell_copy(type, cell, accumulator->memory), true};
}

/* Of equal values that print differently, PostgreSQL keeps the later, but for char(n). */
CSV_INLINE void add_extreme(CsvKind kind, const CsvAccumulator *accumulator, Extreme *state,
                            CsvCell cell)
{
    const CsvOrdering *ordering = &accumulator->ordering;
    int lead = 1;

    if (CSV_LIKELY(state->seen))
        lead = csv_order_as(kind, ordering, cell, state->cell) *
               (accumulator->kind == &csv_state_greatest ? 1 : -1);
    if (kind == CSV_KIND_INTEGER || (kind == CSV_KIND_TEXT && ordering->type.oid == BPCHAROID))
        lead--;
    if (lead < 0 || (kind == CSV_KIND_TEXT && state->seen && cell.extra == state->cell.extra &&
                     memcmp(cell.value.text, state->cell.value.text, cell.extra) == 0))
        return;
    if (kind <= CSV_KIND_FLOAT)
        *state = (Extreme){cell, true};
    else
        replace_extreme(accumulator, state, cell);
}

CSV_INLINE void add_extremes_as(CsvKind kind, const CsvAccumulator *accumulator, CsvVector vector,
                                CsvRows rows, char *const *groups)
{
    CSV_EACH_ROW (row, rows)
        add_extreme(kind, accumulator, (Extreme *) (groups[row] + accumulator->offset),
                    csv_vector_cell(&vector, row));
}

static void add_extremes(const CsvAccumulator *accumulator, const CsvVector *arguments,
                         CsvRows rows, char *const *groups)
{
    CSV_FOR_KIND(arguments->type.kind, add_extremes_as, accumulator, *arguments, rows, groups);
}

static void merge_extremes(const CsvAccumulator *accumulator, void *state, const void *other)
{
    const Extreme *extreme = other;

    if (extreme->seen)
        add_extreme(accumulator->ordering.type.kind, accumulator, state, extreme->cell);
}

static NullableDatum finish_extreme(CsvFinisher *finisher, const void *state, CsvArena *arena)
{
    const Extreme *extreme = state;

    if (!extreme->seen)
        return (NullableDatum){0, true};
    return (NullableDatum){
        csv_cell_to_datum(&finisher->accumulator->ordering.type, extreme->cell, arena)};
}

static CsvCell *extreme_reference(const CsvAccumulator *accumulator, void *state, int which)
{
    Extreme *extreme = state;

    return extreme->seen && csv_cell_is_reference(&accumulator->pointed_at, extreme->cell)
               ? &extreme->cell
               : NULL;
}

const CsvStateKind csv_state_least = {sizeof(Extreme), add_extremes,      merge_extremes,
                                      finish_extreme,  extreme_reference, 1};
const CsvStateKind csv_state_greatest = {sizeof(Extreme), add_extremes,      merge_extremes,
                                         finish_extreme,  extreme_reference, 1};
