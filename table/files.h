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
} CsvFile;

typedef struct CsvFileList {
    const char *root; /* see csv_access_root */
    const char *name;
    CsvNameKind kind;
    CsvFile *files;
    int count;
    int fingerprints_left;
} CsvFileList;

/*
 * Lists the files without opening any. All who ask for one name with one `statement` context get
 * one list, which lasts as long as that context, so that a self-join sees each file one way.
 */
CsvFileList *csv_files_list(const CsvTable *table, MemoryContext statement);

/* Fixes which file a path is, and how much of it will be read. Later calls change nothing. */
void csv_file_observe(const CsvTable *table, CsvFileList *list, CsvFile *file);

/* A path as errors may show it. Partition values are content, so some roles see only the option. */
const char *csv_file_shown(const CsvTable *table, const CsvFile *file);

#endif
