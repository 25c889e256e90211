#include "postgres.h"

#include <fcntl.h>
#include <time.h>
#include <unistd.h>

#include "lib/ilist.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "table/access.h"
#include "table/encoding.h"
#include "table/files.h"
#include "table/journal.h"
#include "table/overlay.h"

/*
 * Only a fingerprint tells an append from a rewrite, and it costs an open. So a table's few files
 * get one, and of many files the few that changed lately. Any other that changes is an error.
 */
#define MAX_FINGERPRINTS 256
#define RECENT_SECONDS (24 * 3600)

/* Allows for the coarseness of file times. */
#define CLOCK_SLACK_SECONDS 2

/* Only another program could change a file this often between two looks. */
#define MAX_LOOKS 100

/* An errno that no stat gives. */
#define NOT_REGULAR ESPIPE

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

int csv_file_open(const char *root, const CsvFile *file)
{
    if (!file->stored)
        return csv_access_open(root, file->path, O_RDONLY);
    return csv_access_open(is_absolute_path(file->stored) ? NULL : root, file->stored, O_RDONLY);
}

static void take_fingerprint(const char *root, CsvFile *file)
{
    int fd = csv_file_open(root, file);

    if (fd < 0)
        return;
    file->state.fingerprint = csv_file_fingerprint(fd, file->state.size);
    close(fd);
}

/*
 * Takes no lock. A commit changes a file only while its journal exists, so a file that is the same
 * before and after a look that finds no journal is between two commits.
 */
static bool look_past_journal(const char *root, CsvFile *file, struct stat *status)
{
    const char *path = csv_access_follow(root, file->path);
    const char *home = csv_path_parent(path);

    for (int looks = 1;; looks++) {
        CsvFileState before = csv_file_state(status);
        const CsvJournal *journal = csv_journal_read(root, home);
        const CsvChange *change = journal ? csv_journal_find(journal, csv_path_name(path)) : NULL;

        if (change && csv_journal_hides(journal, change)) {
            errno = ENOENT;
            return false;
        }
        file->stored = change && change->kind == CSV_CHANGE_REPLACE && journal->committed
                           ? csv_workspace_file(home, journal->token, change->number)
                           : NULL;
        if (csv_access_stat(root, file->stored ? file->stored : file->path, status) != 0)
            return false;
        file->state = csv_file_state(status);
        if (change && change->kind == CSV_CHANGE_APPEND && !journal->committed) {
            file->state.size = change->size;
            file->state.stored_size = change->end;
            return true;
        }
        if (file->stored || looks == MAX_LOOKS || memcmp(&before, &file->state, sizeof before) == 0)
            return true;
    }
}

/* Takes a status that was just read, and may read it again. */
static bool look(const char *root, CsvFile *file, time_t settled_before, struct stat *status)
{
    file->state = csv_file_state(status);
    return status->st_mtime < settled_before || look_past_journal(root, file, status);
}

static __attribute__((noreturn)) void refuse_special(const char *shown)
{
    ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
            errmsg("\"%s\" is not a regular file", shown),
            errhint("To read a pipe or a device, use option \"program\"."));
}

static bool observe_committed(const char *root, CsvFile *file, struct stat status)
{

    if (!look(root, file, 0, &status))
        return false;
    /* Its path may hold partition values, and only the caller knows who may see those. */
    if (!S_ISREG(status.st_mode)) {
        errno = NOT_REGULAR;
        return false;
    }
    take_fingerprint(root, file);
    file->observed = true;
    return true;
}

bool csv_file_committed(const char *root, CsvFile *file)
{
    struct stat status;

    return csv_access_stat(root, file->path, &status) == 0 && observe_committed(root, file, status);
}

/* A writable table's file or directory is made by its first rows, and is empty until then. */
static bool is_yet_to_be_written(const CsvTable *table, const CsvFileList *list)
{
    struct stat status;

    return csv_access_writable(&table->options) &&
           csv_access_stat(list->root, csv_path_parent(list->name), &status) == 0;
}

static void fill_list(const CsvTable *table, CsvFileList *list)
{
    CsvWalk walk = {list->root, list->name, !csv_table_shows_content(table)};
    time_t started = time(NULL);
    int cause;

    csv_walk(&walk);
    cause = errno;
    list->kind = walk.kind;
    list->count = list_length(walk.paths);
    list->files = palloc_extended(list->count * sizeof(CsvFile), MCXT_ALLOC_HUGE);
    list->settled_before = walk.needs_look ? 0 : started - CLOCK_SLACK_SECONDS;
    for (int i = 0; i < list->count; i++)
        list->files[i] = (CsvFile){list_nth(walk.paths, i)};
    if (list->kind == CSV_NAME_FILE && !observe_committed(list->root, list->files, walk.status)) {
        cause = errno;
        if (cause == NOT_REGULAR)
            refuse_special(list->name);
        list->kind = CSV_NAME_MISSING;
        list->count = 0;
    }
    csv_overlay_apply(list);
    if (list->count > 0 || list->has_own_writes)
        return;
    if (list->kind == CSV_NAME_MISSING && !(cause == ENOENT && is_yet_to_be_written(table, list))) {
        errno = cause;
        csv_access_fail("open file", walk.name);
    }
    if (list->kind == CSV_NAME_GLOB)
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_FILE), errmsg("no file matches \"%s\"", walk.name),
                errhint("Wildcards skip names that begin with \".\" or \"_\"."));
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

    if (list)
        return list;
    caller = MemoryContextSwitchTo(statement);
    listing = palloc(sizeof *listing);
    *listing = (Listing){
        {root ? pstrdup(root) : NULL, pstrdup(name), .fingerprints_left = MAX_FINGERPRINTS},
        statement,
        {forget_listing, listing}};
    fill_list(table, &listing->list);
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

void csv_file_observe(const CsvTable *table, CsvFileList *list, CsvFile *file)
{
    struct stat status;

    if (file->observed)
        return;
    CHECK_FOR_INTERRUPTS();
    if (csv_access_stat(list->root, file->path, &status) != 0 ||
        !look(list->root, file, list->settled_before, &status))
        csv_access_fail("open file", csv_file_shown(table, file));
    if (!S_ISREG(status.st_mode))
        refuse_special(csv_file_shown(table, file));
    if (file->stored)
        file->stored = MemoryContextStrdup(GetMemoryChunkContext(list->files), file->stored);
    if (file->state.size != file->state.stored_size ||
        (list->fingerprints_left > 0 &&
         (list->count <= MAX_FINGERPRINTS || status.st_mtime > time(NULL) - RECENT_SECONDS))) {
        list->fingerprints_left--;
        take_fingerprint(list->root, file);
    }
    file->observed = true;
}
