/* Rewrites a value's decimal and thousands separators as its input function wants them. */
#ifndef CSV_EXEC_SEPARATORS_H
#define CSV_EXEC_SEPARATORS_H

#include "exec/fastpath.h"

/* Returns the text itself or a palloc'd copy, or NULL data if a separator is misplaced. */
CsvSpan csv_separators_respell(const CsvFastPath *spelling, Oid type, CsvSpan text);

#endif
