/*
 * A table that is being inferred. It is held as the options that will be stored, and read through
 * them, so that what inference saw is what a scan will see.
 */
#ifndef CSV_FDW_DRAFT_H
#define CSV_FDW_DRAFT_H

#include "fdw/request.h"
#include "table/files.h"

typedef struct CsvDraftColumn {
    const char *name;
    const char *field; /* the header's text, or a partition's name; else NULL */
    bool is_partition;
    Oid type;
    List *options;
} CsvDraftColumn;

typedef struct CsvDraft {
    const CsvRequest *request;
    const char *filename;
    MemoryContext statement; /* holds the list of files, which every pass shares */
    List *options;
    List *columns;
    bool by_name;  /* the scan finds each column by its field */
    List *notices; /* of CsvNotice */
    uint64 row_count;
    uint64 bad_rows;
} CsvDraft;

typedef struct CsvNotice {
    const char *message;
    const char *hint;
} CsvNotice;

CsvDraft *csv_draft_create(const CsvRequest *request, const char *filename,
                           MemoryContext statement);

/* Whether the caller, the server or the wrapper has set an option. */
bool csv_draft_is_given(const CsvDraft *draft, const char *name);

/* Stores an option, unless the caller has given it. */
void csv_draft_set(CsvDraft *draft, const char *name, const char *value);

/* The options in force. */
CsvOptions csv_draft_options(const CsvDraft *draft);

/* Raises if there are too many. `field` is in the database's encoding. */
CsvDraftColumn *csv_draft_add_column(CsvDraft *draft, const char *field);

/* Gives each column a name of its own, and the option that ties it to its field. */
void csv_draft_name_columns(CsvDraft *draft);

void csv_draft_notice(CsvDraft *draft, const char *message, const char *hint);

/* The draft as a table that a cursor can read. */
CsvTable *csv_draft_table(const CsvDraft *draft);

/* A text as a name in snake case, cut to an identifier's length. It may be empty. */
char *csv_snake_name(const char *text);

/* The name with _2, _3 or the like, cut so that it is still an identifier. */
char *csv_numbered_name(const char *name, int number);

#endif
