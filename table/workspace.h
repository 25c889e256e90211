/*
 * The hidden directory in which transactions stage what they write to one directory, its "home".
 * Each holds a lock on a file there, named by its token, for as long as it lives. The kernel drops
 * that lock with the process, so anyone can tell leftovers, from any database or cluster.
 */
#ifndef CSV_TABLE_WORKSPACE_H
#define CSV_TABLE_WORKSPACE_H

#include "datatype/timestamp.h"
#include "nodes/pg_list.h"

#define CSV_WORKSPACE ".csv_fdw"
#define CSV_TOKEN_SIZE 24

/* One transaction's share of it. */
typedef struct CsvWorkspace {
    const char *root; /* see csv_access_root */
    const char *home;
    const char *real_home;
    const char *token;
    int fd;      /* of the token's file, or -1 */
    List *made;  /* the directories that were made for it, outermost first */
    bool shared; /* another transaction, live or dead, was there first */
} CsvWorkspace;

char *csv_workspace_path(const char *home, const char *name);
char *csv_workspace_file(const char *home, const char *token, int number);

/* Makes the home too, if need be. Even if this raises, the workspace must be closed. */
void csv_workspace_open(CsvWorkspace *workspace);

/* Never raises. Removes whichever directories are then empty, the home only if `undo` is set. */
void csv_workspace_close(CsvWorkspace *workspace, bool undo);

bool csv_workspace_is_live(const char *root, const char *home, const char *token);

/* Removes the files of dead transactions. The caller must hold the journal, which may need them. */
void csv_workspace_sweep(const CsvWorkspace *workspace);

/* Pauses between tries for a lock, until cancelled or past lock_timeout. *since starts as 0. */
void csv_workspace_wait(TimestampTz *since, const char *shown_path);

/* Takes an exclusive lock. False if it is taken; raises if the file system has no locks. */
bool csv_workspace_try_lock(int fd, const char *shown_path);

#endif
