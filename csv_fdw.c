/* csv_fdw: CSV files as foreign tables. docs/architecture.md says how the parts fit. */
#include "postgres.h"

#include "fmgr.h"

#include "fdw/callbacks.h"
#include "table/settings.h"

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);

void _PG_init(void)
{
    csv_settings_define();
    csv_grouping_install_hook();
}

PG_FUNCTION_INFO_V1(csv_fdw_handler);

Datum csv_fdw_handler(PG_FUNCTION_ARGS)
{
    FdwRoutine *routine = makeNode(FdwRoutine);

    csv_planner_register(routine);
    csv_grouping_register(routine);
    csv_scan_register(routine);
    csv_parallel_register(routine);
    csv_explain_register(routine);
    csv_analyze_register(routine);
    csv_import_register(routine);
    csv_modify_register(routine);
    PG_RETURN_POINTER(routine);
}
