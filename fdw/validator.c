#include "postgres.h"

#include "access/reloptions.h"
#include "catalog/pg_attribute.h"
#include "catalog/pg_foreign_data_wrapper.h"
#include "catalog/pg_foreign_server.h"
#include "catalog/pg_foreign_table.h"
#include "fmgr.h"

#include "table/access.h"

static CsvScope scope_of(Oid catalog)
{
    switch (catalog) {
    case ForeignDataWrapperRelationId:
        return CSV_SCOPE_WRAPPER;
    case ForeignServerRelationId:
        return CSV_SCOPE_SERVER;
    case ForeignTableRelationId:
        return CSV_SCOPE_TABLE;
    case AttributeRelationId:
        return CSV_SCOPE_COLUMN;
    default:
        return CSV_SCOPE_USER_MAPPING;
    }
}

PG_FUNCTION_INFO_V1(csv_fdw_validator);

/* It sees one object's options, and must not need the file: a restore may run before it exists. */
Datum csv_fdw_validator(PG_FUNCTION_ARGS)
{
    CsvScope scope = scope_of(PG_GETARG_OID(1));
    CsvOptions options = csv_default_options;

    csv_options_apply(&options, untransformRelOptions(PG_GETARG_DATUM(0)), scope);
    csv_access_check(&options);
    csv_options_check(&options, false);
    if (scope == CSV_SCOPE_TABLE && !options.filename && !options.program)
        ereport(ERROR, errcode(ERRCODE_FDW_DYNAMIC_PARAMETER_VALUE_NEEDED),
                errmsg("either filename or program is required for csv_fdw foreign tables"));
    PG_RETURN_VOID();
}
