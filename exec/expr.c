#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/lsyscache.h"

#include "exec/expr_nodes.h"
#include "exec/keys.h"
#include "exec/order.h"

void csv_expr_prepare(const CsvExpr *expr)
{
    ListCell *cell;

    foreach (cell, expr->columns)
        (void) csv_cursor_convert(expr->evaluator->cursor, lfirst_int(cell));
}

bool csv_expr_evaluate(CsvExpr *expr, CsvRows rows)
{
    const CsvBatch *batch = &expr->evaluator->cursor->batch;
    MemoryContext caller;
    bool done;

    if (rows.count == 0 || expr->complete == batch->serial)
        return true;
    check_stack_depth();
    if (expr->touched != batch->serial && expr->result.capacity > 0 && !expr->constant)
        csv_vector_clear_nulls(&expr->result);
    expr->touched = batch->serial;
    caller = MemoryContextSwitchTo(batch->arena.memory);
    done = expr->run(expr, rows);
    MemoryContextSwitchTo(caller);
    if (done && rows.ids == batch->rows.ids)
        expr->complete = batch->serial;
    return done;
}

void csv_evaluator_reset(CsvEvaluator *evaluator)
{
    ListCell *cell;

    foreach (cell, evaluator->nodes) {
        CsvExpr *node = lfirst(cell);

        node->ready = node->deferred = false;
        if (node->memo)
            csv_memo_clear(node->memo);
    }
}

/* Such a node has no arrays of its own, which its capacity of 0 says. */
static bool borrow(CsvExpr *node, const CsvVector *vector)
{
    node->result = (CsvVector){node->result.type, vector->values,    vector->extras,
                               vector->nulls,     vector->has_nulls, 0};
    return true;
}

bool csv_run_column(CsvExpr *node, CsvRows rows)
{
    const CsvEvaluator *evaluator = node->evaluator;
    int past_table = node->variant - evaluator->table->column_count;

    return borrow(node, past_table >= 0 ? &evaluator->joined[past_table]
                                        : &evaluator->cursor->columns[node->variant]->vector);
}

bool csv_run_relabel(CsvExpr *node, CsvRows rows)
{
    return csv_expr_evaluate(node->args[0], rows) && borrow(node, &node->args[0]->result);
}

/* Repeats the value in every row, so that no operation needs a form for constants. */
bool csv_run_constant(CsvExpr *node, CsvRows rows)
{
    CsvVector *result = &node->result;
    CsvArena *storage = node->state;
    CsvCell cell = {{0}, 0};
    Datum value;

    if (node->ready)
        return true;
    /* Under a guard, a LIMIT may come before a row needs it. One batch row by row settles that. */
    if (node->can_fail && !node->evaluator->may_raise && !node->deferred &&
        rows.ids != node->evaluator->cursor->batch.rows.ids) {
        node->deferred = true;
        return false;
    }
    value = ExecEvalExpr(node->general, node->evaluator->context, &result->has_nulls);
    if (storage)
        csv_arena_reset(storage);
    if (!result->has_nulls)
        cell = csv_cell_from_datum(&result->type, value, storage);
    for (int row = 0; row < result->capacity; row++)
        csv_vector_set_cell(result, row, cell);
    memset(result->nulls, result->has_nulls, result->capacity);
    node->ready = true;
    return true;
}

static bool evaluate_arguments(CsvExpr *node, CsvRows rows)
{
    for (int i = 0; i < node->arg_count; i++)
        if (!csv_expr_evaluate(node->args[i], rows))
            return false;
    return true;
}

static void ask_about_row(CsvExpr *node, size_t row)
{
    ExprContext *context = node->evaluator->context;
    TupleTableSlot *slot = node->arguments;
    CsvArena *arena = csv_expr_arena(node);
    NullableDatum value;

    CHECK_FOR_INTERRUPTS();
    ResetExprContext(context);
    for (int i = 0; i < node->arg_count; i++) {
        const CsvVector *arg = &node->args[i]->result;

        slot->tts_isnull[i] = arg->nulls[row];
        if (!arg->nulls[row] && !node->args[i]->constant)
            slot->tts_values[i] = csv_cell_to_datum(&arg->type, csv_vector_cell(arg, row), arena);
    }
    context->ecxt_scantuple = slot;
    value.value = ExecEvalExprSwitchContext(node->general, context, &value.isnull);
    csv_vector_set_datum(&node->result, row, value, arena);
}

static bool ask_postgres(CsvExpr *node, CsvRows rows)
{
    bool remembers;

    if (rows.count == 0 || (!node->evaluator->may_raise && !node->infallible))
        return rows.count == 0;
    remembers = node->memo && csv_memo_begin(node->memo, rows);
    CSV_EACH_ROW (row, rows) {
        if (remembers && csv_memo_recall(node->memo, row, &node->result))
            continue;
        ask_about_row(node, row);
        if (remembers)
            csv_memo_keep(node->memo, row, &node->result);
    }
    return true;
}

bool csv_run_general(CsvExpr *node, CsvRows rows)
{
    return evaluate_arguments(node, rows) && ask_postgres(node, rows);
}

/* Makes the node NULL wherever the argument is, and returns the other rows. */
static CsvRows pass_nulls(CsvExpr *node, const CsvVector *arg, CsvRows rows)
{
    bool *nulls = node->result.nulls;

    if (!arg->has_nulls)
        return rows;
    CSV_EACH_ROW (row, rows)
        nulls[row] = arg->nulls[row];
    node->result.has_nulls = true;
    return csv_rows_not_null(arg, rows, node->scratch[0]);
}

bool csv_run_operation(CsvExpr *node, CsvRows rows)
{
    if (!evaluate_arguments(node, rows))
        return false;
    for (int i = 0; i < node->arg_count; i++)
        rows = pass_nulls(node, &node->args[i]->result, rows);
    return rows.count == 0 || ask_postgres(node, node->operation(node, rows, node->scratch[1]));
}

/* As PostgreSQL does, it evaluates an argument only for the rows that are still undecided. */
bool csv_run_junction(CsvExpr *node, CsvRows rows)
{
    const CsvVector result = node->result;
    const bool decisive = node->variant;
    uint16 *undecided = node->scratch[0];

    for (int i = 0; i < node->arg_count && rows.count > 0; i++) {
        CsvVector arg;
        int count = 0;

        if (!csv_expr_evaluate(node->args[i], rows))
            return false;
        arg = node->args[i]->result;
        node->result.has_nulls |= arg.has_nulls;
        CSV_EACH_ROW (row, rows) {
            bool decides = (!arg.nulls[row]) & (arg.values[row].integer == decisive);

            result.values[row].integer = decides == decisive;
            result.nulls[row] = (!decides) & (arg.nulls[row] | (i > 0 && result.nulls[row]));
            undecided[count] = row;
            count += !decides;
        }
        rows = (CsvRows){undecided, count};
    }
    return true;
}

bool csv_run_test(CsvExpr *node, CsvRows rows)
{
    CsvValue *values = node->result.values;
    const int holds = node->variant;
    CsvVector arg;

    if (!evaluate_arguments(node, rows))
        return false;
    arg = node->args[0]->result;
    CSV_EACH_ROW (row, rows)
        values[row].integer = holds >> (arg.nulls[row] ? 2 : arg.values[row].integer & 1) & 1;
    return true;
}

static bool take_from(CsvExpr *node, CsvExpr *branch, CsvRows rows)
{
    const CsvVector result = node->result;
    CsvVector from;

    if (!csv_expr_evaluate(branch, rows))
        return false;
    from = branch->result;
    CSV_EACH_ROW (row, rows) {
        csv_vector_set_cell(&result, row, csv_vector_cell(&from, row));
        result.nulls[row] = from.nulls[row];
    }
    node->result.has_nulls |= rows.count > 0 && from.has_nulls;
    return true;
}

/* Takes out the rows in which the vector is not NULL and, unless `any_value`, is true. */
static CsvRows split_rows(CsvExpr *node, const CsvVector *vector, bool any_value, CsvRows *rest)
{
    const CsvVector test = *vector;
    CsvRows taken = {node->scratch[0], 0}, left = {node->scratch[1], 0};

    CSV_EACH_ROW (row, *rest) {
        bool take = (!test.nulls[row]) & (any_value | (test.values[row].integer != 0));

        taken.ids[taken.count] = left.ids[left.count] = row;
        taken.count += take;
        left.count += !take;
    }
    *rest = left;
    return taken;
}

bool csv_run_case(CsvExpr *node, CsvRows rows)
{
    for (int i = 0; i + 1 < node->arg_count; i += 2)
        if (!csv_expr_evaluate(node->args[i], rows) ||
            !take_from(node, node->args[i + 1],
                       split_rows(node, &node->args[i]->result, false, &rows)))
            return false;
    return take_from(node, node->args[node->arg_count - 1], rows);
}

bool csv_run_coalesce(CsvExpr *node, CsvRows rows)
{
    for (int i = 0; i < node->arg_count; i++) {
        if (!take_from(node, node->args[i], rows))
            return false;
        (void) split_rows(node, &node->result, true, &rows);
    }
    return true;
}

bool csv_run_extreme(CsvExpr *node, CsvRows rows)
{
    CsvVector *result = &node->result;

    if (!evaluate_arguments(node, rows) || !take_from(node, node->args[0], rows))
        return false;
    for (int i = 1; i < node->arg_count; i++) {
        const CsvVector arg = node->args[i]->result;

        CSV_EACH_ROW (row, rows) {
            if (arg.nulls[row] || (!result->nulls[row] &&
                                   node->variant != csv_order_as(result->type.kind, node->state,
                                                                 csv_vector_cell(&arg, row),
                                                                 csv_vector_cell(result, row))))
                continue;
            csv_vector_set_cell(result, row, csv_vector_cell(&arg, row));
            result->nulls[row] = false;
        }
    }
    return true;
}

typedef struct Members {
    CsvKeyTable *table;
    CsvVector element;
    char **found;
    bool has_null;
    bool empty;
} Members;

static Members *create_members(const CsvExpr *node)
{
    CsvCursor *cursor = node->evaluator->cursor;
    MemoryContext caller = MemoryContextSwitchTo(cursor->memory);
    Members *members = palloc(sizeof *members);
    CsvKeySpec key = {node->args[0]->result.type, node->collation};

    members->table =
        csv_keys_create(&key, 1, 0, SIZE_MAX, cursor->batch.capacity, &cursor->batch.arena);
    members->found = palloc(cursor->batch.capacity * sizeof(char *));
    csv_vector_init(&members->element,
                    csv_type_of(get_base_element_type(node->args[1]->result.type.oid)), 1);
    MemoryContextSwitchTo(caller);
    return members;
}

static void fill_members(CsvExpr *node, Members *members)
{
    const CsvVector *element = &members->element;
    ArrayIterator elements =
        array_create_iterator(DatumGetArrayTypeP(node->args[1]->result.values[0].datum), 0, NULL);
    NullableDatum value;

    csv_keys_clear(members->table);
    members->has_null = false;
    members->empty = true;
    while (array_iterate(elements, &value.value, &value.isnull)) {
        members->empty = false;
        members->has_null |= value.isnull;
        if (value.isnull)
            continue;
        csv_vector_set_datum(&members->element, 0, value, csv_expr_arena(node));
        csv_keys_find(members->table, &element, (CsvRows){&(uint16){0}, 1}, true, members->found);
    }
    node->ready = true;
}

bool csv_run_membership(CsvExpr *node, CsvRows rows)
{
    const CsvVector *arg = &node->args[0]->result;
    const CsvVector result = node->result;
    const bool wanted = node->variant;
    Members *members;

    if (!evaluate_arguments(node, rows))
        return false;
    rows = pass_nulls(node, &node->args[1]->result, rows);
    if (rows.count == 0)
        return true;
    members = node->state = node->state ? node->state : create_members(node);
    if (!node->ready)
        fill_members(node, members);
    /* Even NULL is not in an empty array. */
    if (!members->empty)
        rows = pass_nulls(node, arg, rows);
    csv_keys_find(members->table, &arg, rows, false, members->found);
    CSV_EACH_ROW (row, rows) {
        bool found = members->found[row] != NULL;

        result.values[row].integer = found == wanted;
        result.nulls[row] = !found & members->has_null;
    }
    node->result.has_nulls |= members->has_null;
    return true;
}
