/* Returns a cursor's rows as tuples. A column is converted only for rows that pass every filter. */
#ifndef CSV_EXEC_ROWS_H
#define CSV_EXEC_ROWS_H

#include "exec/filter.h"
#include "exec/topn.h"

/* Conditions that PostgreSQL evaluates a row at a time. */
typedef struct CsvRowQual {
    ExprState *state;
    List *columns;
} CsvRowQual;

typedef struct CsvOutputColumn {
    int column;
    bool lazy; /* its conversion may raise, so it waits until its row is asked for */
    const CsvVector *vector;
    const Datum *datums;
    Datum *storage;
} CsvOutputColumn;

typedef struct CsvRowSource {
    /* Set by the caller, before csv_row_source_init: */
    const CsvFilter *filter;
    CsvRowQual pushed; /* the filter again, for a batch on which it gave up */
    CsvRowQual residual;

    ExprContext *context;
    uint64 residual_failures;

    CsvTopN *top_n;
    CsvExpr **sort_keys;
    CsvOutputColumn *outputs;
    int output_count;
    int next;
    bool recheck;
    bool row_by_row;
} CsvRowSource;

void csv_row_source_init(CsvRowSource *source, List *columns);

/* From here on it returns only rows that could make the top N. The caller starts the result. */
CsvTopN *csv_row_source_limit(CsvRowSource *source, CsvEvaluator *evaluator, const CsvSort *sort);

/* Stores the next row in a slot of the table's shape, with NULL in the other columns. */
bool csv_row_source_next(CsvRowSource *source, TupleTableSlot *slot);

/* For a caller that takes whole batches: leaves the next one's rows, if any pass, in the cursor. */
bool csv_row_source_advance(CsvRowSource *source);

/* Readies a slot for some of its values. It is reused as it is, unless it has been materialized. */
static inline void csv_slot_reuse(TupleTableSlot *slot)
{
    if (TTS_SHOULDFREE(slot) || TTS_EMPTY(slot)) {
        ExecClearTuple(slot);
        memset(slot->tts_isnull, true, slot->tts_tupleDescriptor->natts);
        ExecStoreVirtualTuple(slot);
    }
}

#endif
