/* A draft as SQL that means the same under any settings, and when it is pasted into a terminal. */
#ifndef CSV_FDW_DDL_H
#define CSV_FDW_DDL_H

#include "fdw/draft.h"

#define CSV_CREATE_DEFAULT_SERVER                                                                  \
    "CREATE SERVER IF NOT EXISTS " CSV_DEFAULT_SERVER " FOREIGN DATA WRAPPER csv_fdw;"

/* CREATE FOREIGN TABLE. The schema may be NULL. */
char *csv_ddl_create_table(const CsvDraft *draft, const char *schema, const char *name);

/* A name for the table of a path: "Sales 2024.csv.gz" gives sales_2024. */
char *csv_ddl_table_name(const char *path);

/* Whether a file's name ends as those of delimited files do, compressed or not. */
bool csv_name_has_csv_suffix(const char *name);

#endif
