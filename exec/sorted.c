#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "utils/memutils.h"

#include "exec/sorted.h"
#include "exec/sorter.h"
#include "exec/window.h"

/* What one column of the blocks holds. */
typedef struct Input {
    CsvExpr *expr; /* or NULL, for one of the table's columns */
    int column;
} Input;

typedef struct Output {
    int input;
    int attribute; /* in the slot */
    const Datum *datums;
    const bool *nulls;
} Output;

struct CsvSorted {
    CsvRowSource *source;
    CsvEvaluator *evaluator;
    List *inputs;
    CsvVector *vectors; /* theirs, for one batch */
    CsvSorter *sorter;  /* NULL without keys */
    bool filled;
    CsvSpool *spool;
    CsvWindow *window;

    CsvSpoolReader *reader;
    int64 position;
    Output *outputs;
    int output_count;
    CsvRows all;
    CsvArena arena;
};

static int place_input(CsvSorted *sorted, Input wanted)
{
    ListCell *cell;

    foreach (cell, sorted->inputs) {
        const Input *known = lfirst(cell);

        if (known->expr == wanted.expr && known->column == wanted.column)
            return foreach_current_index(cell);
    }
    sorted->inputs = lappend(sorted->inputs, memcpy(palloc(sizeof wanted), &wanted, sizeof wanted));
    return list_length(sorted->inputs) - 1;
}

static bool is_text(const Expr *expr)
{
    return csv_type_of(exprType((const Node *) expr)).kind == CSV_KIND_TEXT;
}

/* A text is kept once, whatever types and collations it is given. */
static int place_expression(CsvSorted *sorted, Expr *expr)
{
    while (IsA(expr, RelabelType) && is_text(expr) && is_text(((RelabelType *) expr)->arg))
        expr = ((RelabelType *) expr)->arg;
    if (IsA(expr, Var))
        return place_input(sorted, (Input){NULL, ((Var *) expr)->varattno - 1});
    return place_input(sorted, (Input){csv_expr_compile(sorted->evaluator, expr)});
}

/* A bad value may remove rows, so every column is converted before any expression runs. */
static void fill_vectors(CsvSorted *sorted)
{
    CsvCursor *cursor = sorted->evaluator->cursor;

    for (int i = 0; i < list_length(sorted->inputs); i++) {
        const Input *input = list_nth(sorted->inputs, i);

        if (input->expr)
            csv_expr_prepare(input->expr);
        else
            sorted->vectors[i] = *csv_cursor_convert(cursor, input->column);
    }
    for (int i = 0; i < list_length(sorted->inputs); i++) {
        CsvExpr *expr = ((Input *) list_nth(sorted->inputs, i))->expr;

        if (expr && csv_expr_evaluate(expr, cursor->batch.rows))
            sorted->vectors[i] = expr->result;
    }
}

static CsvBlock *read_block(void *context)
{
    CsvSorted *sorted = context;
    CsvBatch *batch = &sorted->evaluator->cursor->batch;
    MemoryContext caller = MemoryContextSwitchTo(batch->arena.memory);
    uint32 ids[CSV_BATCH_ROWS];
    bool found;

    while ((found = csv_row_source_advance(sorted->source))) {
        fill_vectors(sorted);
        if (batch->rows.count > 0)
            break;
    }
    MemoryContextSwitchTo(caller);
    if (!found)
        return NULL;
    CSV_EACH_ROW (row, batch->rows)
        ids[row_at] = row;
    return csv_block_gather(&(const CsvVector *){sorted->vectors}, list_length(sorted->inputs), ids,
                            batch->rows.count, SIZE_MAX);
}

static CsvBlock *sort_block(void *context)
{
    CsvSorted *sorted = context;

    for (CsvBlock *block; !sorted->filled && (block = read_block(sorted));)
        csv_sorter_add(sorted->sorter, block);
    sorted->filled = true;
    return csv_sorter_next(sorted->sorter);
}

static void add_functions(CsvSorted *sorted, const CsvOrder *order)
{
    for (int i = 0; i < list_length(order->functions); i++) {
        List *columns = NIL;
        CsvWindowCall call;
        ListCell *cell;

        (void) csv_window_call_read(list_nth(order->functions, i), list_nth(order->windows, i),
                                    &call);
        foreach (cell, call.inputs)
            columns = lappend_int(columns, place_expression(sorted, lfirst(cell)));
        csv_window_add(sorted->window, &call, columns);
    }
}

CsvSorted *csv_sorted_create(CsvRowSource *source, CsvEvaluator *evaluator, const CsvOrder *order,
                             List *columns)
{
    const int key_count = list_length(order->keys), functions = list_length(order->functions);
    CsvSortKey *keys = palloc(key_count * sizeof *keys);
    CsvSorted *sorted = palloc(sizeof *sorted);
    ListCell *cell;

    *sorted =
        (CsvSorted){source, evaluator,
                    .spool = csv_spool_create(key_count > 0 ? sort_block : read_block, sorted),
                    .outputs = palloc(list_length(columns) * sizeof(Output)),
                    .all = csv_rows_make(CSV_BATCH_ROWS)};
    sorted->reader = csv_spool_reader(sorted->spool);
    sorted->window = csv_window_create(sorted->spool);
    csv_arena_init(&sorted->arena);
    for (int i = 0; i < key_count; i++)
        keys[i] = csv_sort_key(list_nth(order->keys, i), list_nth(order->clauses, i),
                               place_expression(sorted, list_nth(order->keys, i)));
    add_functions(sorted, order);
    foreach (cell, columns)
        sorted->outputs[sorted->output_count++] =
            (Output){place_input(sorted, (Input){NULL, lfirst_int(cell)}),
                     functions > 0 ? functions + foreach_current_index(cell) : lfirst_int(cell)};
    sorted->vectors = palloc(list_length(sorted->inputs) * sizeof(CsvVector));
    if (key_count > 0)
        sorted->sorter = csv_sorter_create(keys, key_count, list_length(sorted->inputs));
    return sorted;
}

static void start_block(CsvSorted *sorted, const CsvBlock *block)
{
    csv_spool_trim(sorted->spool, sorted->position - csv_window_reach(sorted->window));
    csv_arena_reset(&sorted->arena);
    csv_rows_set_all(&sorted->all, block->count);
    for (Output *output = sorted->outputs; output < sorted->outputs + sorted->output_count;
         output++) {
        const CsvVector *vector = &block->columns[output->input];
        Datum *room = (Datum *) csv_arena_take(&sorted->arena, block->count * sizeof(Datum));

        output->datums = csv_vector_datums(vector, sorted->all, room, &sorted->arena);
        output->nulls = vector->nulls;
    }
}

bool csv_sorted_next(CsvSorted *sorted, TupleTableSlot *slot)
{
    const int row = csv_spool_seek(sorted->reader, sorted->position);
    const Output *end = sorted->outputs + sorted->output_count;

    if (row < 0) {
        ExecClearTuple(slot);
        return false;
    }
    if (row == 0)
        start_block(sorted, sorted->reader->block);
    csv_slot_reuse(slot);
    csv_window_move(sorted->window, sorted->position++, sorted->reader->block->ties[row],
                    slot->tts_values, slot->tts_isnull);
    for (const Output *output = sorted->outputs; output < end; output++) {
        slot->tts_values[output->attribute] = output->datums[row];
        slot->tts_isnull[output->attribute] = output->nulls[row];
    }
    return true;
}

void csv_sorted_reset(CsvSorted *sorted)
{
    csv_spool_reset(sorted->spool);
    if (sorted->sorter)
        csv_sorter_reset(sorted->sorter);
    sorted->filled = false;
    sorted->position = 0;
}

int64 csv_sorted_spills(const CsvSorted *sorted)
{
    return sorted->sorter ? csv_sorter_spills(sorted->sorter) : 0;
}
