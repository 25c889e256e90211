#include "postgres.h"

#include <dirent.h>
#include <fcntl.h>

#include <sys/file.h>
#include <unistd.h>

#include "common/hashfn.h"
#include "miscadmin.h"

#include "table/access.h"
#include "table/encoding.h"
#include "table/journal.h"
#include "table/walk.h"

#define SAMPLED_DIRECTORIES 6

/* One directory on the way down. */
typedef struct Level {
    const struct Level *parent;
    const char *path;
    int depth;
    double weight; /* the directories that it stands for in a sample */
} Level;

static const char *shown(const CsvWalk *walk, const char *path)
{
    int cause = errno;
    const char *text = walk->hide_paths ? walk->name : csv_printable(csv_span_of(path));

    errno = cause;
    return text;
}

static int compare_entries(const ListCell *a, const ListCell *b)
{
    return strcmp(((CsvEntry *) lfirst(a))->name, ((CsvEntry *) lfirst(b))->name);
}

static CsvEntry *make_entry(const CsvWalk *walk, const char *directory, const struct dirent *found)
{
    CsvEntry *entry = palloc(sizeof *entry);
    struct stat status;

    *entry = (CsvEntry){pstrdup(found->d_name), found->d_type == DT_DIR,
                        found->d_type == DT_LNK || found->d_type == DT_UNKNOWN};
    /* A link that cannot be followed passes as a file, and fails if it is ever read. */
    if (entry->may_be_link)
        entry->is_directory =
            csv_access_stat(walk->root, csv_path_join(directory, entry->name), &status) == 0 &&
            S_ISDIR(status.st_mode);
    return entry;
}

/* Returns -1 for a directory that is gone. */
static int open_directory(const CsvWalk *walk, const char *directory)
{
    int fd = csv_access_open(walk->root, directory, O_RDONLY | O_DIRECTORY);

    if (fd < 0 && !walk->sample && errno != ENOENT && errno != ENOTDIR)
        csv_access_fail("open directory", shown(walk, directory));
    return fd;
}

static List *read_entries(const CsvWalk *walk, const char *directory, int fd)
{
    /* Unlike readdir, this takes no fstat, fcntl or malloc for each directory. */
    uint64 buffer[1024];
    List *entries = NIL;
    ssize_t size;

    while ((size = getdents64(fd, buffer, sizeof buffer)) > 0) {
        CHECK_FOR_INTERRUPTS();
        for (char *at = (char *) buffer; at < (char *) buffer + size;) {
            const struct dirent *found = (struct dirent *) at;

            if (strcmp(found->d_name, ".") != 0 && strcmp(found->d_name, "..") != 0)
                entries = lappend(entries, make_entry(walk, directory, found));
            at += found->d_reclen;
        }
    }
    if (size < 0 && !walk->sample && errno != ENOENT)
        csv_access_fail("read directory", shown(walk, directory));
    list_sort(entries, compare_entries);
    return entries;
}

List *csv_walk_entries(const CsvWalk *walk, const char *directory)
{
    int fd = open_directory(walk, directory);
    List *volatile entries = NIL;

    if (fd < 0)
        return NIL;
    PG_TRY();
    entries = read_entries(walk, directory, fd);
    PG_FINALLY();
    close(fd);
    PG_END_TRY();
    return entries;
}

static char *canonical(const char *path)
{
    char *copy = pstrdup(path);

    canonicalize_path(copy);
    return copy;
}

static void heed_journal(CsvWalk *walk, const char *directory, const CsvJournal *journal)
{
    ListCell *cell;

    walk->busy |= csv_journal_bars_listing(journal);
    foreach (cell, journal->changes) {
        const CsvChange *change = lfirst(cell);

        CHECK_FOR_INTERRUPTS();
        walk->needs_look |= change->kind == CSV_CHANGE_APPEND || change->kind == CSV_CHANGE_REPLACE;
        if (csv_journal_hides(journal, change))
            walk->hidden = lappend(walk->hidden, canonical(csv_path_join(directory, change->path)));
    }
}

/*
 * Keeps a commit from starting in the directory until `fd` is closed. A lock that is held with no
 * commit under way is another program's, and is not waited for.
 */
static void guard_directory(CsvWalk *walk, const char *directory, int fd)
{
    const CsvJournal *journal = NULL;
    bool locked = false;

    if (walk->sample || walk->unguarded)
        return;
    for (int tries = 0; tries < 2 && !locked && !walk->busy; tries++) {
        locked = flock(fd, LOCK_SH | LOCK_NB) == 0;
        journal = faccessat(fd, CSV_WORKSPACE, F_OK, 0) == 0
                      ? csv_journal_read(walk->root, directory)
                      : NULL;
        walk->busy |= !locked && journal && journal->locked;
    }
    if (journal)
        heed_journal(walk, directory, journal);
}

/* Whether a link has led back to a directory above. Shallow levels are spared the look. */
static bool is_loop(const CsvWalk *walk, const Level *level)
{
    struct stat own, above;

    if (level->depth < 4 || csv_access_stat(walk->root, level->path, &own) != 0)
        return false;
    while ((level = level->parent))
        if (csv_access_stat(walk->root, level->path, &above) == 0 && above.st_ino == own.st_ino &&
            above.st_dev == own.st_dev)
            return true;
    return false;
}

/* `guarded` says that the journal of the directory where the file really lies has been heeded. */
static void add_file(CsvWalk *walk, const Level *level, char *path, bool guarded)
{
    walk->needs_look |= !guarded;
    walk->paths = lappend(walk->paths, path);
    walk->file_count += level->weight;
}

static void walk_level(CsvWalk *walk, const Level *level, const char *pattern);

static void descend(CsvWalk *walk, const Level *level, List *names, const char *pattern)
{
    int count = list_length(names);
    int visits = walk->sample ? Min(count, level->weight > 1 ? 1 : SAMPLED_DIRECTORIES) : count;

    for (int i = 0; i < visits; i++) {
        const char *name = list_nth(names, (int) ((int64) i * count / visits));
        Level below = {level, csv_path_join(level->path, name), level->depth + 1,
                       level->weight * count / visits};

        if (below.depth <= CSV_MAX_DEPTH && !is_loop(walk, &below))
            walk_level(walk, &below, pattern);
        else if (!walk->sample)
            ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                    below.depth <= CSV_MAX_DEPTH
                        ? errmsg("symbolic links form a loop at \"%s\"", shown(walk, below.path))
                        : errmsg("directories under \"%s\" are more than %d deep", walk->name,
                                 CSV_MAX_DEPTH));
    }
}

/* Takes a part that names something that exists as just that. True if it did. */
static bool walk_literal(CsvWalk *walk, const Level *level, const CsvGlobPart *part)
{
    char *name = pnstrdup(part->text.data, part->text.size);
    char *path = csv_path_join(level->path, name);
    struct stat status;

    if (csv_access_stat(walk->root, path, &status) != 0) {
        if (errno != ENOENT && errno != ENOTDIR && !walk->sample)
            csv_access_fail("open", shown(walk, path));
        return !csv_glob_start(name);
    }
    if (S_ISDIR(status.st_mode))
        walk_level(walk, &(Level){NULL, path, level->depth, level->weight}, part->rest);
    else if (part->last)
        add_file(walk, level, path, false);
    return true;
}

static void walk_listing(CsvWalk *walk, const Level *level, const char *pattern, int fd)
{
    CsvGlobPart part = csv_glob_first_part(pattern);
    List *directories = NIL;
    ListCell *cell;

    if (part.any_depth && !part.last)
        walk_level(walk, level, part.rest);
    foreach (cell, read_entries(walk, level->path, fd)) {
        CsvEntry *entry = lfirst(cell);

        if (!csv_glob_part_takes(&part, csv_span_of(entry->name)))
            continue;
        if (entry->is_directory)
            directories = lappend(directories, (char *) entry->name);
        else if (part.last)
            add_file(walk, level, csv_path_join(level->path, entry->name), !entry->may_be_link);
    }
    descend(walk, level, directories, part.any_depth ? pattern : part.rest);
}

/*
 * Lists a level with `directory` guarded. A walk that enters at a name=value directory guards
 * those above it too, since the table that writes it may be rooted there.
 */
static void walk_guarded(CsvWalk *walk, const Level *level, const char *pattern,
                         const char *directory, int level_fd)
{
    int fd = level_fd < 0 ? open_directory(walk, directory)
                          : csv_access_open(walk->root, directory, O_RDONLY | O_DIRECTORY);

    check_stack_depth();
    if (fd < 0 && level_fd < 0)
        return;
    PG_TRY();
    {
        int listed = level_fd < 0 ? fd : level_fd;

        if (fd >= 0)
            guard_directory(walk, directory, fd);
        if (!level->parent && strchr(csv_path_name(directory), '='))
            walk_guarded(walk, level, pattern, csv_path_parent(directory), listed);
        else if (!walk->busy)
            walk_listing(walk, level, pattern, listed);
    }
    PG_FINALLY();
    csv_access_close(fd);
    PG_END_TRY();
}

typedef struct Visit {
    const char *path;
    const char *pattern;
} Visit;

static uint32 hash_visit(const void *key, Size size)
{
    const Visit *visit = key;

    return string_hash(visit->path, PATH_MAX) + (uint32) (uintptr_t) visit->pattern;
}

static int compare_visits(const void *left, const void *right, Size size)
{
    const Visit *a = left, *b = right;

    return a->pattern != b->pattern || strcmp(a->path, b->path) != 0;
}

/* With several ** in a pattern, the ways to reach one directory multiply. */
static bool is_first_visit(CsvWalk *walk, Visit visit)
{
    HASHCTL visits = {.keysize = sizeof visit,
                      .entrysize = sizeof visit,
                      .hash = hash_visit,
                      .match = compare_visits,
                      .hcxt = CurrentMemoryContext};
    bool found;

    if (!walk->visits)
        walk->visits = hash_create("csv_fdw directories", 16, &visits,
                                   HASH_ELEM | HASH_FUNCTION | HASH_COMPARE | HASH_CONTEXT);
    (void) hash_search(walk->visits, &visit, HASH_ENTER, &found);
    return !found;
}

static void walk_level(CsvWalk *walk, const Level *level, const char *pattern)
{
    CsvGlobPart part = csv_glob_first_part(pattern);

    check_stack_depth();
    CHECK_FOR_INTERRUPTS();
    if (walk->busy)
        return;
    if (part.any_depth
            ? walk->kind != CSV_NAME_GLOB || is_first_visit(walk, (Visit){level->path, pattern})
            : !walk_literal(walk, level, &part))
        walk_guarded(walk, level, pattern, level->path, -1);
}

static int compare_paths(const ListCell *a, const ListCell *b)
{
    return strcmp(lfirst(a), lfirst(b));
}

static int compare_with_cell(const void *path, const void *cell)
{
    return strcmp(path, lfirst((const ListCell *) cell));
}

static bool is_hidden_by_journal(const CsvWalk *walk, const char *path)
{
    return walk->hidden != NIL &&
           bsearch(canonical(path), walk->hidden->elements, walk->hidden->length, sizeof(ListCell),
                   compare_with_cell);
}

static void sort_paths(CsvWalk *walk)
{
    List *distinct = NIL;
    ListCell *cell;

    list_sort(walk->paths, compare_paths);
    list_sort(walk->hidden, compare_paths);
    foreach (cell, walk->paths)
        if ((distinct == NIL || strcmp(llast(distinct), lfirst(cell)) != 0) &&
            !is_hidden_by_journal(walk, lfirst(cell)))
            distinct = lappend(distinct, lfirst(cell));
    walk->paths = distinct;
}

static void walk_once(CsvWalk *walk)
{
    Level top = {NULL, walk->name, 0, 1};

    if (csv_access_stat(walk->root, walk->name, &walk->status) == 0) {
        walk->kind = S_ISDIR(walk->status.st_mode) ? CSV_NAME_DIRECTORY : CSV_NAME_FILE;
        if (walk->kind == CSV_NAME_FILE)
            add_file(walk, &top, pstrdup(walk->name), false);
        else
            walk_level(walk, &top, "");
    } else if (csv_glob_start(walk->name) && errno != EXDEV && errno != ENAMETOOLONG) {
        walk->kind = CSV_NAME_GLOB;
        top.path = walk->root ? "" : "/";
        walk_level(walk, &top, walk->name + strspn(walk->name, "/"));
    } else {
        walk->kind = CSV_NAME_MISSING;
        return;
    }
    sort_paths(walk);
}

/* It waits with no directory guarded, since the commit may be waiting for one of them. */
void csv_walk(CsvWalk *walk)
{
    const CsvWalk start = *walk;
    TimestampTz since = 0;

    for (walk_once(walk); walk->busy; walk_once(walk)) {
        csv_workspace_wait(&since, walk->name);
        *walk = start;
    }
}
