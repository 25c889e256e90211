#include "postgres.h"

#include "utils/guc.h"
#include "utils/plancache.h"

#include "table/compat.h"
#include "table/settings.h"

#define MAX_KERNELS 8
#define DEFAULT_CHUNK_SIZE (256 * 1024)

bool csv_pushdown = true;
int csv_chunk_size = DEFAULT_CHUNK_SIZE;

/* 0 for auto, else one more than the kernel's place in csv_kernels. */
static int kernel_choice = 0;

const CsvKernel *csv_kernel_in_force(void)
{
    return kernel_choice == 0 ? csv_kernel_best() : csv_kernels[kernel_choice - 1];
}

/* So that prepared statements follow the setting too. */
static void replan_if_changed(bool pushdown, void *extra)
{
    if (pushdown != csv_pushdown)
        ResetPlanCache();
}

void csv_settings_define(void)
{
    static struct config_enum_entry kernels[MAX_KERNELS] = {{"auto", 0, false}};
    int count = 1;

    for (int i = 0; csv_kernels[i]; i++)
        if (csv_kernels[i]->supported())
            kernels[count++] = (struct config_enum_entry){csv_kernels[i]->name, i + 1, false};
    DefineCustomEnumVariable("csv_fdw.kernel", "The instruction set that parses CSV text.", NULL,
                             &kernel_choice, 0, kernels, PGC_USERSET, 0, NULL, NULL, NULL);
    DefineCustomBoolVariable(
        "csv_fdw.pushdown", "Runs filters, aggregates and top-N inside CSV scans.", NULL,
        &csv_pushdown, true, PGC_USERSET, GUC_EXPLAIN, NULL, replan_if_changed, NULL);
    DefineCustomIntVariable("csv_fdw.chunk_size",
                            "How much of a file is read, or given to a worker, at a time.", NULL,
                            &csv_chunk_size, DEFAULT_CHUNK_SIZE, 16, 16 * 1024 * 1024, PGC_USERSET,
                            GUC_UNIT_BYTE, NULL, NULL, NULL);
    MarkGUCPrefixReserved("csv_fdw");
}
