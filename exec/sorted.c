#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "utils/memutils.h"

#include "exec/sorted.h"
#include "exec/stage.h"

/* What one column of the blocks holds. */
typedef struct Input {
    CsvExpr *expr; /* or NULL, for one of the table's columns */
    int column;
} Input;

typedef struct Output {
    int column;    /* in the last stage */
    int attribute; /* in the slot */
    const Datum *datums;
    const bool *nulls;
} Output;

struct CsvSorted {
    CsvRowSource *source;
    CsvEvaluator *evaluator;
    List *inputs;
    CsvVector *vectors; /* theirs, for one batch */
    /* For what reading leaves behind. The batch's arena will not do: the cursor resets it. */
    MemoryContext reading;
    List *stages;
    int first_function; /* of the last stage, among them all */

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
    MemoryContext caller = MemoryContextSwitchTo(sorted->reading);
    uint32 ids[CSV_BATCH_ROWS];
    bool found;

    while ((found = csv_row_source_advance(sorted->source))) {
        fill_vectors(sorted);
        if (batch->rows.count > 0)
            break;
    }
    MemoryContextSwitchTo(caller);
    MemoryContextReset(sorted->reading);
    if (!found)
        return NULL;
    CSV_EACH_ROW (row, batch->rows)
        ids[row_at] = row;
    return csv_block_gather(&(const CsvVector *){sorted->vectors}, list_length(sorted->inputs), ids,
                            batch->rows.count, SIZE_MAX);
}

List *csv_order_functions(const CsvOrder *order)
{
    List *all = NIL;
    ListCell *cell;

    foreach (cell, order->functions)
        all = list_concat(all, lfirst(cell));
    return all;
}

static void add_stage(CsvSorted *sorted, List *keys, List *clauses)
{
    const int count = list_length(keys);
    CsvSortKey *made = palloc(count * sizeof *made);

    for (int i = 0; i < count; i++)
        made[i] = csv_sort_key(list_nth(keys, i), list_nth(clauses, i),
                               place_expression(sorted, list_nth(keys, i)));
    sorted->stages =
        lappend(sorted->stages,
                sorted->stages == NIL
                    ? csv_stage_create(read_block, sorted, made, count)
                    : csv_stage_create(csv_stage_block, llast(sorted->stages), made, count));
}

static void add_functions(CsvSorted *sorted, List *functions, List *windows)
{
    for (int i = 0; i < list_length(functions); i++) {
        List *columns = NIL;
        CsvWindowCall call;
        ListCell *cell;

        (void) csv_window_call_read(list_nth(functions, i), list_nth(windows, i), &call);
        foreach (cell, call.inputs)
            columns = lappend_int(columns, place_expression(sorted, lfirst(cell)));
        csv_stage_add(llast(sorted->stages), &call, columns);
    }
}

CsvSorted *csv_sorted_create(CsvRowSource *source, CsvEvaluator *evaluator, const CsvOrder *order,
                             List *columns)
{
    const int functions = list_length(csv_order_functions(order));
    CsvSorted *sorted = palloc(sizeof *sorted);
    ListCell *cell;

    *sorted = (CsvSorted){source,
                          evaluator,
                          .reading = AllocSetContextCreate(
                              CurrentMemoryContext, "csv_fdw sort input", ALLOCSET_DEFAULT_SIZES),
                          .first_function = functions - list_length(llast(order->functions)),
                          .outputs = palloc((list_length(columns) + functions) * sizeof(Output)),
                          .all = csv_rows_make(CSV_BATCH_ROWS)};
    csv_arena_init(&sorted->arena);
    for (int i = 0; i < list_length(order->keys); i++) {
        add_stage(sorted, list_nth(order->keys, i), list_nth(order->clauses, i));
        add_functions(sorted, list_nth(order->functions, i), list_nth(order->windows, i));
    }
    foreach (cell, columns)
        sorted->outputs[sorted->output_count++] =
            (Output){place_input(sorted, (Input){NULL, lfirst_int(cell)}),
                     functions > 0 ? functions + foreach_current_index(cell) : lfirst_int(cell)};
    for (int i = 0; i < sorted->first_function; i++)
        sorted->outputs[sorted->output_count++] = (Output){list_length(sorted->inputs) + i, i};
    sorted->vectors = palloc(list_length(sorted->inputs) * sizeof(CsvVector));
    return sorted;
}

static void start_block(CsvSorted *sorted, const CsvBlock *block)
{
    csv_arena_reset(&sorted->arena);
    csv_rows_set_all(&sorted->all, block->count);
    for (Output *output = sorted->outputs; output < sorted->outputs + sorted->output_count;
         output++) {
        const CsvVector *vector = &block->columns[output->column];
        Datum *room = (Datum *) csv_arena_take(&sorted->arena, block->count * sizeof(Datum));

        output->datums = csv_vector_datums(vector, sorted->all, room, &sorted->arena);
        output->nulls = vector->nulls;
    }
}

bool csv_sorted_next(CsvSorted *sorted, TupleTableSlot *slot)
{
    const Output *end = sorted->outputs + sorted->output_count;
    CsvStage *stage = llast(sorted->stages);
    int row;

    csv_slot_reuse(slot);
    row = csv_stage_next(stage, slot->tts_values + sorted->first_function,
                         slot->tts_isnull + sorted->first_function);
    if (row < 0) {
        ExecClearTuple(slot);
        return false;
    }
    if (row == 0)
        start_block(sorted, stage->reader->block);
    for (const Output *output = sorted->outputs; output < end; output++) {
        slot->tts_values[output->attribute] = output->datums[row];
        slot->tts_isnull[output->attribute] = output->nulls[row];
    }
    return true;
}

void csv_sorted_reset(CsvSorted *sorted)
{
    ListCell *cell;

    foreach (cell, sorted->stages)
        csv_stage_reset(lfirst(cell));
}

int64 csv_sorted_spills(const CsvSorted *sorted)
{
    int64 spills = 0;
    ListCell *cell;

    foreach (cell, sorted->stages) {
        const CsvStage *stage = lfirst(cell);

        spills += stage->sorter ? csv_sorter_spills(stage->sorter) : 0;
    }
    return spills;
}
