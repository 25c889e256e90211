#include "postgres.h"

#include "utils/memutils.h"

#include "exec/frame.h"

CsvEdge csv_edge(CsvBound bound, bool is_end, CsvTie *partition, CsvTie *peers,
                 const CsvSortKey *keys)
{
    CsvEdge edge = {bound, is_end, partition, peers};

    if (bound.kind != CSV_BOUND_VALUE)
        return edge;
    edge.key = &keys[partition->keys];
    edge.current = csv_spool_reader(partition->reader->spool);
    edge.probe = csv_spool_reader(partition->reader->spool);
    edge.scratch =
        AllocSetContextCreate(CurrentMemoryContext, "csv_fdw range", ALLOCSET_SMALL_SIZES);
    fmgr_info(bound.in_range, &edge.in_range);
    return edge;
}

static CsvCell key_at(const CsvEdge *edge, CsvSpoolReader *reader, int64 position)
{
    int row = csv_spool_seek(reader, position);

    return csv_vector_stored(&reader->block->columns[edge->key->column], row);
}

/* No type that has a range is a text, so none needs an arena. */
static Datum as_datum(const CsvType *type, CsvCell cell, int64 *buffer)
{
    return type->kind == CSV_KIND_DECIMAL ? csv_cell_as_numeric(cell, buffer)
                                          : csv_cell_to_datum(type, cell, NULL);
}

/* Whether a row with this value comes before the edge of the current row's frame. */
static bool comes_before(CsvEdge *edge, CsvCell value, CsvCell current)
{
    const CsvOrdering *ordering = &edge->key->ordering;
    const bool descends = edge->key->direction < 0;
    int64 buffers[2][CSV_NUMERIC_SIZE / 8];
    MemoryContext caller;
    Datum within;

    if (value.extra == CSV_NULL_CELL || current.extra == CSV_NULL_CELL)
        return csv_sort_key_compare(ordering->type.kind, edge->key, value, current) < edge->is_end;
    caller = MemoryContextSwitchTo(edge->scratch);
    within = FunctionCall5Coll(
        &edge->in_range, ordering->collation, as_datum(&ordering->type, value, buffers[0]),
        as_datum(&ordering->type, current, buffers[1]), edge->bound.offset,
        BoolGetDatum(edge->bound.precedes != descends), BoolGetDatum(edge->is_end != descends));
    MemoryContextSwitchTo(caller);
    MemoryContextReset(edge->scratch);
    return DatumGetBool(within) == edge->is_end;
}

void csv_edge_advance(CsvEdge *edge, int64 position)
{
    CsvCell current;

    if (edge->bound.kind == CSV_BOUND_PEERS) {
        edge->position = edge->is_end ? csv_tie_end(edge->peers, CSV_UNBOUNDED) : position;
        return;
    }
    current = key_at(edge, edge->current, position);
    if (position == edge->partition->start)
        edge->position = position;
    while (csv_tie_end(edge->partition, edge->position + 1) > edge->position &&
           comes_before(edge, key_at(edge, edge->probe, edge->position), current))
        edge->position++;
}

int64 csv_edge_oldest(const CsvEdge *edge, int64 position)
{
    if (edge->bound.kind != CSV_BOUND_ROWS)
        return edge->position - 1;
    return edge->bound.rows == -CSV_UNBOUNDED ? position : position + edge->bound.rows - 1;
}
