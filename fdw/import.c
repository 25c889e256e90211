/* IMPORT FOREIGN SCHEMA: a table for each CSV file and each subdirectory of a directory. */
#include "postgres.h"

#include "foreign/foreign.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/hsearch.h"
#include "utils/memutils.h"

#include "fdw/callbacks.h"
#include "fdw/ddl.h"
#include "fdw/inference.h"
#include "table/access.h"
#include "table/encoding.h"

static List *list_directory(const CsvRequest *request, const char *path)
{
    CsvWalk walk = {csv_access_root(&request->base, path), path};
    struct stat status;

    if (csv_access_stat(walk.root, path, &status) != 0)
        csv_access_fail("open directory", *path ? path : walk.root);
    if (!S_ISDIR(status.st_mode))
        ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
                errmsg("\"%s\" is not a directory", path),
                errhint("For one file or a glob, use csv_import()."));
    return csv_walk_entries(&walk, path);
}

/* Names do not depend on LIMIT TO or EXCEPT, so every entry takes one. */
static const char *take_name(HTAB *taken, const char *entry)
{
    const char *wanted = csv_ddl_table_name(entry);
    const char *name = wanted;
    bool found;

    for (int number = 2; hash_search(taken, name, HASH_ENTER, &found) && found; number++) {
        CHECK_FOR_INTERRUPTS();
        name = csv_numbered_name(wanted, number);
    }
    return name;
}

static void name_the_file(void *path)
{
    errcontext("importing \"%s\"", csv_printable(csv_span_of(path)));
}

static char *infer_command(const CsvRequest *request, char *path, const char *name)
{
    MemoryContext memory =
        AllocSetContextCreate(CurrentMemoryContext, "csv_fdw import", ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(memory);
    ErrorContextCallback context = {error_context_stack, name_the_file, path};
    char *command;

    error_context_stack = &context;
    pg_verifymbstr(path, (int) strlen(path), false);
    command = MemoryContextStrdup(
        caller, csv_ddl_create_table(csv_infer(request, path, CSV_TO_CREATE), NULL, name));
    error_context_stack = context.previous;
    MemoryContextSwitchTo(caller);
    MemoryContextDelete(memory);
    return command;
}

/* The statement's options, with its server in place of `path`. */
static CsvRequest request_of(const ImportForeignSchemaStmt *statement)
{
    List *options = csv_option_set(statement->options, "path", NULL);

    if (csv_option_find(options, "server"))
        ereport(ERROR, errcode(ERRCODE_FDW_INVALID_OPTION_NAME),
                errmsg("invalid option \"server\""),
                errhint("IMPORT FOREIGN SCHEMA names its server after FROM SERVER."));
    return csv_request_make(csv_option_set(options, "server", statement->server_name));
}

/* No validator has run yet, so the privilege is checked here before anything is looked at. */
static List *import_schema(ImportForeignSchemaStmt *statement, Oid server)
{
    CsvRequest request = request_of(statement);
    const char *path = csv_option_find(statement->options, "path");
    HASHCTL names = {
        .keysize = NAMEDATALEN, .entrysize = NAMEDATALEN, .hcxt = CurrentMemoryContext};
    HTAB *taken =
        hash_create("csv_fdw table names", 64, &names, HASH_ELEM | HASH_STRINGS | HASH_CONTEXT);
    List *commands = NIL, *entries;
    ListCell *cell;

    if (!path && !request.base.directory)
        ereport(ERROR, errcode(ERRCODE_FDW_OPTION_NAME_NOT_FOUND),
                errmsg("option \"path\" is required, as server \"%s\" has no \"directory\"",
                       request.server));
    path = path ? path : "";
    csv_request_check_access(&request, path);
    entries = list_directory(&request, path);
    foreach (cell, entries) {
        const CsvEntry *entry = lfirst(cell);
        bool legible = pg_verifymbstr(entry->name, (int) strlen(entry->name), true);
        const char *name;

        if (csv_name_is_hidden(entry->name) ||
            !(entry->is_directory || csv_name_has_csv_suffix(entry->name)))
            continue;
        name = take_name(taken, legible ? entry->name : csv_printable(csv_span_of(entry->name)));
        if (IsImportableForeignTable(name, statement))
            commands =
                lappend(commands, infer_command(&request, csv_path_join(path, entry->name), name));
    }
    return commands;
}

void csv_import_register(FdwRoutine *routine)
{
    routine->ImportForeignSchema = import_schema;
}
