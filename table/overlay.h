/* Shows a transaction its own writes, through any table that reads the files they are bound for. */
#ifndef CSV_TABLE_OVERLAY_H
#define CSV_TABLE_OVERLAY_H

#include "table/files.h"

/* Takes out the files that it has emptied, and adds its staged ones as they are now. */
void csv_overlay_apply(CsvFileList *list);

#endif
