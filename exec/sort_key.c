#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "exec/sort_key.h"

static Oid less_than(Node *key)
{
    return lookup_type_cache(exprType(key), TYPECACHE_LT_OPR)->lt_opr;
}

bool csv_sort_key_ascends(Node *key, const SortGroupClause *clause)
{
    return clause->sortop == less_than(key);
}

bool csv_sort_key_descends(Node *key, const SortGroupClause *clause)
{
    return clause->sortop == lookup_type_cache(exprType(key), TYPECACHE_GT_OPR)->gt_opr;
}

bool csv_sort_key_is_supported(Node *key, const SortGroupClause *clause)
{
    Oid type = exprType(key);

    return OidIsValid(clause->sortop) && get_typtype(type) != TYPTYPE_PSEUDO &&
           (!type_is_collatable(type) || OidIsValid(exprCollation(key))) &&
           (csv_sort_key_descends(key, clause) || csv_sort_key_ascends(key, clause));
}

static SortSupport prepare_support(Node *key, bool abbreviate)
{
    SortSupport support = palloc0(sizeof *support);

    support->ssup_cxt = CurrentMemoryContext;
    support->ssup_collation = exprCollation(key);
    support->abbreviate = abbreviate;
    PrepareSortSupportFromOrderingOp(less_than(key), support);
    return support;
}

CsvSortKey csv_sort_key(Node *key, const SortGroupClause *clause, int column)
{
    CsvType type = csv_type_of(exprType(key));
    CsvSortKey made = {csv_ordering(type, exprCollation(key)),
                       csv_sort_key_descends(key, clause) ? -1 : 1, clause->nulls_first ? -1 : 1,
                       column};

    made.only_copies_tie = type.kind == CSV_KIND_TEXT && type.oid != BPCHAROID &&
                           csv_collation_is_bytewise(exprCollation(key));
    if (type.kind > CSV_KIND_FLOAT) {
        made.exact = prepare_support(key, false);
        made.abbreviated = prepare_support(key, true);
    }
    return made;
}
