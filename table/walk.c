#include "postgres.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <unistd.h>

#include "miscadmin.h"

#include "io/names.h"
#include "table/access.h"
#include "table/encoding.h"
#include "table/walk.h"

#define WILDCARDS "*?["
#define SAMPLED_DIRECTORIES 6

/* One directory on the way down. */
typedef struct Level {
    const struct Level *parent;
    const char *path;
    int depth;
    double weight; /* the directories that it stands for in a sample */
} Level;

char *csv_path_join(const char *directory, const char *name)
{
    size_t size = strlen(directory);

    return psprintf(size == 0 || directory[size - 1] == '/' ? "%s%s" : "%s/%s", directory, name);
}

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

    *entry = (CsvEntry){pstrdup(found->d_name), found->d_type == DT_DIR};
    /* A link that cannot be followed passes as a file, and fails if it is ever read. */
    if (found->d_type == DT_LNK || found->d_type == DT_UNKNOWN)
        entry->is_directory =
            csv_access_stat(walk->root, csv_path_join(directory, entry->name), &status) == 0 &&
            S_ISDIR(status.st_mode);
    return entry;
}

List *csv_walk_entries(const CsvWalk *walk, const char *directory)
{
    int fd = csv_access_open(walk->root, directory, O_RDONLY | O_DIRECTORY);
    List *volatile entries = NIL;

    if (fd < 0 && (walk->sample || errno == ENOENT || errno == ENOTDIR))
        return NIL;
    if (fd < 0)
        csv_access_fail("open directory", shown(walk, directory));
    PG_TRY();
    {
        /* Unlike readdir, this takes no fstat, fcntl or malloc for each directory. */
        uint64 buffer[1024];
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
        if (size < 0 && !walk->sample)
            csv_access_fail("read directory", shown(walk, directory));
    }
    PG_FINALLY();
    close(fd);
    PG_END_TRY();
    list_sort(entries, compare_entries);
    return entries;
}

/* In UTF-8 and by code point, whatever the server's locale. */
static bool name_matches(const char *pattern, const char *name)
{
    locale_t previous = uselocale(csv_unicode_locale());
    bool matches = fnmatch(pattern, name, 0) == 0;

    uselocale(previous);
    return matches && (!csv_name_is_hidden(name) || pattern[0] == name[0]);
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

static void add_file(CsvWalk *walk, const Level *level, char *path)
{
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

/* Takes a segment that names something that exists as just that. True if it did. */
static bool walk_literal(CsvWalk *walk, const Level *level, const char *segment, const char *rest,
                         bool last)
{
    char *path = csv_path_join(level->path, segment);
    struct stat status;

    if (csv_access_stat(walk->root, path, &status) != 0) {
        if (errno != ENOENT && errno != ENOTDIR && !walk->sample)
            csv_access_fail("open", shown(walk, path));
        return !strpbrk(segment, WILDCARDS);
    }
    if (S_ISDIR(status.st_mode))
        walk_level(walk, &(Level){NULL, path, level->depth, level->weight}, rest);
    else if (last)
        add_file(walk, level, path);
    return true;
}

/* An empty pattern takes every file, at any depth. */
static void walk_level(CsvWalk *walk, const Level *level, const char *pattern)
{
    size_t size = strcspn(pattern, "/");
    char *segment = pnstrdup(pattern, size);
    const char *rest = pattern + size + strspn(pattern + size, "/");
    bool last = pattern[size] == '\0';
    bool any_depth = size == 0 || strcmp(segment, "**") == 0;
    List *directories = NIL;
    ListCell *cell;

    check_stack_depth();
    CHECK_FOR_INTERRUPTS();
    if (!any_depth && walk_literal(walk, level, segment, rest, last))
        return;
    if (any_depth && !last)
        walk_level(walk, level, rest);
    foreach (cell, csv_walk_entries(walk, level->path)) {
        CsvEntry *entry = lfirst(cell);

        if (any_depth ? csv_name_is_hidden(entry->name) : !name_matches(segment, entry->name))
            continue;
        if (entry->is_directory)
            directories = lappend(directories, (char *) entry->name);
        else if (last)
            add_file(walk, level, csv_path_join(level->path, entry->name));
    }
    descend(walk, level, directories, any_depth ? pattern : rest);
}

static int compare_paths(const ListCell *a, const ListCell *b)
{
    return strcmp(lfirst(a), lfirst(b));
}

static void sort_paths(CsvWalk *walk)
{
    List *distinct = NIL;
    ListCell *cell;

    list_sort(walk->paths, compare_paths);
    foreach (cell, walk->paths)
        if (distinct == NIL || strcmp(llast(distinct), lfirst(cell)) != 0)
            distinct = lappend(distinct, lfirst(cell));
    walk->paths = distinct;
}

void csv_walk(CsvWalk *walk)
{
    Level top = {NULL, walk->name, 0, 1};
    struct stat status;

    if (csv_access_stat(walk->root, walk->name, &status) == 0) {
        walk->kind = S_ISDIR(status.st_mode) ? CSV_NAME_DIRECTORY : CSV_NAME_FILE;
        if (walk->kind == CSV_NAME_FILE)
            add_file(walk, &top, pstrdup(walk->name));
        else
            walk_level(walk, &top, "");
    } else if (strpbrk(walk->name, WILDCARDS) && errno != EXDEV) {
        walk->kind = CSV_NAME_GLOB;
        top.path = walk->root ? "" : "/";
        walk_level(walk, &top, walk->name + strspn(walk->name, "/"));
    } else {
        walk->kind = CSV_NAME_MISSING;
        return;
    }
    sort_paths(walk);
}
