#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_proc.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/acl.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "exec/accumulator.h"
#include "table/compat.h"

static FormData_pg_aggregate read_catalog(Oid aggregate)
{
    HeapTuple tuple = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(aggregate));
    FormData_pg_aggregate form;

    if (!HeapTupleIsValid(tuple))
        elog(ERROR, "cache lookup failed for aggregate %u", aggregate);
    memcpy(&form, GETSTRUCT(tuple), offsetof(FormData_pg_aggregate, aggsortop));
    ReleaseSysCache(tuple);
    return form;
}

static CsvType argument_type(const Aggref *aggregate)
{
    return csv_type_of(aggregate->args ? exprType((Node *) csv_aggregated(aggregate, 0)) : INT8OID);
}

/* `names` has a space on both sides of each. */
static bool is_among(const char *name, const char *names)
{
    return strstr(names, psprintf(" %s ", name));
}

static const CsvStateKind *kind_for_floats(const char *name, Oid transition)
{
    if (transition == F_FLOAT8_REGR_ACCUM)
        return &csv_state_regression;
    if (transition == F_FLOAT8_ACCUM || transition == F_FLOAT4_ACCUM)
        return &csv_state_moments;
    return strcmp(name, "sum") == 0 ? &csv_state_float_sum : NULL;
}

const CsvStateKind *csv_state_kind_of(const Aggref *aggregate)
{
    const char *name = get_func_name(aggregate->aggfnoid);
    CsvType type = argument_type(aggregate);
    bool distinct = aggregate->aggdistinct != NIL;

    if (aggregate->aggfnoid >= FirstGenbkiObjectId)
        return NULL;
    if (is_among(name, " percentile_cont percentile_disc "))
        return csv_percentile_is_supported(aggregate) ? &csv_state_values : NULL;
    if (aggregate->aggkind != AGGKIND_NORMAL || aggregate->aggorder != NIL)
        return NULL;
    if (strcmp(name, "count") == 0)
        return &csv_state_count;
    if (is_among(name, " min bool_and every max bool_or ")) {
        if (type.kind == CSV_KIND_DATUM || distinct ||
            (type.kind == CSV_KIND_TEXT && !OidIsValid(aggregate->inputcollid)))
            return NULL;
        return is_among(name, " max bool_or ") ? &csv_state_greatest : &csv_state_least;
    }

    /* PostgreSQL adds distinct floats in sorted order, which rounds in its own way. */
    if (type.kind == CSV_KIND_FLOAT)
        return distinct ? NULL
                        : kind_for_floats(name, read_catalog(aggregate->aggfnoid).aggtransfn);
    if (!csv_type_is_number(type.oid))
        return NULL;
    if (is_among(name, " variance var_samp var_pop stddev stddev_samp stddev_pop "))
        return &csv_state_exact_squares;
    return is_among(name, " sum avg ") ? &csv_state_exact_sum : NULL;
}

int32 csv_aggregate_fixed_scale(const Aggref *aggregate)
{
    CsvPrecision limit = csv_precision_of(exprTypmod((Node *) csv_aggregated(aggregate, 0)));

    return limit.digits > 0 && Max(limit.digits, limit.scale) <= CSV_DECIMAL_DIGITS ? limit.scale
                                                                                    : -1;
}

/* A sum has the largest scale among its values, which may be that of one that is taken out. */
bool csv_aggregate_can_remove(const Aggref *aggregate)
{
    const CsvStateKind *kind = csv_state_kind_of(aggregate);

    return kind->remove &&
           (kind == &csv_state_count || argument_type(aggregate).kind == CSV_KIND_INTEGER ||
            csv_aggregate_fixed_scale(aggregate) >= 0);
}

bool csv_aggregate_has_inverse(const Aggref *aggregate)
{
    return OidIsValid(read_catalog(aggregate->aggfnoid).aggminvtransfn);
}

CsvAccumulator csv_accumulator(const Aggref *aggregate)
{
    const CsvStateKind *kind = csv_state_kind_of(aggregate);
    CsvType type = argument_type(aggregate);

    return (CsvAccumulator){kind, csv_ordering(type, aggregate->inputcollid),
                            OidIsValid(kind->pointed_at) ? csv_type_of(kind->pointed_at) : type};
}

CsvFinisher csv_finisher(const Aggref *aggregate, const CsvAccumulator *accumulator)
{
    const char *name = get_func_name(aggregate->aggfnoid);
    CsvFinisher finisher = {accumulator,
                            aggregate,
                            .averages = strcmp(name, "avg") == 0,
                            .of_population = strstr(name, "_pop"),
                            .takes_root = strstr(name, "stddev"),
                            .interpolates = strcmp(name, "percentile_cont") == 0};
    Oid final_function = read_catalog(aggregate->aggfnoid).aggfinalfn;

    if (OidIsValid(final_function))
        fmgr_info(final_function, &finisher.final_function);
    return finisher;
}

void csv_check_may_run(const Aggref *aggregate, ObjectType called)
{
    AclResult result = csv_function_aclcheck(aggregate->aggfnoid, GetUserId(), ACL_EXECUTE);

    if (result != ACLCHECK_OK)
        aclcheck_error(result, called, get_func_name(aggregate->aggfnoid));
}
