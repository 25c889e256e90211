/* Turns one column's fields into values: NULL markers, then the fast path, then the input function.
 */
#ifndef CSV_EXEC_COLUMN_H
#define CSV_EXEC_COLUMN_H

#include "nodes/execnodes.h"

#include "exec/batch.h"
#include "exec/input.h"

typedef struct CsvColumnReader {
    const CsvColumn *column;
    CsvBatch *batch;
    CsvVector vector;
    uint64 converted; /* the serial of the batch whose rows are all converted */
    uint64 touched;

    CsvSpan null_marker;
    CsvSpan default_marker; /* its data is NULL for none */
    bool has_empty_value;
    bool is_domain;
    CsvFastPath fast_path;
    CsvInput input;
    void *domain_cache;
    ExprState *default_value;
    ExprContext *default_context;
    CsvRows filled;
    CsvRows declined;
} CsvColumnReader;

CsvColumnReader *csv_column_reader_create(const CsvColumn *column, CsvBatch *batch);

/*
 * Converts some of the batch's rows, and flags those with bad values. Under on_error 'stop' it
 * raises at once only for a type with CSV_TRAIT_IMPURE.
 */
void csv_column_read(CsvColumnReader *reader, CsvRows rows);

/* Whether any field could be a bad value for the column. */
bool csv_column_can_fail(const CsvColumn *column);

#endif
