#include "postgres.h"

#include <fcntl.h>
#include <time.h>
#include <unistd.h>

#include "access/xact.h"
#include "common/hashfn.h"
#include "utils/hsearch.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "table/access.h"
#include "table/publish.h"
#include "table/staging.h"
#include "table/transfer.h"

/* A staged file's size when a subtransaction first wrote to it. */
typedef struct Savepoint {
    SubTransactionId id;
    uint64 size;
} Savepoint;

typedef struct Keyed {
    uint64 hash;
    CsvStaged *latest;
} Keyed;

typedef struct Staging {
    MemoryContext memory; /* NULL until the transaction first writes */
    const char *token;
    List *sites;
    List *staged;
    List *clears;
    List *holders;
    HTAB *keys;
} Staging;

static Staging staging;

static char *file_of(const CsvStaged *staged)
{
    return csv_workspace_file(staged->site->workspace.home, staging.token, staged->number);
}

static void remove_file(const CsvStaged *staged)
{
    if (!staged->rolled_back && staged->kind != CSV_STAGED_CLEAR)
        (void) csv_access_unlink(staged->site->workspace.root, file_of(staged), 0);
}

static void leave_site(CsvSite *site, bool commit)
{
    ListCell *cell;

    /* A journal that is left behind may need the staged files. */
    if (csv_journal_settle(&site->journal, commit))
        foreach (cell, site->staged)
            remove_file(lfirst(cell));
    csv_workspace_close(&site->workspace, !commit || site->staged == NIL);
}

static void end_transaction(bool commit)
{
    const Staging ended = staging;
    MemoryContext caller = MemoryContextSwitchTo(ended.memory);

    /* Should this fail, the abort that follows must not undo a commit. */
    staging = (Staging){.token = ended.token};
    for (int i = list_length(ended.sites) - 1; i >= 0; i--)
        leave_site(list_nth(ended.sites, i), commit);
    MemoryContextSwitchTo(caller);
    MemoryContextDelete(ended.memory);
}

static void publish(void)
{
    MemoryContext caller = MemoryContextSwitchTo(staging.memory);
    ListCell *cell, *inner;

    foreach (cell, staging.sites) {
        CsvSite *site = lfirst(cell);
        List *counting = NIL;

        foreach (inner, site->staged)
            if (csv_staged_counts(lfirst(inner)))
                counting = lappend(counting, lfirst(inner));
            else
                remove_file(lfirst(inner));
        site->staged = counting;
    }
    csv_publish(staging.sites);
    MemoryContextSwitchTo(caller);
}

static void on_transaction(XactEvent event, void *unused)
{
    if (!staging.memory)
        return;
    if (event == XACT_EVENT_PRE_COMMIT || event == XACT_EVENT_PRE_PREPARE)
        csv_staging_flush();
    if (event == XACT_EVENT_PRE_COMMIT)
        publish();
    else if (event == XACT_EVENT_PRE_PREPARE && csv_staging_list() != NIL)
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("cannot PREPARE a transaction that has written to a csv_fdw table"));
    else if (event != XACT_EVENT_PRE_PREPARE)
        end_transaction(event == XACT_EVENT_COMMIT);
}

/*
 * Subtransactions are numbered as they start, so those inside one are those from its number on.
 * A file is not cut back: the next rows overwrite its end, and open cursors keep their snapshot.
 */
static void roll_back(CsvStaged *staged, SubTransactionId id)
{
    if (staged->made_in >= id) {
        remove_file(staged);
        staged->rolled_back = true;
    }
    if (staged->dropped_in >= id)
        staged->dropped_in = InvalidSubTransactionId;
    while (staged->savepoints != NIL && ((Savepoint *) llast(staged->savepoints))->id >= id) {
        staged->size = ((Savepoint *) llast(staged->savepoints))->size;
        pfree(llast(staged->savepoints));
        staged->savepoints = list_delete_last(staged->savepoints);
    }
}

static void on_subtransaction(SubXactEvent event, SubTransactionId id, SubTransactionId parent,
                              void *unused)
{
    ListCell *cell;

    if (!staging.memory || event != SUBXACT_EVENT_ABORT_SUB)
        return;
    while (staging.holders != NIL && ((CsvHolder *) llast(staging.holders))->made_in >= id)
        csv_staging_release(llast(staging.holders));
    foreach (cell, staging.staged)
        roll_back(lfirst(cell), id);
}

/* It begins with the time, so that part files sort in the order in which they were begun. */
static char *make_token(void)
{
    uint32 random;

    if (!pg_strong_random(&random, sizeof random))
        ereport(ERROR, errcode(ERRCODE_INTERNAL_ERROR), errmsg("could not generate a random name"));
    return psprintf("%016llx%08x", (unsigned long long) GetCurrentTimestamp(), random);
}

static void begin_transaction(void)
{
    static bool registered;
    MemoryContext memory =
        AllocSetContextCreate(TopTransactionContext, "csv_fdw staging", ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(memory);
    HASHCTL keys = {.keysize = sizeof(uint64), .entrysize = sizeof(Keyed), .hcxt = memory};

    if (!registered) {
        RegisterXactCallback(on_transaction, NULL);
        RegisterSubXactCallback(on_subtransaction, NULL);
        registered = true;
    }
    staging = (Staging){memory, make_token(),
                        .keys = hash_create("csv_fdw staged files", 16, &keys,
                                            HASH_ELEM | HASH_BLOBS | HASH_CONTEXT)};
    MemoryContextSwitchTo(caller);
}

MemoryContext csv_staging_memory(void)
{
    return staging.memory;
}

CsvHolder *csv_staging_hold(void)
{
    MemoryContext caller, memory;
    CsvHolder *holder;

    if (!staging.memory)
        begin_transaction();
    csv_staging_flush();
    memory = AllocSetContextCreate(staging.memory, "csv_fdw writer", ALLOCSET_DEFAULT_SIZES);
    holder = MemoryContextAlloc(memory, sizeof *holder);
    *holder = (CsvHolder){memory, GetCurrentSubTransactionId()};
    caller = MemoryContextSwitchTo(staging.memory);
    staging.holders = lappend(staging.holders, holder);
    MemoryContextSwitchTo(caller);
    return holder;
}

void csv_staging_release(CsvHolder *holder)
{
    staging.holders = list_delete_ptr(staging.holders, holder);
    MemoryContextDelete(holder->memory);
}

void csv_staging_flush(void)
{
    ListCell *cell;

    foreach (cell, staging.holders) {
        CsvHolder *holder = lfirst(cell);

        if (holder->flush)
            holder->flush(holder->context);
    }
}

static CsvSite *find_site(const char *real_home)
{
    ListCell *cell;

    foreach (cell, staging.sites)
        if (strcmp(((CsvSite *) lfirst(cell))->workspace.real_home, real_home) == 0)
            return lfirst(cell);
    return NULL;
}

CsvSite *csv_staging_site(const char *root, const char *home)
{
    const char *real_home = csv_access_real_path(root, home);
    CsvSite *site = find_site(real_home);
    MemoryContext caller = MemoryContextSwitchTo(staging.memory);

    if (!site) {
        site = palloc(sizeof *site);
        *site = (CsvSite){{.real_home = pstrdup(real_home), .token = staging.token, .fd = -1},
                          {.fd = -1}};
        staging.sites = lappend(staging.sites, site);
    }
    /* Where one table is confined and another is not, both are. */
    if (site->workspace.fd < 0 || (root && !site->workspace.root)) {
        site->workspace.root = root ? pstrdup(root) : NULL;
        site->workspace.home = pstrdup(home);
    }
    if (site->workspace.fd < 0) {
        csv_workspace_open(&site->workspace);
        /* Leftovers go now, since they may be what fills the disk. */
        PG_TRY();
        if (site->workspace.shared)
            (void) csv_journal_lock(&site->journal, &site->workspace, false);
        PG_FINALLY();
        (void) csv_journal_settle(&site->journal, false);
        PG_END_TRY();
    }
    MemoryContextSwitchTo(caller);
    return site;
}

static Keyed *look_up(const char *key, HASHACTION action, bool *found)
{
    uint64 hash = hash_bytes_extended((const unsigned char *) key, (int) strlen(key), 0);

    return hash_search(staging.keys, &hash, action, found);
}

CsvStaged *csv_staging_add(CsvSite *site, CsvStagedKind kind, const char *path, const char *suffix,
                           const char *key, const char *shown, SubTransactionId made_in)
{
    int number = list_length(staging.staged);
    const char *whole =
        kind == CSV_STAGED_PART
            ? csv_path_join(path, psprintf("part-%s-%05d%s", staging.token, number, suffix))
            : path;
    MemoryContext caller = MemoryContextSwitchTo(staging.memory);
    CsvStaged *staged = palloc(sizeof *staged);
    Keyed *keyed;
    bool found;

    *staged = (CsvStaged){kind,
                          site,
                          pstrdup(whole),
                          pstrdup(shown),
                          number,
                          .key = pstrdup(key),
                          .made_in = made_in};
    staging.staged = lappend(staging.staged, staged);
    site->staged = lappend(site->staged, staged);
    if (kind == CSV_STAGED_CLEAR)
        staging.clears = lappend(staging.clears, staged);
    keyed = look_up(key, HASH_ENTER, &found);
    staged->previous = found ? keyed->latest : NULL;
    keyed->latest = staged;
    MemoryContextSwitchTo(caller);
    return staged;
}

CsvStaged *csv_staging_find(const char *key)
{
    Keyed *keyed = look_up(key, HASH_FIND, NULL);
    CsvStaged *staged = keyed ? keyed->latest : NULL;

    while (staged && !(csv_staged_counts(staged) && strcmp(staged->key, key) == 0))
        staged = staged->previous;
    return staged;
}

List *csv_staging_list(void)
{
    List *counting = NIL;
    ListCell *cell;

    foreach (cell, staging.staged)
        if (csv_staged_counts(lfirst(cell)))
            counting = lappend(counting, lfirst(cell));
    return counting;
}

static bool directory_reads(const char *directory, const char *path)
{
    const char *below = csv_path_below(directory, path);

    return below && csv_glob_matches("", below);
}

void csv_staging_drop(const char *real_path)
{
    ListCell *cell;

    foreach (cell, csv_staging_list()) {
        CsvStaged *staged = lfirst(cell);
        const char *own = csv_staged_real_path(staged);

        if (strcmp(own, real_path) == 0 || directory_reads(real_path, own))
            staged->dropped_in = GetCurrentSubTransactionId();
    }
}

bool csv_staging_cleared(const char *real_path)
{
    ListCell *cell;

    foreach (cell, staging.clears) {
        const CsvStaged *clear = lfirst(cell);

        if (csv_staged_counts(clear) &&
            directory_reads(clear->site->workspace.real_home, real_path))
            return true;
    }
    return false;
}

char *csv_staged_real_path(const CsvStaged *staged)
{
    const char *home = staged->site->workspace.real_home;

    return *staged->path ? csv_path_join(home, staged->path) : pstrdup(home);
}

int csv_staged_open(const CsvStaged *staged, int flags)
{
    return csv_access_open(staged->site->workspace.root, file_of(staged), flags | O_NOFOLLOW);
}

CsvFile csv_staged_file(const CsvStaged *staged, const char *path)
{
    CsvFile file = {path, true,
                    .stored = csv_workspace_file(staged->site->workspace.real_home, staging.token,
                                                 staged->number)};
    int fd = csv_staged_open(staged, O_RDONLY);
    struct stat status;

    if (fd < 0 || fstat(fd, &status) != 0) {
        csv_access_close(fd);
        csv_access_fail("read the rows staged for", staged->shown);
    }
    file.state = csv_file_state(&status);
    file.state.size = staged->size;
    file.state.fingerprint = csv_file_fingerprint(fd, staged->size);
    close(fd);
    return file;
}

static void note_savepoint(CsvStaged *staged, SubTransactionId id)
{
    MemoryContext caller;
    Savepoint *savepoint;

    if (id <= (staged->savepoints != NIL ? ((Savepoint *) llast(staged->savepoints))->id
                                         : staged->made_in))
        return;
    caller = MemoryContextSwitchTo(staging.memory);
    savepoint = palloc(sizeof *savepoint);
    *savepoint = (Savepoint){id, staged->size};
    staged->savepoints = lappend(staged->savepoints, savepoint);
    MemoryContextSwitchTo(caller);
}

/* The file is opened for each block, so that any number of them take no descriptors. */
void csv_staged_write(CsvStaged *staged, CsvSpan bytes, SubTransactionId made_in)
{
    bool written;
    int fd;

    note_savepoint(staged, made_in);
    fd = csv_staged_open(staged, staged->size == 0 ? O_WRONLY | O_CREAT : O_WRONLY);
    written = fd >= 0 && csv_transfer_write(fd, bytes.data, bytes.size, staged->size);
    if (written && staged->will_be_moved)
        csv_transfer_hasten(fd, staged->size, bytes.size);
    csv_access_close(fd);
    if (!written)
        csv_access_fail("stage rows for", staged->shown);
    staged->size += bytes.size;
}
