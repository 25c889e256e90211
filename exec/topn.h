/* Drops the rows that cannot be among the first N of a sort. PostgreSQL sorts those that are left.
 */
#ifndef CSV_EXEC_TOPN_H
#define CSV_EXEC_TOPN_H

#include "exec/expr.h"

/* Beyond this, most rows would pass anyway. */
#define CSV_TOP_N_MAX 100000

typedef struct CsvTopN CsvTopN;

bool csv_sort_key_is_supported(Node *key, const SortGroupClause *clause);
bool csv_sort_key_descends(Node *key, const SortGroupClause *clause);

/* `keys` and `clauses` are the sort's expressions and SortGroupClauses. */
CsvTopN *csv_top_n_create(CsvEvaluator *evaluator, List *keys, List *clauses, bool with_ties);

/* Forgets all rows. With a limit outside 1 to CSV_TOP_N_MAX, every row will pass. */
void csv_top_n_start(CsvTopN *top, int64 limit);

/* Removes rows from the cursor's batch. */
void csv_top_n_apply(CsvTopN *top);

#endif
