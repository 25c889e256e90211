/*
 * Where a row's partition, its peers and its frame start and end, as positions in a sorted
 * spool.
 */
#ifndef CSV_EXEC_FRAME_H
#define CSV_EXEC_FRAME_H

#include "fmgr.h"

#include "exec/sort_key.h"
#include "exec/spool.h"
#include "exec/window_call.h"

/* The rows that tie with the current one on some first keys: its partition, or its peers. */
typedef struct CsvTie {
    int keys;
    CsvSpoolReader *reader;
    int64 start;
    int64 known; /* it has every row before this */
    bool ends;   /* and no other */
} CsvTie;

/* Follows the current row, which shares `ties` keys with the one before. */
CSV_INLINE void csv_tie_move(CsvTie *tie, int64 position, int ties)
{
    if (ties < tie->keys || position == 0)
        *tie = (CsvTie){tie->keys, tie->reader, position};
    tie->known = Max(tie->known, position + 1);
}

/* The position after its last row, or `limit` if that comes first. */
CSV_INLINE int64 csv_tie_end(CsvTie *tie, int64 limit)
{
    int64 known = tie->known;

    for (; known < limit && !tie->ends; known += !tie->ends) {
        int row = csv_spool_seek(tie->reader, known);

        tie->ends = row < 0 || tie->reader->block->ties[row] < tie->keys;
    }
    tie->known = known;
    return Min(known, limit);
}

/* A frame's first row, or the one after its last. */
typedef struct CsvEdge {
    CsvBound bound;
    bool is_end;
    CsvTie *partition;
    CsvTie *peers;
    int64 position; /* for the last row, unless the bound is a count of rows */

    /* For a bound by value: */
    const CsvSortKey *key;
    CsvSpoolReader *current;
    CsvSpoolReader *probe;
    FmgrInfo in_range;
    MemoryContext scratch;
} CsvEdge;

/* `keys` are those of the spool's sort. */
CsvEdge csv_edge(CsvBound bound, bool is_end, CsvTie *partition, CsvTie *peers,
                 const CsvSortKey *keys);

void csv_edge_advance(CsvEdge *edge, int64 position);

/*
 * Call it for each row in turn. It need not look past `limit`. A start may be past the
 * partition.
 */
CSV_INLINE int64 csv_edge_find(CsvEdge *edge, int64 position, int64 limit)
{
    if (edge->bound.kind == CSV_BOUND_ROWS)
        return edge->is_end
                   ? csv_tie_end(edge->partition, Min(position + edge->bound.rows + 1, limit))
                   : Max(edge->partition->start, position + edge->bound.rows);
    if (position == edge->peers->start)
        csv_edge_advance(edge, position);
    return Min(edge->position, limit);
}

/* From the row at this position on, no row before the result enters or leaves at the edge. */
int64 csv_edge_oldest(const CsvEdge *edge, int64 position);

#endif
