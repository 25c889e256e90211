/* Each part of the wrapper fills in its own callbacks. */
#ifndef CSV_FDW_CALLBACKS_H
#define CSV_FDW_CALLBACKS_H

#include "foreign/fdwapi.h"

void csv_planner_register(FdwRoutine *routine);
void csv_grouping_register(FdwRoutine *routine);
void csv_scan_register(FdwRoutine *routine);
void csv_parallel_register(FdwRoutine *routine);
void csv_explain_register(FdwRoutine *routine);
void csv_analyze_register(FdwRoutine *routine);
void csv_import_register(FdwRoutine *routine);
void csv_modify_register(FdwRoutine *routine);

void csv_grouping_install_hook(void);

bool csv_routine_is_ours(const FdwRoutine *routine);

#endif
