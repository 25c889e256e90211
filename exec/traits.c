#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "exec/traits.h"

static unsigned composite_traits(Oid type)
{
    TupleDesc descriptor = lookup_rowtype_tupdesc_copy(type, -1);
    unsigned traits = CSV_TRAIT_IMPURE | CSV_TRAIT_NESTED;

    for (int i = 0; i < descriptor->natts; i++)
        if (!TupleDescAttr(descriptor, i)->attisdropped)
            traits |= csv_type_traits(TupleDescAttr(descriptor, i)->atttypid);
    return traits;
}

static unsigned nested_traits(Oid type)
{
    char category;
    bool preferred;

    check_stack_depth();
    switch (get_typtype(type)) {
    case TYPTYPE_DOMAIN:
        return csv_type_traits(getBaseType(type)) |
               (DomainHasConstraints(type) ? CSV_TRAIT_IMPURE | CSV_TRAIT_RUNS_SQL : 0);
    case TYPTYPE_ENUM:
        return 0;
    case TYPTYPE_RANGE:
        return csv_type_traits(get_range_subtype(type)) | CSV_TRAIT_NESTED |
               (type < FirstNormalObjectId ? 0 : CSV_TRAIT_IMPURE);
    case TYPTYPE_MULTIRANGE:
        return csv_type_traits(get_multirange_range(type));
    case TYPTYPE_COMPOSITE:
        return composite_traits(type);
    default:
        if (OidIsValid(get_element_type(type)))
            return csv_type_traits(get_element_type(type)) | CSV_TRAIT_NESTED;
        get_type_category_preferred(type, &category, &preferred);
        return type < FirstGenbkiObjectId &&
                       (category == TYPCATEGORY_GEOMETRIC || category == TYPCATEGORY_NETWORK ||
                        category == TYPCATEGORY_BITSTRING)
                   ? 0
                   : CSV_TRAIT_IMPURE;
    }
}

/* The input functions named here take no locks and pin nothing, so they can fail anywhere. */
unsigned csv_type_traits(Oid type)
{
    switch (type) {
    case BOOLOID:
    case BPCHAROID:
    case BYTEAOID:
    case CHAROID:
    case FLOAT4OID:
    case FLOAT8OID:
    case INT2OID:
    case INT4OID:
    case INT8OID:
    case JSONBOID:
    case JSONOID:
    case MACADDROID:
    case NAMEOID:
    case NUMERICOID:
    case OIDOID:
    case TEXTOID:
    case UUIDOID:
    case VARCHAROID:
        return 0;
    case TIMEOID:
        return CSV_TRAIT_CLOCK;
    case DATEOID:
    case TIMESTAMPOID:
        return CSV_TRAIT_CLOCK | CSV_TRAIT_DATE_ORDER;
    case TIMETZOID:
    case TIMESTAMPTZOID:
        return CSV_TRAIT_CLOCK | CSV_TRAIT_DATE_ORDER | CSV_TRAIT_TIME_ZONE;
    case INTERVALOID:
        return CSV_TRAIT_DURATION;
    case MONEYOID:
        return CSV_TRAIT_CURRENCY;
    default:
        return nested_traits(type);
    }
}

unsigned csv_column_traits(const CsvColumn *column)
{
    if (column->absent)
        return 0;
    return csv_type_traits(column->type) |
           (column->default_value && !IsA(column->default_value, Const)
                ? CSV_TRAIT_IMPURE | CSV_TRAIT_RUNS_SQL
                : 0);
}

bool csv_type_has_empty_value(Oid type, int32 typmod)
{
    char category;
    bool preferred;

    if (type == BYTEAOID || type == CHAROID || type == XMLOID || type == VARBITOID ||
        (type == BITOID && typmod < 0) || type == TSVECTOROID || type == TSQUERYOID)
        return true;
    get_type_category_preferred(type, &category, &preferred);
    if (category == TYPCATEGORY_ENUM)
        return SearchSysCacheExists2(ENUMTYPOIDNAME, ObjectIdGetDatum(type), CStringGetDatum(""));
    /* An extension's type, such as hstore or ltree, is left to say so itself. */
    return category == TYPCATEGORY_STRING ||
           (category == TYPCATEGORY_USER && type >= FirstNormalObjectId);
}
