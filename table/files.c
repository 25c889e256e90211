#include "postgres.h"

#include <fcntl.h>
#include <time.h>
#include <unistd.h>

#include "lib/ilist.h"
#include "miscadmin.h"

#include "table/access.h"
#include "table/encoding.h"
#include "table/files.h"

/*
 * Only a fingerprint tells an append from a rewrite, and it costs an open. So a table's one file
 * gets one, and of many files the few that changed lately. Any other that changes is an error.
 */
#define MAX_FINGERPRINTS 256
#define RECENT_SECONDS (24 * 3600)

typedef struct Listing {
    CsvFileList list;
    MemoryContext statement;
    MemoryContextCallback forget;
    dlist_node node;
} Listing;

static dlist_head listings = DLIST_STATIC_INIT(listings);

static void forget_listing(void *listing)
{
    dlist_delete(&((Listing *) listing)->node);
}

static CsvFileList *find_listing(const char *root, const char *name, MemoryContext statement)
{
    dlist_iter iter;

    dlist_foreach(iter, &listings)
    {
        Listing *listing = dlist_container(Listing, node, iter.cur);

        if (listing->statement == statement && strcmp(listing->list.name, name) == 0 &&
            (!root || strcmp(listing->list.root, root) == 0))
            return &listing->list;
    }
    return NULL;
}

static CsvWalk walk_table(const CsvTable *table, const char *root)
{
    CsvWalk walk = {root, table->options.filename, !csv_table_shows_content(table)};

    csv_walk(&walk);
    if (walk.kind == CSV_NAME_MISSING)
        csv_access_fail("open file", walk.name);
    if (walk.kind == CSV_NAME_GLOB && walk.paths == NIL)
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_FILE), errmsg("no file matches \"%s\"", walk.name),
                errhint("Wildcards skip names that begin with \".\" or \"_\"."));
    return walk;
}

static CsvFileList *list_program(const char *command, MemoryContext statement)
{
    CsvFileList *list = MemoryContextAlloc(statement, sizeof *list);

    *list = (CsvFileList){NULL, command, CSV_NAME_FILE,
                          MemoryContextAlloc(statement, sizeof(CsvFile)), 1};
    list->files[0] = (CsvFile){command, true};
    return list;
}

CsvFileList *csv_files_list(const CsvTable *table, MemoryContext statement)
{
    const char *name = table->options.filename;
    const char *root = name ? csv_access_root(&table->options, name) : NULL;
    CsvFileList *list = name ? find_listing(root, name, statement)
                             : list_program(table->options.program, statement);
    MemoryContext caller;
    Listing *listing;
    CsvWalk walk;

    if (list)
        return list;
    caller = MemoryContextSwitchTo(statement);
    walk = walk_table(table, root);
    listing = palloc(sizeof *listing);
    *listing =
        (Listing){{root ? pstrdup(root) : NULL, pstrdup(name), walk.kind,
                   palloc_extended(list_length(walk.paths) * sizeof(CsvFile), MCXT_ALLOC_HUGE),
                   list_length(walk.paths), MAX_FINGERPRINTS},
                  statement,
                  {forget_listing, listing}};
    for (int i = 0; i < listing->list.count; i++)
        listing->list.files[i] = (CsvFile){list_nth(walk.paths, i)};
    dlist_push_head(&listings, &listing->node);
    MemoryContextRegisterResetCallback(statement, &listing->forget);
    MemoryContextSwitchTo(caller);
    return &listing->list;
}

const char *csv_file_shown(const CsvTable *table, const CsvFile *file)
{
    const char *option = table->options.filename ? table->options.filename : table->options.program;
    int cause = errno;
    const char *shown = strcmp(file->path, option) == 0 || !csv_table_shows_content(table)
                            ? option
                            : csv_printable(csv_span_of(file->path));

    errno = cause;
    return shown;
}

static void take_fingerprint(CsvFileList *list, CsvFile *file)
{
    int fd = csv_access_open(list->root, file->path, O_RDONLY);

    list->fingerprints_left--;
    if (fd < 0)
        return;
    file->state.fingerprint = csv_file_fingerprint(fd, file->state.size);
    close(fd);
}

void csv_file_observe(const CsvTable *table, CsvFileList *list, CsvFile *file)
{
    struct stat status;

    if (file->observed)
        return;
    CHECK_FOR_INTERRUPTS();
    if (csv_access_stat(list->root, file->path, &status) != 0)
        csv_access_fail("open file", csv_file_shown(table, file));
    if (!S_ISREG(status.st_mode))
        ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
                errmsg("\"%s\" is not a regular file", csv_file_shown(table, file)),
                errhint("To read a pipe or a device, use option \"program\"."));
    file->state = csv_file_state(&status);
    if (list->fingerprints_left > 0 &&
        (list->count == 1 || status.st_mtime > time(NULL) - RECENT_SECONDS))
        take_fingerprint(list, file);
    file->observed = true;
}
