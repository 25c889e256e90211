/*
 * What the transaction has written and nobody else sees yet. Each staged file is a whole CSV file,
 * with its own mark and header, so the transaction reads it as it reads any other. All of it lasts
 * until the transaction ends, and is published just before the commit.
 */
#ifndef CSV_TABLE_STAGING_H
#define CSV_TABLE_STAGING_H

#include "table/files.h"
#include "table/journal.h"

/* A directory that the transaction writes in. */
typedef struct CsvSite {
    CsvWorkspace workspace;
    CsvJournal journal;
    List *staged;
} CsvSite;

typedef enum CsvStagedKind {
    CSV_STAGED_APPEND,  /* rows for a file, which may not exist */
    CSV_STAGED_REPLACE, /* a file's new contents */
    CSV_STAGED_PART,    /* a new file in a directory */
    CSV_STAGED_CLEAR    /* the removal of a directory's files; it has no file of its own */
} CsvStagedKind;

typedef struct CsvStaged CsvStaged;
struct CsvStaged {
    CsvStagedKind kind;
    CsvSite *site;
    const char *path;  /* where it is bound, below the home */
    const char *shown; /* in errors */
    int number;
    uint64 size; /* what lies past this was rolled back */

    /* Set by its maker: */
    const CsvTable *table; /* for an append, the table that laid it out */
    uint64 header_at;      /* where a header that the target lacked begins, or else its rows do */
    uint64 rows_at;
    bool will_be_moved; /* rather than copied */

    const char *key;
    CsvStaged *previous; /* with the same key */
    SubTransactionId made_in;
    SubTransactionId dropped_in;
    bool rolled_back;
    List *savepoints;
};

/* A statement that holds rows back. They are asked for before anything else is read or written. */
typedef struct CsvHolder {
    MemoryContext memory; /* the statement's; it is deleted with the holder, or by an abort */
    SubTransactionId made_in;
    void (*flush)(void *context);
    void *context;
} CsvHolder;

CsvHolder *csv_staging_hold(void);
void csv_staging_release(CsvHolder *holder);
void csv_staging_flush(void);

/* Valid once there is a holder. */
MemoryContext csv_staging_memory(void);

/* The site for a directory, which is made if need be. */
CsvSite *csv_staging_site(const char *root, const char *home);

/* A part's path is a directory, and its name is made from `suffix`. The key is for finding it. */
CsvStaged *csv_staging_add(CsvSite *site, CsvStagedKind kind, const char *path, const char *suffix,
                           const char *key, const char *shown, SubTransactionId made_in);

/* The staged file that still counts and has this key, or NULL. */
CsvStaged *csv_staging_find(const char *key);

/* All that still count. */
List *csv_staging_list(void);

/* Drops what was staged for a file, or for the files that a directory's table reads. */
void csv_staging_drop(const char *real_path);

/* Whether this transaction has emptied a directory whose table reads the file. */
bool csv_staging_cleared(const char *real_path);

static inline bool csv_staged_counts(const CsvStaged *staged)
{
    return !staged->rolled_back && staged->dropped_in == InvalidSubTransactionId;
}

/* Where it is bound, as csv_access_real_path gives it. */
char *csv_staged_real_path(const CsvStaged *staged);

/* Opens its file, as csv_access_open does. */
int csv_staged_open(const CsvStaged *staged, int flags);

/* Its file as it is now, observed, to be read under the name `path`. */
CsvFile csv_staged_file(const CsvStaged *staged, const char *path);

/* Adds bytes on behalf of a subtransaction: all of them, or none if it raises. */
void csv_staged_write(CsvStaged *staged, CsvSpan bytes, SubTransactionId made_in);

#endif
