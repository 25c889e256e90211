/* How each kind of node runs. Only the compiler needs these. */
#ifndef CSV_EXEC_EXPR_NODES_H
#define CSV_EXEC_EXPR_NODES_H

#include "exec/expr.h"

bool csv_run_column(CsvExpr *node, CsvRows rows);
bool csv_run_constant(CsvExpr *node, CsvRows rows);
bool csv_run_relabel(CsvExpr *node, CsvRows rows);
bool csv_run_operation(CsvExpr *node, CsvRows rows);
bool csv_run_general(CsvExpr *node, CsvRows rows);

/* AND if `variant` is 0, else OR. */
bool csv_run_junction(CsvExpr *node, CsvRows rows);

/* IS NULL, IS TRUE and the like. `variant` has a bit for each case in which it holds. */
enum {
    CSV_HOLDS_IF_FALSE = 1,
    CSV_HOLDS_IF_TRUE = 2,
    CSV_HOLDS_IF_NULL = 4
};
bool csv_run_test(CsvExpr *node, CsvRows rows);

/* Its arguments are each condition and its result, then the default. */
bool csv_run_case(CsvExpr *node, CsvRows rows);
bool csv_run_coalesce(CsvExpr *node, CsvRows rows);

/* GREATEST if `variant` is 1, LEAST if it is -1. */
bool csv_run_extreme(CsvExpr *node, CsvRows rows);

/* IN if `variant` is 1, else NOT IN, with a constant array. */
bool csv_run_membership(CsvExpr *node, CsvRows rows);

#endif
