/* Computes window functions for each row of a sorted spool in turn. */
#ifndef CSV_EXEC_WINDOW_H
#define CSV_EXEC_WINDOW_H

#include "exec/frame.h"

typedef struct CsvWindow CsvWindow;

/* `keys` are those of the spool's sort. */
CsvWindow *csv_window_create(CsvSpool *spool, const CsvSortKey *keys);

/* `columns` says where in the spool each of the call's inputs is. */
void csv_window_add(CsvWindow *window, const CsvWindowCall *call, List *columns);

/* Before it moves to a position: the first row that it may still read. */
int64 csv_window_oldest(const CsvWindow *window, int64 position);

/*
 * Moves to the next position, or back to 0, whose row shares `ties` keys with the one before. Sets
 * a value for each call, which lasts until the next move.
 */
void csv_window_move(CsvWindow *window, int64 position, int ties, Datum *values, bool *nulls);

#endif
