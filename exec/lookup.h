/*
 * An inner join of a cursor's rows to a small table, on batches. That table's columns follow the
 * cursor's own in the numbering that expressions use.
 */
#ifndef CSV_EXEC_LOOKUP_H
#define CSV_EXEC_LOOKUP_H

#include "exec/filter.h"

typedef struct CsvLookup CsvLookup;

/* Whether an operator's operands are equal just when a CsvKeyTable takes them to be. */
bool csv_lookup_can_hash(const OpExpr *equality);

/*
 * `equalities` have the cursor's side on the left; `conditions` are the join's other clauses. It
 * gives the evaluator its joined columns, so it must come before any expression that reads them.
 */
CsvLookup *csv_lookup_create(CsvEvaluator *evaluator, const CsvFilter *filter, PlanState *other,
                             List *equalities, List *conditions);

/* As csv_filter_next. A batch comes once more for each further match of its rows. */
bool csv_lookup_next(CsvLookup *lookup);

/* The other table will be read again. */
void csv_lookup_reset(CsvLookup *lookup);

#endif
