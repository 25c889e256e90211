/* The name=value directories of a path, as Hive and Spark write them. */
#ifndef CSV_IO_PARTITION_H
#define CSV_IO_PARTITION_H

#include "parser/dialect.h"

#define CSV_NULL_PARTITION "__HIVE_DEFAULT_PARTITION__"

typedef struct CsvPartition {
    CsvSpan name;
    CsvSpan value; /* its data is NULL for the null partition */
} CsvPartition;

/*
 * Finds the next such directory in *path and steps past it. Both parts are percent-decoded into
 * `scratch`, of strlen(*path) bytes.
 */
bool csv_partition_next(const char **path, char *scratch, CsvPartition *partition);

/* Finds the deepest directory with this name, compared as headers are. */
bool csv_partition_find(const char *path, CsvSpan name, char *scratch, CsvSpan *value);

/* Writes name=value, escaped, into `out`, of CSV_PARTITION_ROOM bytes. Returns its end. */
char *csv_partition_write(CsvPartition partition, char *out);

#define CSV_PARTITION_ROOM(partition)                                                              \
    (3 * ((size_t) (partition).name.size + (partition).value.size) + sizeof CSV_NULL_PARTITION)

#endif
