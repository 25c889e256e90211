/* A table's files as one statement sees them. */
#ifndef CSV_TABLE_FILES_H
#define CSV_TABLE_FILES_H

#include "io/file.h"
#include "table/table.h"
#include "table/walk.h"

typedef struct CsvFile {
    const char *path; /* for a program, its command */
    bool observed;
    CsvFileState state;
    const char *stored; /* if set, the staged file to open; an absolute one is the server's own */
} CsvFile;

typedef struct CsvFileList {
    const char *root; /* see csv_access_root */
    const char *name;
    CsvNameKind kind;
    CsvFile *files;
    int count;
    int fingerprints_left;
    time_t settled_before; /* a file that was last changed before this has no journal */
    bool has_own_writes;   /* which no other process could list */
} CsvFileList;

/*
 * Lists the files without opening any. All who ask for one name with one `statement` context get
 * one list, which lasts as long as that context, so that a self-join sees each file one way.
 */
CsvFileList *csv_files_list(const CsvTable *table, MemoryContext statement);

/* Fixes which file a path is, and how much of it will be read. Later calls change nothing. */
void csv_file_observe(const CsvTable *table, CsvFileList *list, CsvFile *file);

/* Observes one file as the last commit left it. False, with errno set, if there is none. */
bool csv_file_committed(const char *root, CsvFile *file);

/* Opens an observed file for reading, as csv_access_open does. */
int csv_file_open(const char *root, const CsvFile *file);

/* A path as errors may show it. Partition values are content, so some roles see only the option. */
const char *csv_file_shown(const CsvTable *table, const CsvFile *file);

#endif
