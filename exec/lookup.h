/*
 * Joins of a cursor's rows to smaller tables, on batches. Those tables' columns follow the cursor's
 * own in the numbering that expressions use. Once one turns out too large to hold, both sides are
 * partitioned.
 */
#ifndef CSV_EXEC_LOOKUP_H
#define CSV_EXEC_LOOKUP_H

#include "exec/filter.h"

typedef struct CsvLookup CsvLookup;

/* Whether an operator's operands are equal just when a CsvKeyTable takes them to be. */
bool csv_lookup_can_hash(const OpExpr *equality);

/* Each list has an entry for each table, in the order in which they are joined. */
typedef struct CsvJoins {
    List *types;      /* JOIN_INNER, JOIN_LEFT, JOIN_SEMI or JOIN_ANTI */
    List *widths;     /* its number of columns */
    List *equalities; /* lists, with that table's side on the right */
    List *conditions; /* lists, for the rows that come out */
} CsvJoins;

/*
 * `others` gives each table's rows in turn. If there are several, a row has the columns of all, and
 * then its table's number. `columns` are those of the cursor's that are needed. This gives the
 * evaluator its joined columns, so it must come before any expression that reads them.
 */
CsvLookup *csv_lookup_create(CsvEvaluator *evaluator, const CsvFilter *filter, PlanState *others,
                             const CsvJoins *joins, List *columns);

/* As csv_filter_next. A batch comes once more for each further match of its rows. */
bool csv_lookup_next(CsvLookup *lookup);

/* The other tables will be read again. */
void csv_lookup_reset(CsvLookup *lookup);

#endif
