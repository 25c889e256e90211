#include "postgres.h"

#include "catalog/pg_foreign_server.h"
#include "commands/defrem.h"
#include "foreign/foreign.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "utils/acl.h"

#include "fdw/callbacks.h"
#include "fdw/request.h"
#include "table/access.h"
#include "table/compat.h"
#include "table/table.h"

const char *csv_option_find(List *options, const char *name)
{
    ListCell *cell;

    foreach (cell, options)
        if (strcmp(lfirst_node(DefElem, cell)->defname, name) == 0)
            return defGetString(lfirst(cell));
    return NULL;
}

List *csv_option_set(List *options, const char *name, const char *value)
{
    List *result = NIL;
    ListCell *cell;

    foreach (cell, options)
        if (strcmp(lfirst_node(DefElem, cell)->defname, name) != 0)
            result = lappend(result, lfirst(cell));
    if (value)
        result =
            lappend(result, makeDefElem(pstrdup(name), (Node *) makeString(pstrdup(value)), -1));
    return result;
}

static const char *take_option(List **options, const char *name)
{
    const char *value = csv_option_find(*options, name);

    *options = csv_option_set(*options, name, NULL);
    return value;
}

/* Whether the option is `other` rather than `usual`. */
static bool take_choice(List **options, const char *name, const char *usual, const char *other)
{
    const char *value = take_option(options, name);

    if (value && pg_strcasecmp(value, usual) != 0 && pg_strcasecmp(value, other) != 0)
        csv_option_refuse(name, value, psprintf("Valid values are: %s, %s.", usual, other));
    return value && pg_strcasecmp(value, other) == 0;
}

static int64 take_count(List **options, const char *name)
{
    const char *value = take_option(options, name);
    char *end;
    int64 count;

    if (!value)
        return 0;
    count = strtoll(value, &end, 10);
    if (*end || count < 1)
        csv_option_refuse(name, value,
                          "It must be a whole number above 0. Leave it out to read every row.");
    return count;
}

static void find_server(CsvRequest *request)
{
    ForeignServer *server =
        GetForeignServerByName(request->server, strcmp(request->server, CSV_DEFAULT_SERVER) == 0);

    if (!server) {
        request->inherited = GetForeignDataWrapperByName("csv_fdw", false)->options;
        request->base = csv_default_options;
        csv_options_apply(&request->base, request->inherited, CSV_SCOPE_WRAPPER);
        return;
    }
    if (!OidIsValid(GetForeignDataWrapper(server->fdwid)->fdwhandler) ||
        !csv_routine_is_ours(GetFdwRoutineByServerId(server->serverid)))
        ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
                errmsg("server \"%s\" is not a csv_fdw server", request->server),
                errhint("Name another with option \"server\"."));
    request->server_id = server->serverid;
    request->inherited =
        list_concat_copy(server->options, GetForeignDataWrapper(server->fdwid)->options);
    request->base = csv_server_options(server->serverid);
}

static void check_no_repeats(List *options)
{
    ListCell *cell;

    foreach (cell, options) {
        const char *name = lfirst_node(DefElem, cell)->defname;

        CHECK_FOR_INTERRUPTS();
        if (csv_option_find(list_copy_tail(options, foreach_current_index(cell) + 1), name))
            ereport(ERROR, errcode(ERRCODE_DUPLICATE_OBJECT),
                    errmsg("option \"%s\" provided more than once", name));
    }
}

CsvRequest csv_request_make(List *options)
{
    CsvRequest request = {.given = options};
    CsvOptions own = csv_default_options;
    const char *server = take_option(&request.given, "server");

    request.server = server ? server : CSV_DEFAULT_SERVER;
    request.text_only = take_choice(&request.given, "types", "infer", "text");
    request.exact_names = take_choice(&request.given, "names", "snake_case", "exact");
    request.sample_rows = take_count(&request.given, "sample_rows");
    csv_options_apply(&own, request.given, CSV_SCOPE_TABLE);
    check_no_repeats(options);
    if (own.filename || own.program)
        ereport(ERROR, errcode(ERRCODE_FDW_INVALID_OPTION_NAME),
                errmsg("option \"%s\" cannot be given for a table that is inferred",
                       own.filename ? "filename" : "program"),
                errhint("Inference reads the files at the path that it is given."));
    find_server(&request);
    return request;
}

void csv_request_check_access(const CsvRequest *request, const char *path)
{
    CsvOptions own = csv_default_options;
    AclResult right;

    csv_options_apply(&own, request->given, CSV_SCOPE_TABLE);
    own.filename = path;
    csv_access_check(&own);
    if (!csv_access_root(&request->base, path))
        return;
    right = csv_server_aclcheck(request->server_id, GetUserId(), ACL_USAGE);
    if (right != ACLCHECK_OK)
        aclcheck_error(right, OBJECT_FOREIGN_SERVER, request->server);
}
