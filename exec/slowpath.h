/* Runs PostgreSQL's code on a column's values, and turns its errors into flaws of their rows. */
#ifndef CSV_EXEC_SLOWPATH_H
#define CSV_EXEC_SLOWPATH_H

#include "exec/column.h"

/* In place of a text's size: the field holds the `default` marker. */
#define CSV_WANTS_DEFAULT (-2)

/* Replaces each row's text by its value. */
void csv_slow_path_convert(CsvColumnReader *reader, CsvRows rows);

void csv_slow_path_check_domain(CsvColumnReader *reader, CsvRows rows);

/* Flags a bad value, and makes it NULL. */
void csv_slow_path_reject(CsvColumnReader *reader, size_t row, CsvProblem problem);

#endif
