/* csv_rejects(regclass): every bad record of a table. */
#include "postgres.h"

#include "access/table.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "exec/cursor.h"
#include "fdw/callbacks.h"

typedef struct Report {
    ReturnSetInfo *result;
    const CsvSource *source;
} Report;

static void add_reject(void *context, const CsvProblem *problem, CsvSpan record)
{
    const Report *report = context;
    Datum values[] = {
        CStringGetTextDatum(csv_printable(csv_span_of(report->source->file->path))),
        Int64GetDatum((int64) problem->line),
        problem->column ? CStringGetTextDatum(problem->column) : (Datum) 0,
        CStringGetTextDatum(problem->reason),
        CStringGetTextDatum(csv_printable(record)),
    };
    bool nulls[] = {false, false, !problem->column, false, false};

    tuplestore_putvalues(report->result->setResult, report->result->setDesc, values, nulls);
}

static ReturnSetInfo *begin_result(FunctionCallInfo fcinfo)
{
    ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;
    MemoryContext caller;

    if (!result || !IsA(result, ReturnSetInfo) || !(result->allowedModes & SFRM_Materialize))
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("set-valued function called in context that cannot accept a set"));
    caller = MemoryContextSwitchTo(result->econtext->ecxt_per_query_memory);
    (void) get_call_result_type(fcinfo, NULL, &result->setDesc);
    result->setResult =
        tuplestore_begin_heap(result->allowedModes & SFRM_Materialize_Random, false, work_mem);
    result->returnMode = SFRM_Materialize;
    MemoryContextSwitchTo(caller);
    return result;
}

static CsvTable *open_whole_table(Oid relid)
{
    AclResult right = pg_class_aclcheck(relid, GetUserId(), ACL_SELECT);
    Relation relation;
    CsvTable *table;

    if (right != ACLCHECK_OK)
        aclcheck_error(right, OBJECT_FOREIGN_TABLE, get_rel_name(relid));
    relation = try_table_open(relid, AccessShareLock);
    if (!relation)
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
                errmsg("relation with OID %u does not exist", relid));
    if (relation->rd_rel->relkind != RELKIND_FOREIGN_TABLE ||
        !csv_routine_is_ours(GetFdwRoutineForRelation(relation, false)))
        ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
                errmsg("\"%s\" is not a csv_fdw foreign table", RelationGetRelationName(relation)));
    table = csv_table_open(relation);
    table_close(relation, NoLock);
    return table;
}

PG_FUNCTION_INFO_V1(csv_rejects);

Datum csv_rejects(PG_FUNCTION_ARGS)
{
    Report report = {begin_result(fcinfo)};
    MemoryContext memory =
        AllocSetContextCreate(CurrentMemoryContext, "csv_rejects", ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(memory);
    CsvTable *table = open_whole_table(PG_GETARG_OID(0));
    CsvCursor *cursor;

    table->options.on_error = CSV_ON_ERROR_IGNORE;
    table->options.reject_limit = 0;
    table->options.log_verbosity = CSV_LOG_SILENT;
    cursor = csv_cursor_create(table, 0, CSV_BATCH_ROWS);
    cursor->on_reject = add_reject;
    cursor->context = &report;
    report.source = cursor->feed.source;
    csv_cursor_list_files(cursor, memory);
    while (csv_cursor_next(cursor))
        continue;
    csv_cursor_close(cursor);
    MemoryContextSwitchTo(caller);
    MemoryContextDelete(memory);
    return (Datum) 0;
}
