/* The csv_fdw.* settings. None of them changes what a table holds. */
#ifndef CSV_TABLE_SETTINGS_H
#define CSV_TABLE_SETTINGS_H

#include "parser/index.h"

extern bool csv_pushdown;
extern int csv_chunk_size;

const CsvKernel *csv_kernel_in_force(void);

void csv_settings_define(void);

#endif
