/* PostgreSQL's commonest operators and functions, on C arrays. */
#ifndef CSV_EXEC_OPERATION_H
#define CSV_EXEC_OPERATION_H

#include "exec/expr.h"

/*
 * Each sets node->operation if it has the built-in operator or function of that name for the types
 * of the node's arguments, and node->infallible if that can never raise an error.
 */
void csv_comparison_choose(CsvExpr *node, const char *name);
void csv_arithmetic_choose(CsvExpr *node, const char *name);
void csv_calendar_choose(CsvExpr *node, const char *name);
void csv_text_choose(CsvExpr *node, const char *name);

static inline void csv_operation_choose(CsvExpr *node, const char *name)
{
    csv_comparison_choose(node, name);
    csv_arithmetic_choose(node, name);
    csv_calendar_choose(node, name);
    csv_text_choose(node, name);
}

CsvRows csv_operation_not(CsvExpr *node, CsvRows rows, uint16 *declined);

/* Whether values of two types compare as they are held. */
bool csv_types_compare_directly(const CsvType *a, const CsvType *b);

/* The type of an argument, or InvalidOid past the last. */
static inline Oid csv_argument_type(const CsvExpr *node, int arg)
{
    return arg < node->arg_count ? node->args[arg]->result.type.oid : InvalidOid;
}

/* What stays the same for all rows. */
typedef struct CsvCall {
    int variant;
    Oid result_type;
    CsvArena *arena;
    const CsvKernel *kernel;
    const void *state;
} CsvCall;

/* Computes one row, or declines it. An operation with fewer arguments gets its last one again. */
typedef bool (*CsvRowOperation)(const CsvCall *call, CsvCell a, CsvCell b, CsvCell c, CsvCell *out);

CSV_INLINE CsvRows csv_operation_apply(const CsvExpr *node, const void *state, CsvRows rows,
                                       uint16 *declined, CsvRowOperation operation)
{
    const CsvCall call = {node->variant, node->result.type.oid, csv_expr_arena(node),
                          node->evaluator->cursor->batch.source->reader.kernel, state};
    const CsvVector a = node->args[0]->result;
    const CsvVector b = node->args[Min(1, node->arg_count - 1)]->result;
    const CsvVector c = node->args[node->arg_count - 1]->result;
    const CsvVector result = node->result;
    int count = 0;

    CSV_EACH_ROW (row, rows) {
        CsvCell out = {{0}, 0};

        if (CSV_UNLIKELY(!operation(&call, csv_vector_cell(&a, row), csv_vector_cell(&b, row),
                                    csv_vector_cell(&c, row), &out))) {
            declined[count++] = row;
            continue;
        }
        result.values[row] = out.value;
        result.extras[row] = out.extra;
    }
    return (CsvRows){declined, count};
}

/* Begins NAME_row, a CsvRowOperation. */
#define CSV_ROW_OPERATION(name)                                                                    \
    CSV_INLINE bool name##_row(const CsvCall *call, CsvCell a, CsvCell b, CsvCell c, CsvCell *out)

/* The same, after defining NAME as the CsvOperation that applies it. */
#define CSV_OPERATION(name)                                                                        \
    CSV_ROW_OPERATION(name);                                                                       \
    static CsvRows name(CsvExpr *node, CsvRows rows, uint16 *declined)                             \
    {                                                                                              \
        return csv_operation_apply(node, node->state, rows, declined, name##_row);                 \
    }                                                                                              \
    CSV_ROW_OPERATION(name)

#endif
