/* Checks the shape and the bytes of every record, whichever columns a query uses. */
#ifndef CSV_EXEC_STRUCTURE_H
#define CSV_EXEC_STRUCTURE_H

#include "exec/batch.h"

/* Sets the batch's rows, without blank lines and comments, and flags its bad records. */
void csv_structure_check(CsvBatch *batch);

/* Whether a record holds only delimiters and spaces. */
bool csv_structure_is_bare(const CsvDialect *dialect, CsvSpan record);

/* Whether a record would be sound, and as wide as the file's, in another dialect. */
bool csv_structure_fits(const CsvSource *source, CsvSpan record, const CsvDialect *dialect);

#endif
