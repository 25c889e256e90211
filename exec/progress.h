/* Shows a scan in pg_stat_progress_copy, unless the backend's one slot is in use. */
#ifndef CSV_EXEC_PROGRESS_H
#define CSV_EXEC_PROGRESS_H

#include "exec/schedule.h"

void csv_progress_report(const CsvTable *table, CsvSchedule *schedule);
void csv_progress_end(const CsvTable *table);

#endif
