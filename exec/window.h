/* Computes window functions for each row of a sorted spool in turn. */
#ifndef CSV_EXEC_WINDOW_H
#define CSV_EXEC_WINDOW_H

#include "exec/spool.h"
#include "exec/window_call.h"

typedef struct CsvWindow CsvWindow;

CsvWindow *csv_window_create(CsvSpool *spool);

/* `columns` says where in the spool each of the call's inputs is. */
void csv_window_add(CsvWindow *window, const CsvWindowCall *call, List *columns);

/* How many rows before the current one it may still read. */
int64 csv_window_reach(const CsvWindow *window);

/*
 * Moves to the next position, or back to 0, whose row shares `ties` keys with the one before. Sets
 * a value for each call, which lasts until the next move.
 */
void csv_window_move(CsvWindow *window, int64 position, int ties, Datum *values, bool *nulls);

#endif
