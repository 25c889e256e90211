#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"

#include "exec/rows.h"
#include "exec/traits.h"

void csv_row_source_init(CsvRowSource *source, List *columns)
{
    CsvCursor *cursor = source->filter->cursor;
    ListCell *cell;

    source->outputs = palloc(list_length(columns) * sizeof *source->outputs);
    foreach (cell, columns) {
        CsvColumnReader *reader = csv_cursor_column(cursor, lfirst_int(cell));

        source->outputs[source->output_count++] = (CsvOutputColumn){
            lfirst_int(cell), reader->input.traits & CSV_TRAIT_IMPURE, &reader->vector,
            .storage = palloc(cursor->batch.capacity * sizeof(Datum))};
    }
}

CsvTopN *csv_row_source_limit(CsvRowSource *source, CsvEvaluator *evaluator, const CsvSort *sort)
{
    List *keys = sort->keys;
    const CsvVector **vectors = palloc(list_length(keys) * sizeof(CsvVector *));

    source->sort_keys = palloc(list_length(keys) * sizeof(CsvExpr *));
    for (int i = 0; i < list_length(keys); i++) {
        source->sort_keys[i] = csv_expr_compile(evaluator, list_nth(keys, i));
        vectors[i] = &source->sort_keys[i]->result;
    }
    return source->top_n = csv_top_n_create(sort, vectors, evaluator->cursor->batch.capacity);
}

static void fill_sort_key(void *source, int key, CsvRows *rows)
{
    CsvExpr *expr = ((CsvRowSource *) source)->sort_keys[key];

    csv_expr_prepare(expr);
    (void) csv_expr_evaluate(expr, *rows);
}

static void make_datums(CsvRowSource *source)
{
    CsvCursor *cursor = source->filter->cursor;
    CsvOutputColumn *end = source->outputs + source->output_count;

    for (CsvOutputColumn *output = source->outputs; output < end; output++)
        if (!output->lazy)
            (void) csv_cursor_convert(cursor, output->column);
    for (CsvOutputColumn *output = source->outputs; output < end; output++)
        if (!output->lazy)
            output->datums = csv_vector_datums(output->vector, cursor->batch.rows, output->storage,
                                               &cursor->batch.arena);
}

static void prepare_qual(CsvCursor *cursor, const CsvRowQual *qual)
{
    ListCell *cell;

    foreach (cell, qual->columns)
        if (!(csv_cursor_column(cursor, lfirst_int(cell))->input.traits & CSV_TRAIT_IMPURE))
            (void) csv_cursor_convert(cursor, lfirst_int(cell));
}

bool csv_row_source_advance(CsvRowSource *source)
{
    CsvCursor *cursor = source->filter->cursor;

    source->next = 0;
    if (!csv_cursor_next(cursor))
        return false;
    source->recheck = !csv_filter_apply(source->filter);
    if (source->top_n && cursor->batch.rows.count > 0)
        csv_top_n_apply(source->top_n, &cursor->batch.rows, fill_sort_key, source);
    return true;
}

static bool next_batch(CsvRowSource *source)
{
    CsvCursor *cursor = source->filter->cursor;

    if (!csv_row_source_advance(source))
        return false;
    source->row_by_row = source->recheck || source->residual.state;
    if (!source->row_by_row)
        make_datums(source);
    else if (!source->recheck)
        prepare_qual(cursor, &source->residual);
    return true;
}

static void store_value(CsvCursor *cursor, TupleTableSlot *slot, int column, uint16 row)
{
    NullableDatum value = csv_cursor_value(cursor, column, row);

    slot->tts_values[column] = value.value;
    slot->tts_isnull[column] = value.isnull;
}

static bool passes(CsvRowSource *source, const CsvRowQual *qual, TupleTableSlot *slot, uint16 row)
{
    ListCell *cell;

    foreach (cell, qual->columns)
        store_value(source->filter->cursor, slot, lfirst_int(cell), row);
    source->context->ecxt_scantuple = slot;
    if (ExecQual(qual->state, source->context))
        return true;
    ResetExprContext(source->context);
    CHECK_FOR_INTERRUPTS();
    return false;
}

static bool store_if_passing(CsvRowSource *source, TupleTableSlot *slot, uint16 row)
{
    CsvCursor *cursor = source->filter->cursor;

    if (source->recheck && !passes(source, &source->pushed, slot, row)) {
        cursor->pending[CSV_COUNT_FILTERED]++;
        return false;
    }
    if (!passes(source, &source->residual, slot, row)) {
        source->residual_failures++;
        return false;
    }
    for (int i = 0; i < source->output_count; i++)
        if (!list_member_int(source->residual.columns, source->outputs[i].column))
            store_value(cursor, slot, source->outputs[i].column, row);
    return true;
}

static void store_row(const CsvRowSource *source, TupleTableSlot *slot, uint16 row)
{
    const CsvOutputColumn *end = source->outputs + source->output_count;
    Datum *values = slot->tts_values;
    bool *nulls = slot->tts_isnull;

    for (const CsvOutputColumn *output = source->outputs; output < end; output++) {
        if (CSV_UNLIKELY(output->lazy)) {
            store_value(source->filter->cursor, slot, output->column, row);
        } else {
            values[output->column] = output->datums[row];
            nulls[output->column] = output->vector->nulls[row];
        }
    }
}

bool csv_row_source_next(CsvRowSource *source, TupleTableSlot *slot)
{
    const CsvRows *rows = &source->filter->cursor->batch.rows;

    for (;;) {
        uint16 row;

        while (source->next >= rows->count) {
            ExecClearTuple(slot);
            if (!next_batch(source))
                return false;
        }
        row = rows->ids[source->next++];
        csv_slot_reuse(slot);
        if (!source->row_by_row) {
            store_row(source, slot, row);
            return true;
        }
        if (store_if_passing(source, slot, row))
            return true;
    }
}
