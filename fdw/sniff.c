/* csv_sniff(filename, options) and csv_import(table_name, filename, options). */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/namespace.h"
#include "commands/defrem.h"
#include "executor/spi.h"
#include "funcapi.h"
#include "nodes/makefuncs.h"
#include "utils/builtins.h"
#include "utils/json.h"
#include "utils/jsonb.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/varlena.h"

#include "fdw/ddl.h"
#include "fdw/inference.h"

/* NULL for JSON's null, which leaves an option unset. */
static char *option_text(const char *name, const JsonbValue *value)
{
    switch (value->type) {
    case jbvNull:
        return NULL;
    case jbvString:
        return pnstrdup(value->val.string.val, value->val.string.len);
    case jbvBool:
        return pstrdup(value->val.boolean ? "true" : "false");
    case jbvNumeric:
        return DatumGetCString(
            DirectFunctionCall1(numeric_out, NumericGetDatum(value->val.numeric)));
    default:
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("option \"%s\" must be a string, a number or a boolean", name));
    }
}

static CsvRequest request_of(Jsonb *json)
{
    JsonbIterator *iterator = JsonbIteratorInit(&json->root);
    List *options = NIL;
    JsonbValue value;

    if (!JB_ROOT_IS_OBJECT(json))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("options must be a JSON object"),
                errhint("For example: '{\"delimiter\": \";\"}'."));
    (void) JsonbIteratorNext(&iterator, &value, true);
    while (JsonbIteratorNext(&iterator, &value, true) == WJB_KEY) {
        char *name = pnstrdup(value.val.string.val, value.val.string.len);
        char *text;

        (void) JsonbIteratorNext(&iterator, &value, true);
        text = option_text(name, &value);
        if (text)
            options = lappend(options, makeDefElem(name, (Node *) makeString(text), -1));
    }
    return csv_request_make(options);
}

static void append_member(StringInfo out, const char *name, const char *value)
{
    if (out->data[out->len - 1] != '{')
        appendStringInfoChar(out, ',');
    escape_json(out, name);
    appendStringInfoChar(out, ':');
    if (value)
        escape_json(out, value);
    else
        appendStringInfoString(out, "null");
}

static void append_options(StringInfo out, List *options)
{
    ListCell *cell;

    appendStringInfoChar(out, '{');
    foreach (cell, options)
        append_member(out, lfirst_node(DefElem, cell)->defname, defGetString(lfirst(cell)));
    appendStringInfoChar(out, '}');
}

static Datum options_json(const CsvDraft *draft)
{
    StringInfo out = makeStringInfo();

    append_options(out, draft->options);
    return DirectFunctionCall1(jsonb_in, CStringGetDatum(out->data));
}

static Datum columns_json(const CsvDraft *draft)
{
    StringInfo out = makeStringInfo();
    ListCell *cell;

    foreach (cell, draft->columns) {
        const CsvDraftColumn *column = lfirst(cell);

        appendStringInfoString(out, foreach_current_index(cell) == 0 ? "[{" : ",{");
        append_member(out, "name", column->name);
        append_member(out, "type", format_type_be(column->type));
        append_member(out, "field", column->is_partition ? NULL : column->field);
        appendStringInfoString(out, ",\"options\":");
        append_options(out, column->options);
        appendStringInfoChar(out, '}');
    }
    appendStringInfoChar(out, ']');
    return DirectFunctionCall1(jsonb_in, CStringGetDatum(out->data));
}

static char *script_of(const CsvDraft *draft)
{
    char *create = csv_ddl_create_table(draft, NULL, csv_ddl_table_name(draft->filename));

    return OidIsValid(draft->request->server_id)
               ? create
               : psprintf("%s\n%s", CSV_CREATE_DEFAULT_SERVER, create);
}

static HeapTuple sniff(FunctionCallInfo fcinfo, TupleDesc descriptor)
{
    MemoryContext memory =
        AllocSetContextCreate(CurrentMemoryContext, "csv_sniff", ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(memory);
    CsvRequest request = request_of(PG_GETARG_JSONB_P(1));
    const CsvDraft *draft =
        csv_infer(&request, text_to_cstring(PG_GETARG_TEXT_PP(0)), CSV_TO_DESCRIBE);
    Datum values[] = {
        options_json(draft), columns_json(draft), Int64GetDatum((int64) draft->row_count),
        Int64GetDatum((int64) draft->bad_rows), CStringGetTextDatum(script_of(draft))};
    bool nulls[lengthof(values)] = {false};
    HeapTuple tuple;

    MemoryContextSwitchTo(caller);
    tuple = heap_form_tuple(descriptor, values, nulls);
    MemoryContextDelete(memory);
    return tuple;
}

PG_FUNCTION_INFO_V1(csv_sniff);

Datum csv_sniff(PG_FUNCTION_ARGS)
{
    FuncCallContext *call = SRF_IS_FIRSTCALL() ? SRF_FIRSTCALL_INIT() : SRF_PERCALL_SETUP();
    TupleDesc descriptor;
    Datum row;

    if (call->call_cntr > 0)
        SRF_RETURN_DONE(call);
    (void) get_call_result_type(fcinfo, NULL, &descriptor);
    row = HeapTupleGetDatum(sniff(fcinfo, BlessTupleDesc(descriptor)));
    SRF_RETURN_NEXT(call, row);
}

static void execute(const char *sql)
{
    if (SPI_connect() != SPI_OK_CONNECT || SPI_execute(sql, false, 0) != SPI_OK_UTILITY)
        elog(ERROR, "could not run: %s", sql);
    SPI_finish();
}

/* Reading every row may take long, so what would fail the creation is found out first. */
static Oid creation_schema(RangeVar *name)
{
    Oid existing;
    Oid schema = RangeVarGetAndCheckCreationNamespace(name, NoLock, &existing);

    if (OidIsValid(existing))
        ereport(ERROR, errcode(ERRCODE_DUPLICATE_TABLE),
                errmsg("relation \"%s\" already exists", name->relname));
    return schema;
}

PG_FUNCTION_INFO_V1(csv_import);

Datum csv_import(PG_FUNCTION_ARGS)
{
    MemoryContext memory =
        AllocSetContextCreate(CurrentMemoryContext, "csv_import", ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(memory);
    RangeVar *name = makeRangeVarFromNameList(textToQualifiedNameList(PG_GETARG_TEXT_PP(0)));
    const char *filename = text_to_cstring(PG_GETARG_TEXT_PP(1));
    CsvRequest request = request_of(PG_GETARG_JSONB_P(2));
    const CsvDraft *draft;
    Oid schema, relid;

    csv_request_check_access(&request, filename);
    schema = creation_schema(name);
    draft = csv_infer(&request, filename, CSV_TO_CREATE);
    if (!OidIsValid(request.server_id))
        execute(CSV_CREATE_DEFAULT_SERVER);
    execute(csv_ddl_create_table(draft, get_namespace_name(schema), name->relname));
    relid = get_relname_relid(name->relname, schema);
    MemoryContextSwitchTo(caller);
    MemoryContextDelete(memory);
    PG_RETURN_OID(relid);
}
