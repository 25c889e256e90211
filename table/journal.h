/*
 * What one commit is doing to the files of one directory. Its file is also the lock that puts
 * commits in turn. Whatever can be undone is done first; then the journal is marked done; what
 * cannot be undone follows the commit record. docs/writing.md gives the format.
 */
#ifndef CSV_TABLE_JOURNAL_H
#define CSV_TABLE_JOURNAL_H

#include "table/workspace.h"

typedef enum CsvChangeKind {
    /* Before the mark: */
    CSV_CHANGE_APPEND = 'A',
    CSV_CHANGE_NEW = 'N',
    /* After the commit record: */
    CSV_CHANGE_REPLACE = 'R',
    CSV_CHANGE_DELETE = 'D'
} CsvChangeKind;

typedef struct CsvChange {
    CsvChangeKind kind;
    const char *path; /* below the home; a directory's ends in a slash */
    int number;       /* of the staged file */
    /* The file at the path is the one meant if its size is in this range, and it begins alike: */
    uint64 size;
    uint64 end;
    uint64 fingerprint;
} CsvChange;

typedef struct CsvJournal {
    const char *root;
    const char *home;
    const char *token;
    List *changes;
    bool committed;
    bool live;   /* its transaction is */
    bool locked; /* by that transaction, or by one that is clearing up after it */
    int fd;      /* a writer's, or -1 */
} CsvJournal;

/* For readers. NULL if there is none. One that is not yet whole has no changes. */
CsvJournal *csv_journal_read(const char *root, const char *home);

/* The change to a path, unless another program has since put something else there. */
const CsvChange *csv_journal_find(const CsvJournal *journal, const char *path);

/* Whether the change's file may exist, but is no part of any table. */
bool csv_journal_hides(const CsvJournal *journal, const CsvChange *change);

/* Whether a listing has to wait, because files may come or go that it could not account for. */
bool csv_journal_bars_listing(const CsvJournal *journal);

/*
 * For writers, in this order. The first also clears up after dead transactions, and returns false
 * if it would have to wait and may not. Even if it raises, the journal must be settled.
 */
bool csv_journal_lock(CsvJournal *journal, const CsvWorkspace *workspace, bool wait);
void csv_journal_write(CsvJournal *journal);
void csv_journal_mark_done(CsvJournal *journal);

/*
 * Finishes or undoes the changes, and unlocks. It never raises: on failure it warns, returns false,
 * and leaves the journal for readers to heed and the next writer to settle.
 */
bool csv_journal_settle(CsvJournal *journal, bool commit);

#endif
