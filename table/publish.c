#include "postgres.h"

#include <fcntl.h>
#include <unistd.h>

#include "miscadmin.h"
#include "storage/fd.h"
#include "utils/memutils.h"

#include "table/access.h"
#include "table/encoder.h"
#include "table/publish.h"
#include "table/shape.h"
#include "table/staging.h"
#include "table/transfer.h"

#define COPY_SIZE ((size_t) 1024 * 1024)

/* As COPY TO makes them. */
#define NEW_FILE_MODE 0644

/* A change that a staged file brings about. */
typedef struct Step {
    const CsvStaged *staged;
    const CsvChange *change;
    uint64 from;  /* for an append: where to start in the staged file, */
    CsvSpan mend; /* and the line end that goes first */
} Step;

static CsvChange *add_change(CsvSite *site, CsvChangeKind kind, const char *path)
{
    CsvChange *change = palloc(sizeof *change);

    *change = (CsvChange){kind, path};
    site->journal.changes = lappend(site->journal.changes, change);
    return change;
}

static CsvChange *add_file_change(CsvSite *site, CsvChangeKind kind, const char *path,
                                  const CsvFile *file)
{
    CsvChange *change = add_change(site, kind, path);

    change->size = change->end = file->state.size;
    change->fingerprint = file->state.fingerprint;
    return change;
}

static char *in_home(const CsvSite *site, const char *path)
{
    return csv_path_join(site->workspace.home, path);
}

/* csv_access_enter would refuse too, but a removal comes when it is too late to say so. */
static void check_inside(const CsvStaged *staged, const char *path)
{
    const CsvWorkspace *workspace = &staged->site->workspace;
    const char *directory = csv_path_parent(path);
    char *expected = csv_path_join(workspace->real_home, directory);

    canonicalize_path(expected);
    if (*directory && strcmp(csv_access_real_path(NULL, expected), expected) != 0)
        ereport(
            ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
            errmsg("cannot write through a symbolic link to a directory in \"%s\"", staged->shown),
            errdetail("It could lead outside the table's directory."),
            errhint("Remove the link, or write to a table that names its target."));
}

static void plan_directories(CsvSite *site, const char *directory)
{
    struct stat status;

    if (!*directory ||
        csv_access_stat(site->workspace.root, in_home(site, directory), &status) == 0)
        return;
    plan_directories(site, csv_path_parent(directory));
    (void) add_change(site, CSV_CHANGE_NEW, directory);
}

/* Others may have made, changed or replaced the file since the rows were laid out. */
static void plan_append(Step *step, const CsvFile *target)
{
    const CsvStaged *staged = step->staged;
    CsvSource *source = csv_source_create(staged->table, staged->site->workspace.root);
    CsvFile own = csv_staged_file(staged, target->path);
    CsvShape assumed = csv_shape_read(source, &own);
    CsvShape found = csv_shape_read(source, target);

    if (!csv_shape_continues(&found, &assumed) ||
        (found.lacks_header && assumed.has_header && staged->header_at == staged->rows_at))
        ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
                errmsg("the layout of file \"%s\" changed during the transaction", staged->shown),
                errhint("Run the transaction again."));
    step->from = found.lacks_header ? staged->header_at : staged->rows_at;
    if (csv_shape_check_end(source, &found))
        step->mend =
            csv_encoder_write(csv_encoder_create(&found.encoding), csv_span_of(found.line_end));
    csv_source_close(source);
}

/* The removal comes after the commit record, when it is too late to refuse. */
static void check_removable(const CsvStaged *staged, const CsvFile *file)
{
    if (!csv_access_removable(staged->site->workspace.root, file->path))
        csv_access_fail("truncate", staged->shown);
}

static Step *plan_file(CsvSite *site, const CsvStaged *staged)
{
    CsvFile target = {in_home(site, staged->path)};
    Step *step = palloc0(sizeof *step);
    CsvChange *change;

    step->staged = staged;
    check_inside(staged, staged->path);
    if (staged->kind == CSV_STAGED_PART || !csv_file_committed(site->workspace.root, &target)) {
        CsvFile own;

        if (staged->kind != CSV_STAGED_PART && errno != ENOENT)
            csv_access_fail("open file", staged->shown);
        own = csv_staged_file(staged, target.path);
        plan_directories(site, csv_path_parent(staged->path));
        change = add_file_change(site, CSV_CHANGE_NEW, staged->path, &own);
    } else if (staged->kind == CSV_STAGED_REPLACE) {
        check_removable(staged, &target);
        change = add_file_change(site, CSV_CHANGE_REPLACE, staged->path, &target);
    } else {
        if (target.state.size > 0)
            plan_append(step, &target);
        change = add_file_change(site, CSV_CHANGE_APPEND, staged->path, &target);
        change->end += step->mend.size + staged->size - step->from;
    }
    change->number = staged->number;
    step->change = change;
    return step;
}

/* The name=value directories go as well, where that leaves them empty. */
static void plan_clear(CsvSite *site, const CsvStaged *clear)
{
    const CsvWorkspace *workspace = &site->workspace;
    CsvWalk walk = {workspace->root, workspace->home, .hide_paths = true, .unguarded = true};

    csv_walk(&walk);
    for (int i = 0; i < list_length(walk.paths); i++) {
        CsvFile file = {list_nth(walk.paths, i)};
        const char *path = csv_path_below(workspace->home, file.path);
        const char *next = i + 1 < list_length(walk.paths) ? list_nth(walk.paths, i + 1) : "";

        CHECK_FOR_INTERRUPTS();
        /* What this transaction wrote afterwards stays. */
        if (strstr(path, workspace->token) ||
            csv_staging_find(csv_path_join(workspace->real_home, path)))
            continue;
        check_inside(clear, path);
        check_removable(clear, &file);
        if (csv_file_committed(workspace->root, &file))
            (void) add_file_change(site, CSV_CHANGE_DELETE, path, &file);
        for (path = csv_path_parent(path);
             strchr(csv_path_name(path), '=') && !csv_path_below(in_home(site, path), next);
             path = csv_path_parent(path))
            (void) add_change(site, CSV_CHANGE_DELETE, path);
    }
}

static bool copy_rows(const Step *step, int source, int target)
{
    char *buffer = palloc(Min(step->staged->size, COPY_SIZE));
    uint64 at = step->change->size + step->mend.size;

    if (!csv_transfer_write(target, step->mend.data, step->mend.size, step->change->size))
        return false;
    for (uint64 from = step->from; from < step->staged->size; from += COPY_SIZE) {
        size_t size = Min(step->staged->size - from, COPY_SIZE);

        CHECK_FOR_INTERRUPTS();
        if (!csv_transfer_read(source, buffer, size, from) ||
            !csv_transfer_write(target, buffer, size, at))
            return false;
        csv_transfer_hasten(target, at, size);
        at += size;
    }
    pfree(buffer);
    return pg_fsync(target) == 0;
}

/* With O_APPEND, a line that another program adds meanwhile is at least not overwritten. */
static void append(const Step *step, const char *root, const char *path)
{
    volatile int source = -1, target = -1;

    PG_TRY();
    {
        source = csv_staged_open(step->staged, O_RDONLY);
        target = source < 0 ? -1 : csv_access_open(root, path, O_WRONLY | O_APPEND);
        if (target < 0 || !copy_rows(step, source, target))
            csv_access_fail("write file", step->staged->shown);
    }
    PG_FINALLY();
    csv_access_close(source);
    csv_access_close(target);
    PG_END_TRY();
}

/* Readies a staged file to stand at `path`, with the rights of any file that is there. */
static bool seal(const CsvStaged *staged, const char *root, const char *path)
{
    struct stat old;
    bool replaces = csv_access_stat(root, path, &old) == 0;
    int fd = csv_staged_open(staged, O_RDWR);
    mode_t mode = replaces ? old.st_mode & 0777 : NEW_FILE_MODE;
    bool sealed;

    /* What the old group could do is not for another. */
    if (fd >= 0 && replaces && fchown(fd, (uid_t) -1, old.st_gid) != 0)
        mode &= ~S_IRWXG | (mode & S_IRWXO) << 3;
    sealed = fd >= 0 && ftruncate(fd, (off_t) staged->size) == 0 && fchmod(fd, mode) == 0 &&
             pg_fsync(fd) == 0;
    csv_access_close(fd);
    return sealed;
}

static bool move_into_place(const CsvWorkspace *workspace, const CsvStaged *staged)
{
    const char *file = csv_workspace_file(workspace->home, workspace->token, staged->number);
    int directory =
        csv_access_enter(workspace->root, workspace->home, csv_path_parent(staged->path), true);
    bool moved = directory >= 0 && csv_access_rename(workspace->root, file, directory,
                                                     csv_path_name(staged->path)) == 0;

    csv_access_close(directory);
    return moved;
}

static void take_step(const CsvSite *site, const Step *step)
{
    const CsvWorkspace *workspace = &site->workspace;
    const CsvStaged *staged = step->staged;
    const char *path = in_home(site, staged->path);

    CHECK_FOR_INTERRUPTS();
    if (step->change->kind == CSV_CHANGE_APPEND)
        append(step, workspace->root, path);
    else if (!seal(staged, workspace->root, path))
        csv_access_fail("write file", staged->shown);
    if (step->change->kind == CSV_CHANGE_NEW && !move_into_place(workspace, staged))
        csv_access_fail("create a file for", staged->shown);
}

static void publish_site(CsvSite *site)
{
    List *steps = NIL;
    ListCell *cell;

    (void) csv_journal_lock(&site->journal, &site->workspace, true);
    foreach (cell, site->staged) {
        const CsvStaged *staged = lfirst(cell);

        CHECK_FOR_INTERRUPTS();
        if (staged->kind == CSV_STAGED_CLEAR)
            plan_clear(site, staged);
        else
            steps = lappend(steps, plan_file(site, staged));
    }
    csv_journal_write(&site->journal);
    foreach (cell, steps)
        take_step(site, lfirst(cell));
}

static int compare_sites(const ListCell *a, const ListCell *b)
{
    return strcmp(((CsvSite *) lfirst(a))->workspace.real_home,
                  ((CsvSite *) lfirst(b))->workspace.real_home);
}

void csv_publish(List *sites)
{
    ListCell *cell;

    /* Every transaction locks in this order, so none deadlocks. */
    list_sort(sites, compare_sites);
    foreach (cell, sites)
        if (((CsvSite *) lfirst(cell))->staged != NIL)
            publish_site(lfirst(cell));
    foreach (cell, sites)
        if (((CsvSite *) lfirst(cell))->staged != NIL)
            csv_journal_mark_done(&((CsvSite *) lfirst(cell))->journal);
}
