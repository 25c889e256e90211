/* Turns a column's fields into values: by NULL markers, the fast path, or the input function. */
#ifndef CSV_EXEC_COLUMN_H
#define CSV_EXEC_COLUMN_H

#include "nodes/execnodes.h"

#include "exec/batch.h"
#include "exec/input.h"

typedef struct CsvGenerator CsvGenerator;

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
    bool guards_formulas;
    CsvFastPath fast_path;
    CsvInput input;
    void *domain_cache;
    ExprState *default_value;
    ExprContext *default_context;
    CsvGenerator *generator;
    CsvRows filled;
    CsvRows declined;
} CsvColumnReader;

CsvColumnReader *csv_column_reader_create(const CsvColumn *column, CsvBatch *batch);

/*
 * Converts some of the batch's rows, and flags those with bad values. Under on_error 'stop' it
 * raises at once only for a type with CSV_TRAIT_IMPURE.
 */
void csv_column_read(CsvColumnReader *reader, CsvRows rows);

/* The value of a row that has been converted. It lasts as long as the batch. */
static inline NullableDatum csv_column_value(const CsvColumnReader *reader, size_t row)
{
    const CsvVector *vector = &reader->vector;

    if (vector->nulls[row])
        return (NullableDatum){0, true};
    return (NullableDatum){
        csv_cell_to_datum(&vector->type, csv_vector_cell(vector, row), &reader->batch->arena)};
}

/* The template in force for a column of this base type, or NULL. */
const char *csv_column_date_format(const CsvColumn *column, Oid type,
                                   const CsvOptions *table_options);

/* Whether a column of this base type has its formulas kept as text. */
bool csv_column_guards_formulas(const CsvColumn *column, Oid type);

/* Whether any field could be a bad value for the column. */
bool csv_column_can_fail(const CsvColumn *column);

#endif
