#include "postgres.h"

#include "utils/fmgrprotos.h"
#include "utils/lsyscache.h"
#include "utils/pg_locale.h"
#include "utils/varlena.h"

#include "exec/order.h"
#include "table/compat.h"

CsvOrdering csv_ordering(CsvType type, Oid collation)
{
    return (CsvOrdering){type, collation,
                         type.kind == CSV_KIND_TEXT && OidIsValid(collation) &&
                             csv_collation_is_c(collation)};
}

bool csv_collation_is_bytewise(Oid collation)
{
    return OidIsValid(collation) && get_collation_isdeterministic(collation);
}

int csv_order_numerics(CsvCell a, CsvCell b)
{
    int64 left[CSV_NUMERIC_SIZE / 8], right[CSV_NUMERIC_SIZE / 8];

    return csv_order_integers(
        DatumGetInt32(DirectFunctionCall2(numeric_cmp, csv_cell_as_numeric(a, left),
                                          csv_cell_as_numeric(b, right))),
        0);
}

int csv_order_texts(const CsvOrdering *ordering, CsvCell a, CsvCell b)
{
    CsvSpan left = csv_significant_text(ordering->type.oid, a);
    CsvSpan right = csv_significant_text(ordering->type.oid, b);
    int order;

    if (!ordering->by_bytes)
        return csv_order_integers(varstr_cmp(left.data, (int) left.size, right.data,
                                             (int) right.size, ordering->collation),
                                  0);
    order = memcmp(left.data, right.data, Min(left.size, right.size));
    return order != 0 ? csv_order_integers(order, 0) : csv_order_integers(left.size, right.size);
}
