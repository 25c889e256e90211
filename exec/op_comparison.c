#include "postgres.h"

#include "utils/date.h"
#include "utils/timestamp.h"

#include "exec/operation.h"
#include "exec/order.h"
#include "parser/hash.h"

/* A comparison's variant has a bit for each order in which it holds. */
enum {
    LESS = 1,
    EQUAL = 2,
    GREATER = 4
};

CSV_INLINE bool holds(const CsvCall *call, int order, CsvCell *out)
{
    out->value.integer = call->variant >> (order + 1) & 1;
    return true;
}

CSV_OPERATION(compare_integers)
{
    return holds(call, csv_order_integers(a.value.integer, b.value.integer), out);
}

CSV_OPERATION(compare_floats)
{
    return holds(call, csv_order_floats(a.value.real, b.value.real), out);
}

CSV_OPERATION(compare_decimals)
{
    return holds(call, csv_order_decimals(a, b), out);
}

CSV_OPERATION(compare_texts)
{
    return holds(call, csv_order_texts(call->state, a, b), out);
}

CSV_OPERATION(equate_texts)
{
    Oid type = ((const CsvOrdering *) call->state)->type.oid;

    return holds(
        call, !csv_texts_equal(csv_significant_text(type, a), csv_significant_text(type, b)), out);
}

/* Infinite and very distant dates overflow, and are left to PostgreSQL. */
CSV_OPERATION(compare_date_to_timestamp)
{
    return !__builtin_mul_overflow(a.value.integer, USECS_PER_DAY, &a.value.integer) &&
           holds(call, csv_order_integers(a.value.integer, b.value.integer), out);
}

CSV_ROW_OPERATION(negate)
{
    out->value.integer = !a.value.integer;
    return true;
}

CsvRows csv_operation_not(CsvExpr *node, CsvRows rows, uint16 *declined)
{
    return csv_operation_apply(node, NULL, rows, declined, negate_row);
}

bool csv_types_compare_directly(const CsvType *a, const CsvType *b)
{
    if (a->kind != b->kind || a->kind == CSV_KIND_DATUM)
        return false;
    return a->oid == b->oid || a->kind == CSV_KIND_FLOAT ||
           (csv_type_is_integer(a->oid) && csv_type_is_integer(b->oid));
}

static int comparison_of(const char *name)
{
    static const char *const names[] = {"", "<", "=", "<=", ">", "<>", ">="};

    for (int i = 1; i < (int) lengthof(names); i++)
        if (strcmp(name, names[i]) == 0)
            return i;
    return 0;
}

static CsvOperation text_comparison(CsvExpr *node)
{
    CsvOrdering *ordering = node->state = palloc(sizeof *ordering);
    bool equality = node->variant == EQUAL || node->variant == (LESS | GREATER);

    *ordering = csv_ordering(node->args[0]->result.type, node->collation);
    return equality && csv_collation_is_bytewise(node->collation) ? equate_texts : compare_texts;
}

void csv_comparison_choose(CsvExpr *node, const char *name)
{
    static const CsvOperation by_kind[] = {compare_integers, compare_floats, compare_decimals};
    const CsvType *left, *right;

    if (node->arg_count != 2 || comparison_of(name) == 0)
        return;
    left = &node->args[0]->result.type;
    right = &node->args[1]->result.type;
    node->variant = comparison_of(name);
    if (left->kind == CSV_KIND_TEXT && !OidIsValid(node->collation))
        node->infallible = false;
    else if (csv_types_compare_directly(left, right))
        node->operation = left->kind == CSV_KIND_TEXT ? text_comparison(node) : by_kind[left->kind];
    else if (left->oid == DATEOID && right->oid == TIMESTAMPOID)
        node->operation = compare_date_to_timestamp;
    node->infallible |=
        node->operation || (csv_type_is_moment(left->oid) && csv_type_is_moment(right->oid));
}
