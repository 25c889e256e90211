#include "postgres.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "miscadmin.h"
#include "storage/fd.h"
#include "storage/latch.h"
#include "storage/proc.h"
#include "utils/timestamp.h"
#include "utils/wait_event.h"

#include "table/access.h"
#include "table/walk.h"
#include "table/workspace.h"

#define LONGEST_PAUSE_MILLISECONDS 10

/* Each try is lost only to another transaction that is just leaving. */
#define MAX_TRIES 1000

char *csv_workspace_path(const char *home, const char *name)
{
    return csv_path_join(csv_path_join(home, CSV_WORKSPACE), name);
}

char *csv_workspace_file(const char *home, const char *token, int number)
{
    return psprintf("%s.%d", csv_workspace_path(home, token), number);
}

void csv_workspace_wait(TimestampTz *since, const char *shown_path)
{
    TimestampTz now = GetCurrentTimestamp();
    long waited;

    *since = *since ? *since : now;
    waited = TimestampDifferenceMilliseconds(*since, now);
    if (LockTimeout > 0 && waited >= LockTimeout)
        ereport(ERROR, errcode(ERRCODE_LOCK_NOT_AVAILABLE),
                errmsg("canceling statement due to lock timeout"),
                errdetail("Another process holds a lock on \"%s\".", shown_path));
    (void) WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH,
                     Min(1 + waited / 100, LONGEST_PAUSE_MILLISECONDS), PG_WAIT_EXTENSION);
    ResetLatch(MyLatch);
    CHECK_FOR_INTERRUPTS();
}

bool csv_workspace_try_lock(int fd, const char *shown_path)
{
    if (flock(fd, LOCK_EX | LOCK_NB) == 0)
        return true;
    if (errno != EWOULDBLOCK)
        csv_access_fail("lock", shown_path);
    return false;
}

static void make_home(CsvWorkspace *workspace, const char *path)
{
    struct stat status;

    check_stack_depth();
    if (!*path || csv_access_stat(workspace->root, path, &status) == 0 || errno != ENOENT)
        return;
    make_home(workspace, csv_path_parent(path));
    if (csv_access_mkdir(workspace->root, path) == 0)
        workspace->made = lappend(workspace->made, pstrdup(path));
    else if (errno != EEXIST && errno != ENOENT)
        csv_access_fail("create directory", path);
    (void) csv_access_sync_directory(workspace->root, csv_path_parent(path));
}

/* A journal tells the server what to remove, so nobody else may be able to write one. */
static void check_private(const CsvWorkspace *workspace, const char *path)
{
    int fd = csv_access_open(workspace->root, path, O_PATH | O_NOFOLLOW);
    struct stat status;
    bool foreign = fd >= 0 && fstat(fd, &status) == 0 &&
                   (!S_ISDIR(status.st_mode) || status.st_uid != geteuid());

    csv_access_close(fd);
    if (foreign)
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("\"%s\" is not a directory that belongs to the server's user", path));
}

/* False, with errno set, if the directory or the token's file was removed under it. */
static bool try_open(CsvWorkspace *workspace, const char *directory)
{
    struct stat status;

    make_home(workspace, workspace->home);
    workspace->shared = csv_access_mkdir(workspace->root, directory) != 0;
    if (workspace->shared && errno != EEXIST)
        return false;
    check_private(workspace, directory);
    workspace->fd = csv_access_open(workspace->root, csv_path_join(directory, workspace->token),
                                    O_RDWR | O_CREAT | O_NOFOLLOW);
    if (workspace->fd < 0)
        return false;
    ReserveExternalFD();
    /* Readers that run as other users ask after it too. */
    (void) fchmod(workspace->fd, 0644);
    if (csv_workspace_try_lock(workspace->fd, directory) && fstat(workspace->fd, &status) == 0 &&
        status.st_nlink > 0)
        return true;
    close(workspace->fd);
    ReleaseExternalFD();
    workspace->fd = -1;
    errno = ENOENT;
    return false;
}

void csv_workspace_open(CsvWorkspace *workspace)
{
    const char *directory = csv_path_join(workspace->home, CSV_WORKSPACE);

    if (!AcquireExternalFD())
        ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_RESOURCES),
                errmsg("the transaction writes to too many directories"),
                errhint("Commit more often, or raise \"max_files_per_process\"."));
    ReleaseExternalFD();
    for (int tries = 1; !try_open(workspace, directory); tries++)
        if (errno != ENOENT || tries == MAX_TRIES)
            csv_access_fail("write in directory", *workspace->home ? workspace->home : ".");
}

void csv_workspace_close(CsvWorkspace *workspace, bool undo)
{
    const char *root = workspace->root, *home = workspace->home;

    if (workspace->fd >= 0) {
        (void) csv_access_unlink(root, csv_workspace_path(home, workspace->token), 0);
        close(workspace->fd);
        ReleaseExternalFD();
    }
    workspace->fd = -1;
    (void) csv_access_unlink(root, csv_path_join(home, CSV_WORKSPACE), AT_REMOVEDIR);
    for (int i = list_length(workspace->made) - 1; undo && i >= 0; i--)
        (void) csv_access_unlink(root, list_nth(workspace->made, i), AT_REMOVEDIR);
}

/* Leaves a dead token's file locked in *fd, so that its maker cannot be just about to take it. */
static bool probe_token(const char *root, const char *home, const char *token, int *fd)
{
    *fd = csv_access_open(root, csv_workspace_path(home, token), O_RDONLY | O_NOFOLLOW);
    return *fd < 0 ? errno != ENOENT : flock(*fd, LOCK_SH | LOCK_NB) != 0;
}

bool csv_workspace_is_live(const char *root, const char *home, const char *token)
{
    int fd;
    bool live = probe_token(root, home, token, &fd);

    csv_access_close(fd);
    return live;
}

void csv_workspace_sweep(const CsvWorkspace *workspace)
{
    const CsvWalk walk = {workspace->root, workspace->home};
    ListCell *cell;

    foreach (cell, csv_walk_entries(&walk, csv_path_join(workspace->home, CSV_WORKSPACE))) {
        const char *name = ((CsvEntry *) lfirst(cell))->name;
        const char *path = csv_workspace_path(workspace->home, name);
        int fd;

        if (strspn(name, "0123456789abcdef") != CSV_TOKEN_SIZE ||
            strncmp(name, workspace->token, CSV_TOKEN_SIZE) == 0)
            continue;
        if (!probe_token(workspace->root, workspace->home, pnstrdup(name, CSV_TOKEN_SIZE), &fd))
            (void) csv_access_unlink(workspace->root, path, 0);
        csv_access_close(fd);
    }
}
