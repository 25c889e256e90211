/* The values that a stored generated column is computed from, since no file holds its own. */
#ifndef CSV_EXEC_GENERATOR_H
#define CSV_EXEC_GENERATOR_H

#include "exec/column.h"

/* It has readers of its own, so that it disturbs no column that the query reads. */
CsvGenerator *csv_generator_create(const CsvColumn *column, CsvBatch *batch);

/* Converts the columns that the expression reads, for some rows. */
void csv_generator_read(CsvGenerator *generator, CsvRows rows);

/* One of those rows, as the expression's scan tuple. */
TupleTableSlot *csv_generator_row(CsvGenerator *generator, size_t row);

#endif
