/* Remembers a function's results while a scan lasts, for as long as its arguments repeat. */
#ifndef CSV_EXEC_MEMO_H
#define CSV_EXEC_MEMO_H

#include "exec/vector.h"

typedef struct CsvMemo CsvMemo;

/* NULL unless the arguments are of types whose equal values are alike in every way. */
CsvMemo *csv_memo_create(const CsvVector *const *arguments, int count, int capacity,
                         CsvArena *scratch);

/* Looks up a batch's rows. False if that does not pay, and then the next two must not be called. */
bool csv_memo_begin(CsvMemo *memo, CsvRows rows);

/* Sets a row's result, if it is known. */
bool csv_memo_recall(CsvMemo *memo, size_t row, CsvVector *result);
void csv_memo_keep(CsvMemo *memo, size_t row, const CsvVector *result);

void csv_memo_clear(CsvMemo *memo);

#endif
