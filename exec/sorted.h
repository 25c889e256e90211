/* Returns a table's rows in order, and with the values of any window functions over them. */
#ifndef CSV_EXEC_SORTED_H
#define CSV_EXEC_SORTED_H

#include "exec/rows.h"

typedef struct CsvSorted CsvSorted;

/* The rows pass through one or more sorts, and leave in the order of the last. */
typedef struct CsvOrder {
    /* A list for each sort: */
    List *keys;      /* without any, the rows stay as they come */
    List *clauses;   /* their SortGroupClauses */
    List *functions; /* see window_call.h */
    List *windows;   /* the WindowClause of each, whose keys are the first of the sort's */
} CsvOrder;

/* The functions of all its sorts. */
List *csv_order_functions(const CsvOrder *order);

/*
 * Without functions, it stores the table's `columns` in a slot of the table's shape. With any, the
 * slot has their values, and then those columns.
 */
CsvSorted *csv_sorted_create(CsvRowSource *source, CsvEvaluator *evaluator, const CsvOrder *order,
                             List *columns);

bool csv_sorted_next(CsvSorted *sorted, TupleTableSlot *slot);

/* Forgets all rows, and closes its files. */
void csv_sorted_reset(CsvSorted *sorted);

/* How often this participant's rows outgrew its memory. */
int64 csv_sorted_spills(const CsvSorted *sorted);

#endif
