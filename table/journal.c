#include "postgres.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "lib/stringinfo.h"
#include "miscadmin.h"
#include "storage/fd.h"

#include "io/file.h"
#include "table/access.h"
#include "table/journal.h"
#include "table/path.h"
#include "table/transfer.h"

#define NAME "journal"
#define OPENING "csv_fdw 1 "
#define CLOSING "end"
#define STATE_AT (sizeof OPENING - 1)
#define PENDING 'P'
#define DONE 'D'

static char *path_of(const CsvJournal *journal, const CsvChange *change)
{
    return csv_path_join(journal->home, change->path);
}

static bool is_directory(const CsvChange *change)
{
    return csv_ends_with(change->path, "/");
}

static bool follows_commit(const CsvChange *change)
{
    return change->kind == CSV_CHANGE_REPLACE || change->kind == CSV_CHANGE_DELETE;
}

static CsvChange *parse_change(const char *entry)
{
    CsvChange *change = palloc(sizeof *change);
    uint64 numbers[4];
    char *at = (char *) entry + 1;

    if (!*entry || !strchr("ANRD", *entry))
        return NULL;
    for (size_t i = 0; i < lengthof(numbers); i++)
        numbers[i] = strtoull(at, &at, 10);
    if (*at++ != ' ' || !*at || is_absolute_path(at) || strstr(psprintf("/%s/", at), "/../"))
        return NULL;
    *change = (CsvChange){*entry, at, (int) numbers[0], numbers[1], numbers[2], numbers[3]};
    return change;
}

/* Nothing is changed until the journal is whole and synced, so a torn one counts as empty. */
static void parse(CsvJournal *journal, const char *text, size_t size)
{
    const char *at = text, *end = text + size;
    List *changes = NIL;
    CsvChange *change;

    if (strlen(text) != STATE_AT + 2 + CSV_TOKEN_SIZE || strncmp(text, OPENING, STATE_AT) != 0 ||
        strchr(text, '/'))
        return;
    while ((at += strlen(at) + 1) < end && (change = parse_change(at)))
        changes = lappend(changes, change);
    if (at >= end || strcmp(at, CLOSING) != 0)
        return;
    journal->token = text + STATE_AT + 2;
    journal->changes = changes;
}

/* The state is read last: a transaction that fails takes back its mark before it goes. */
static void load(CsvJournal *journal, int fd)
{
    struct stat status;
    char *text = NULL;
    char state = PENDING;

    if (fstat(fd, &status) == 0) {
        text = palloc0(status.st_size + 1);
        if (!csv_transfer_read(fd, text, status.st_size, 0))
            text = NULL;
    }
    if (text)
        parse(journal, text, status.st_size);
    if (journal->changes != NIL)
        journal->live = csv_workspace_is_live(journal->root, journal->home, journal->token);
    if (!text || (journal->changes != NIL && !csv_transfer_read(fd, &state, 1, STATE_AT)))
        csv_access_fail("read file", csv_workspace_path(journal->home, NAME));
    journal->committed = state == DONE && !journal->live;
}

CsvJournal *csv_journal_read(const char *root, const char *home)
{
    const char *path = csv_workspace_path(home, NAME);
    int fd = csv_access_open(root, path, O_RDONLY | O_NOFOLLOW);
    CsvJournal *volatile journal = NULL;

    if (fd < 0 && (errno == EMFILE || errno == ENFILE || errno == ENOMEM || errno == EIO))
        csv_access_fail("open file", path);
    if (fd < 0)
        return NULL;
    PG_TRY();
    {
        journal = palloc(sizeof *journal);
        *journal = (CsvJournal){root, home, .locked = flock(fd, LOCK_SH | LOCK_NB) != 0, .fd = -1};
        load(journal, fd);
    }
    PG_FINALLY();
    close(fd);
    PG_END_TRY();
    return journal;
}

static char *staged_path(const CsvJournal *journal, const CsvChange *change)
{
    return csv_workspace_file(journal->home, journal->token, change->number);
}

static bool is_still_staged(const CsvJournal *journal, const CsvChange *change)
{
    struct stat status;

    return csv_access_stat(journal->root, staged_path(journal, change), &status) == 0;
}

/* A dead transaction's journal can be old, and another program may have been at the files. */
static bool still_applies(const CsvJournal *journal, const CsvChange *change)
{
    struct stat status;
    bool applies;
    int fd;

    if (journal->live || is_directory(change))
        return true;
    if (change->kind == (is_still_staged(journal, change) ? CSV_CHANGE_NEW : CSV_CHANGE_REPLACE))
        return false;
    fd = csv_access_open(journal->root, path_of(journal, change), O_RDONLY);
    if (fd < 0)
        return true;
    applies =
        fstat(fd, &status) == 0 && (uint64) status.st_size <= change->end &&
        (change->fingerprint == 0 || csv_file_fingerprint(fd, change->size) == change->fingerprint);
    close(fd);
    return applies;
}

const CsvChange *csv_journal_find(const CsvJournal *journal, const char *path)
{
    ListCell *cell;

    foreach (cell, journal->changes) {
        const CsvChange *change = lfirst(cell);

        if (strcmp(change->path, path) == 0)
            return still_applies(journal, change) ? change : NULL;
    }
    return NULL;
}

bool csv_journal_hides(const CsvJournal *journal, const CsvChange *change)
{
    return change->kind == (journal->committed ? CSV_CHANGE_DELETE : CSV_CHANGE_NEW) &&
           still_applies(journal, change);
}

static bool has_change(const CsvJournal *journal, CsvChangeKind kind)
{
    ListCell *cell;

    foreach (cell, journal->changes)
        if (((CsvChange *) lfirst(cell))->kind == kind)
            return true;
    return false;
}

bool csv_journal_bars_listing(const CsvJournal *journal)
{
    return journal->locked && (journal->changes == NIL || has_change(journal, CSV_CHANGE_DELETE));
}

/* Nothing can have been changed in a directory that fails so. */
static bool is_unreachable(int cause)
{
    return cause == ENOENT || cause == ENOTDIR || cause == EXDEV || cause == EACCES ||
           cause == ELOOP || cause == ENAMETOOLONG;
}

/* Syncs the directories whose entries were changed before the mark, or after it. */
static bool sync_directories(const CsvJournal *journal, bool after_mark)
{
    const char *last = NULL;
    ListCell *cell;

    foreach (cell, journal->changes) {
        const CsvChange *change = lfirst(cell);
        const char *parent = csv_path_parent(path_of(journal, change));

        if (change->kind == CSV_CHANGE_APPEND || follows_commit(change) != after_mark ||
            (last && strcmp(last, parent) == 0))
            continue;
        if (csv_access_sync_directory(journal->root, parent) != 0 && !is_unreachable(errno))
            return false;
        last = parent;
    }
    return true;
}

/* What failed to be done might well fail to be undone, and would then bar every writer. */
static bool cut_back(int directory, const char *name, uint64 size)
{
    struct stat status;
    bool done;
    int fd;

    if (fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
        (!S_ISREG(status.st_mode) || (uint64) status.st_size <= size))
        return true;
    fd = openat(directory, name, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    done = fd >= 0 && ftruncate(fd, (off_t) size) == 0 && pg_fsync(fd) == 0;
    csv_access_close(fd);
    return done;
}

static bool settle_in(const CsvJournal *journal, const CsvChange *change, int directory)
{
    const char *name = csv_path_name(change->path);

    /* It may have other files by now. */
    if (is_directory(change)) {
        (void) unlinkat(directory, name, AT_REMOVEDIR);
        return true;
    }
    if (change->kind == CSV_CHANGE_APPEND)
        return cut_back(directory, name, change->size);
    if (change->kind == CSV_CHANGE_REPLACE)
        return csv_access_rename(journal->root, staged_path(journal, change), directory, name) == 0;
    return (change->kind == CSV_CHANGE_NEW && is_still_staged(journal, change)) ||
           unlinkat(directory, name, 0) == 0;
}

static bool settle_change(const CsvJournal *journal, const CsvChange *change)
{
    int directory =
        csv_access_enter(journal->root, journal->home, csv_path_parent(change->path), false);
    bool settled = directory < 0 ? errno == ENOTDIR || is_directory(change)
                                 : settle_in(journal, change, directory);

    csv_access_close(directory);
    return settled;
}

static bool set_state(const CsvJournal *journal, char state)
{
    return csv_transfer_write(journal->fd, &state, 1, STATE_AT) && pg_fsync(journal->fd) == 0;
}

static bool settle(CsvJournal *journal, bool commit)
{
    int count = list_length(journal->changes);

    if (!commit && journal->committed && !set_state(journal, PENDING))
        return false;
    for (int i = 0; i < count; i++) {
        const CsvChange *change = list_nth(journal->changes, commit ? i : count - 1 - i);

        if (follows_commit(change) == commit && still_applies(journal, change) &&
            !settle_change(journal, change) && errno != ENOENT)
            return false;
    }
    /* Should the removal be lost in a crash, settling again changes nothing. */
    return sync_directories(journal, commit) &&
           csv_access_unlink(journal->root, csv_workspace_path(journal->home, NAME), 0) == 0;
}

static void unlock(CsvJournal *journal)
{
    if (journal->fd >= 0) {
        csv_access_close(journal->fd);
        ReleaseExternalFD();
    }
    *journal = (CsvJournal){journal->root, journal->home, .fd = -1};
}

bool csv_journal_settle(CsvJournal *journal, bool commit)
{
    /* One that is not this transaction's own stays as it is. */
    bool settled = !journal->locked || settle(journal, commit);

    if (!settled)
        ereport(WARNING, errcode_for_file_access(),
                errmsg("could not settle \"%s\": %m", csv_workspace_path(journal->home, NAME)),
                errdetail("Tables read correctly, and the next write there will try again."));
    unlock(journal);
    return settled;
}

/* The holder removes the file before it unlocks, so the lock counts only on one that is linked. */
static bool try_lock(CsvJournal *journal, const char *path)
{
    struct stat status;

    journal->fd = csv_access_open(journal->root, path, O_RDWR | O_CREAT | O_NOFOLLOW);
    if (journal->fd < 0)
        csv_access_fail("create file", path);
    ReserveExternalFD();
    if (!csv_workspace_try_lock(journal->fd, path) || fstat(journal->fd, &status) != 0 ||
        status.st_nlink == 0)
        return false;
    if (status.st_size == 0)
        return true;
    load(journal, journal->fd);
    /* Its transaction has let go of the journal, and is about to let go of its token. */
    if (journal->live)
        return false;
    if (!settle(journal, journal->committed))
        csv_access_fail("recover from", path);
    unlock(journal);
    return try_lock(journal, path);
}

bool csv_journal_lock(CsvJournal *journal, const CsvWorkspace *workspace, bool wait)
{
    const char *path = csv_workspace_path(workspace->home, NAME);
    TimestampTz since = 0;

    unlock(journal);
    *journal = (CsvJournal){workspace->root, workspace->home, .fd = -1};
    while (!try_lock(journal, path)) {
        unlock(journal);
        if (!wait)
            return false;
        csv_workspace_wait(&since, path);
    }
    journal->token = workspace->token;
    journal->live = journal->locked = true;
    (void) fchmod(journal->fd, 0644);
    csv_workspace_sweep(workspace);
    return true;
}

/* Lets the listings that know nothing of this journal end. New ones wait while it is empty. */
static void await_listings(const CsvJournal *journal)
{
    int fd = csv_access_open(journal->root, journal->home, O_RDONLY | O_DIRECTORY);

    if (fd < 0)
        csv_access_fail("open directory", journal->home);
    PG_TRY();
    {
        TimestampTz since = 0;

        while (!csv_workspace_try_lock(fd, journal->home))
            csv_workspace_wait(&since, journal->home);
    }
    PG_FINALLY();
    close(fd);
    PG_END_TRY();
}

void csv_journal_write(CsvJournal *journal)
{
    StringInfoData text;
    ListCell *cell;

    initStringInfo(&text);
    appendStringInfo(&text, OPENING "%c %s", PENDING, journal->token);
    foreach (cell, journal->changes) {
        const CsvChange *change = lfirst(cell);

        appendStringInfoChar(&text, '\0');
        appendStringInfo(&text, "%c %d " UINT64_FORMAT " " UINT64_FORMAT " " UINT64_FORMAT " %s",
                         change->kind, change->number, change->size, change->end,
                         change->fingerprint, change->path);
    }
    appendBinaryStringInfo(&text, "\0" CLOSING, sizeof CLOSING + 1);
    if (has_change(journal, CSV_CHANGE_NEW) || has_change(journal, CSV_CHANGE_DELETE))
        await_listings(journal);
    if (!csv_transfer_write(journal->fd, text.data, text.len, 0) || pg_fsync(journal->fd) != 0 ||
        csv_access_sync_directory(journal->root, csv_path_join(journal->home, CSV_WORKSPACE)) !=
            0 ||
        csv_access_sync_directory(journal->root, journal->home) != 0)
        csv_access_fail("write file", csv_workspace_path(journal->home, NAME));
}

void csv_journal_mark_done(CsvJournal *journal)
{
    journal->committed = true;
    if (!sync_directories(journal, false) || !set_state(journal, DONE))
        csv_access_fail("write file", csv_workspace_path(journal->home, NAME));
}
