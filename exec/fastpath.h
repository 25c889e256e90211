/* Converts a column's texts to values without PostgreSQL, where they have the usual form. */
#ifndef CSV_EXEC_FASTPATH_H
#define CSV_EXEC_FASTPATH_H

#include "exec/vector.h"
#include "exec/zone.h"
#include "table/options.h"

typedef struct CsvFastPath CsvFastPath;
struct CsvFastPath {
    /* Replaces each row's text by its value. Returns the rows that it left, in `declined`. */
    CsvRows (*convert)(const CsvFastPath *path, CsvVector *vector, CsvRows rows, uint16 *declined);
    CsvArena *arena;
    bool ascii; /* set by the caller for each batch: the texts are all ASCII */

    int32 typmod;
    char point;
    CsvMarker thousands;
    CsvDateOrder date_order;
    CsvTemplate *template;
    CsvZone *zone;
};

/* `type` is a base type, and `date_format` is NULL where none applies to the column. */
void csv_fast_path_init(CsvFastPath *path, Oid type, int32 typmod, const CsvOptions *options,
                        const char *date_format, CsvArena *arena);

#endif
