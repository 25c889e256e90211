/* A foreign table's options and columns, resolved. It lives in the memory context that built it. */
#ifndef CSV_TABLE_TABLE_H
#define CSV_TABLE_TABLE_H

#include "nodes/primnodes.h"
#include "utils/relcache.h"

#include "table/options.h"

#define CSV_NO_SLOT (-1)

typedef struct CsvColumn {
    const char *name;
    CsvSpan label; /* what a header or a partition directory calls it, in UTF-8 */
    Oid type;
    int32 typmod;
    bool not_null;
    Expr *default_value; /* set only where a marker may call for it, or it is generated */
    bool generated;      /* and stored; the planner computes a virtual one */
    bool absent;         /* dropped or virtual: always NULL */
    int slot;            /* its place among the columns that take a field, or CSV_NO_SLOT */
    const CsvOptions *options;
} CsvColumn;

typedef struct CsvTable {
    Oid relid; /* InvalidOid for a table that is only being inferred */
    const char *name;
    CsvOptions options;
    CsvColumn *columns; /* by attribute number, less one */
    int column_count;
    TupleDesc descriptor; /* set only if a column is generated */
    CsvLayoutRules rules;
    int *slot_columns;
} CsvTable;

/* The options that a server and its wrapper give to their tables. */
CsvOptions csv_server_options(Oid server);

CsvTable *csv_table_open(Relation relation);

/* As csv_table_open, for a relation that is already locked. */
CsvTable *csv_table_lookup(Oid relid);

/* Checks the options and derives the rest, once `options` and `columns` are set. */
void csv_table_finish(CsvTable *table);

/* Whether the current role could select all that the table's files hold. */
bool csv_table_shows_content(const CsvTable *table);

/* The columns that expressions read, counted from 0: all of them for a whole-row reference. */
List *csv_columns_of(Node *expressions, Index varno, int column_count);

#endif
