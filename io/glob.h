/* Patterns of paths, with *, ?, [] and **. Nothing here touches a file. */
#ifndef CSV_IO_GLOB_H
#define CSV_IO_GLOB_H

#include <stddef.h>

#include "parser/dialect.h"

/* What stands between two slashes. An empty pattern takes every file, at any depth. */
typedef struct CsvGlobPart {
    CsvSpan text;
    const char *rest;
    bool last;
    bool any_depth;
} CsvGlobPart;

CsvGlobPart csv_glob_first_part(const char *pattern);

bool csv_glob_part_takes(const CsvGlobPart *part, CsvSpan name);

/* Whether a walk by the pattern would find a file at this relative path, were it there. */
bool csv_glob_matches(const char *pattern, const char *path);

/* The first part that has a wildcard, with all that follows it; NULL if none has. */
const char *csv_glob_start(const char *pattern);

/* Whether walks and wildcards skip the name, as Hadoop does. */
static inline bool csv_name_is_hidden(const char *name)
{
    return name[0] == '.' || name[0] == '_';
}

#endif
