/* One sort of a stream of blocks, and the window functions that are computed in its order. */
#ifndef CSV_EXEC_STAGE_H
#define CSV_EXEC_STAGE_H

#include "exec/sorter.h"
#include "exec/window.h"

typedef struct CsvStage {
    CsvBlockSource source;
    void *context;
    const CsvSortKey *keys;
    int key_count;
    CsvSorter *sorter; /* made with the first block */
    bool filled;
    CsvSpool *spool;
    CsvWindow *window;
    CsvSpoolReader *reader;
    int64 position;

    /* For csv_stage_block: */
    List *results; /* a CsvVector for each function */
    CsvArena arena;
} CsvStage;

/* Without keys, the rows stay in the source's order. */
CsvStage *csv_stage_create(CsvBlockSource source, void *context, const CsvSortKey *keys,
                           int key_count);

/* Its functions, as in csv_window_add. */
void csv_stage_add(CsvStage *stage, const CsvWindowCall *call, List *columns);

/*
 * Moves to the next row, and sets the functions' values. Returns the row of the reader's
 * block, or -1.
 */
CSV_INLINE int csv_stage_next(CsvStage *stage, Datum *values, bool *nulls)
{
    const int row = csv_spool_seek(stage->reader, stage->position);

    if (row == 0)
        csv_spool_trim(stage->spool, csv_window_oldest(stage->window, stage->position));
    if (row >= 0)
        csv_window_move(stage->window, stage->position++, stage->reader->block->ties[row], values,
                        nulls);
    return row;
}

/* A CsvBlockSource for a further stage: its rows, with a column more for each function. */
CsvBlock *csv_stage_block(void *stage);

/* Forgets all rows, and closes its files. */
void csv_stage_reset(CsvStage *stage);

#endif
