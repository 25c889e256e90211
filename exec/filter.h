/* Conditions that run on batches, each converting only the columns that it reads. */
#ifndef CSV_EXEC_FILTER_H
#define CSV_EXEC_FILTER_H

#include "exec/expr.h"

typedef struct CsvFilter {
    CsvCursor *cursor;
    List *conditions; /* CsvExprs, in the order to run them */
} CsvFilter;

CsvFilter csv_filter_compile(CsvEvaluator *evaluator, List *clauses);

/* Removes the batch's rows that fail. False if it gave up: those left need another look. */
bool csv_filter_apply(const CsvFilter *filter);

/* Moves to the next batch with any rows that pass, for an evaluator that may raise. */
bool csv_filter_next(const CsvFilter *filter);

/* A CsvCursor's wants_file, for a filter on the path's columns alone. */
bool csv_filter_wants_file(void *filter);

#endif
