/*
 * Evaluates an expression for a batch of rows at a time. Common operations run on C arrays and
 * decline the rows that they cannot do exactly. Those rows, and every other kind of expression, go
 * to PostgreSQL's own evaluator, so that answers and errors are PostgreSQL's.
 */
#ifndef CSV_EXEC_EXPR_H
#define CSV_EXEC_EXPR_H

#include "exec/cursor.h"
#include "exec/memo.h"

typedef struct CsvEvaluator {
    const CsvTable *table;
    CsvCursor *cursor; /* NULL to learn only what an expression is like */
    ExprContext *context;
    /*
     * Every row will be read, so an error may be raised as soon as it is met. Otherwise a LIMIT may
     * stop before it, and evaluation gives up instead.
     */
    bool may_raise;
    CsvVector *joined; /* the columns that are numbered past the table's; see lookup.h */
    List *nodes;       /* equal subexpressions share one */
} CsvEvaluator;

typedef struct CsvExpr CsvExpr;

/* Sets the result for rows without a NULL argument. Returns those that it left, in `declined`. */
typedef CsvRows (*CsvOperation)(CsvExpr *node, CsvRows rows, uint16 *declined);

struct CsvExpr {
    Expr *source;
    CsvEvaluator *evaluator;
    CsvVector result;
    CsvExpr **args;
    int arg_count;
    List *columns; /* the table's that it reads */
    bool constant;
    bool can_fail;    /* it may raise an error for some values */
    bool by_postgres; /* some part always goes to PostgreSQL, and may raise */

    bool (*run)(CsvExpr *node, CsvRows rows);
    uint64 touched;  /* the serial of the last batch that it ran on */
    uint64 complete; /* and of the last for all of whose rows it ran */
    uint16 *scratch[2];

    CsvOperation operation;
    bool leaves_many; /* it declines ordinary rows too */
    int variant;
    Oid collation;
    void *state;
    bool ready; /* a constant is evaluated, or a set is filled */
    bool deferred;

    /* The node alone, over a tuple of its arguments: */
    ExprState *general;
    TupleTableSlot *arguments;
    CsvMemo *memo;   /* or NULL */
    bool infallible; /* the node itself raises no error */
};

/* Whether csv_expr_compile takes it: no volatile function, subquery, system column or whole row. */
bool csv_expr_is_supported(Node *expr);

CsvExpr *csv_expr_compile(CsvEvaluator *evaluator, Expr *expr);

/* Compiles it only to learn what it is like. */
const CsvExpr *csv_expr_describe(const CsvTable *table, Expr *expr);

/* Whether a batch of what it returns could be huge. PostgreSQL holds one value at a time. */
bool csv_expr_is_unbounded(const CsvExpr *expr);

/* Converts the columns that it reads. A bad value may remove rows from the batch. */
void csv_expr_prepare(const CsvExpr *expr);

/* Sets its result for some of the batch's rows. False if it gave up; see may_raise. */
bool csv_expr_evaluate(CsvExpr *expr, CsvRows rows);

/* Parameters and stable functions will be evaluated again. */
void csv_evaluator_reset(CsvEvaluator *evaluator);

static inline CsvArena *csv_expr_arena(const CsvExpr *expr)
{
    return &expr->evaluator->cursor->batch.arena;
}

#endif
