/* Finds the files that a name stands for: itself, those under a directory, or a glob's matches. */
#ifndef CSV_TABLE_WALK_H
#define CSV_TABLE_WALK_H

#include <sys/stat.h>

#include "nodes/pg_list.h"
#include "utils/hsearch.h"

#include "io/glob.h"
#include "table/path.h"

#define CSV_MAX_DEPTH 64

typedef enum CsvNameKind {
    CSV_NAME_MISSING,
    CSV_NAME_FILE,
    CSV_NAME_DIRECTORY,
    CSV_NAME_GLOB
} CsvNameKind;

typedef struct CsvWalk {
    /* Set by the caller: */
    const char *root; /* see csv_access_root */
    const char *name;
    bool hide_paths; /* errors give only `name` */
    bool sample;     /* for estimates: enter a few of each level's directories, and raise nothing */
    bool unguarded;  /* for a commit: heed no journal and no lock */

    CsvNameKind kind;
    struct stat status; /* of a file that the name itself is */
    List *paths;        /* in byte order, without repeats */
    double file_count;  /* in all; an estimate where it samples */
    bool needs_look;    /* a journal may bear on the contents of some file */

    List *hidden; /* by journals */
    HTAB *visits;
    bool busy;
} CsvWalk;

/* Finds all of a commit's files or none. Leaves errno set where the kind is CSV_NAME_MISSING. */
void csv_walk(CsvWalk *walk);

typedef struct CsvEntry {
    const char *name;
    bool is_directory;
    bool may_be_link;
} CsvEntry;

/* The CsvEntries of one directory, hidden ones too, in byte order. NIL if it is gone. */
List *csv_walk_entries(const CsvWalk *walk, const char *directory);

#endif
