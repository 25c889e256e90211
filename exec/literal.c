#include "postgres.h"

#include "miscadmin.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "exec/literal.h"

/* How a kind of literal is written. Dropping brackets flattens dimensions and multiranges. */
typedef struct Syntax {
    const char *start; /* what comes before this is spaces, or an array's bounds */
    const char *item_ends;
    const char *dropped;
    bool has_null_words; /* besides an item of no bytes */
} Syntax;

static const Syntax array_syntax = {"{", ",", "{}", true};
static const Syntax range_syntax = {"", ",", "{}[]()", true};
static const Syntax row_syntax = {"(", ",)", "", false};

/* Copies an item without its quotes and escapes, and returns where it ends. */
static const char *take_item(const Syntax *syntax, const char *at, char *out, bool *has_quotes)
{
    bool quoted = false;

    for (*has_quotes = false; *at && (quoted || !strchr(syntax->item_ends, *at)); at++) {
        CHECK_FOR_INTERRUPTS();
        if ((*at == '\\' && at[1]) || (quoted && *at == '"' && at[1] == '"'))
            *out++ = *++at;
        else if (*at == '"')
            *has_quotes |= quoted = !quoted;
        else if (quoted || !strchr(syntax->dropped, *at))
            *out++ = *at;
    }
    *out = '\0';
    return at;
}

static bool is_word(const char *item, const char *word)
{
    const char *spaces = " \t\r\n";

    item += strspn(item, spaces);
    if (pg_strncasecmp(item, word, strlen(word)) != 0)
        return false;
    item += strlen(word);
    return item[strspn(item, spaces)] == '\0';
}

static bool is_null(const Syntax *syntax, const char *item)
{
    return syntax->has_null_words
               ? is_word(item, "") || is_word(item, "null") || is_word(item, "empty")
               : *item == '\0';
}

static Oid element_type(Oid type)
{
    if (type_is_multirange(type))
        type = get_multirange_range(type);
    return type_is_range(type) ? get_range_subtype(type) : get_element_type(type);
}

static Oid next_field_type(TupleDesc row, int *field)
{
    while (*field < row->natts && TupleDescAttr(row, *field)->attisdropped)
        (*field)++;
    return *field < row->natts ? TupleDescAttr(row, (*field)++)->atttypid : InvalidOid;
}

void csv_literal_visit(Oid type, char *text, CsvLiteralVisitor visit, void *context)
{
    Oid base = getBaseType(type), element = element_type(base);
    TupleDesc row = type_is_rowtype(base) ? lookup_rowtype_tupdesc_copy(base, -1) : NULL;
    const Syntax *syntax = row ? &row_syntax : type_is_array(base) ? &array_syntax : &range_syntax;
    const char *at;
    char *item;
    int field = 0;

    check_stack_depth();
    if (!row && !OidIsValid(element)) {
        visit(context, base, text);
        return;
    }
    at = strstr(text, syntax->start);
    at = at ? at + strlen(syntax->start) : text;
    item = palloc(strlen(at) + 1);
    do {
        bool has_quotes;

        at = take_item(syntax, at, item, &has_quotes);
        element = row ? next_field_type(row, &field) : element;
        if (OidIsValid(element) && (has_quotes || !is_null(syntax, item)))
            csv_literal_visit(element, item, visit, context);
    } while (*at++ == ',');
    pfree(item);
    if (row)
        FreeTupleDesc(row);
}
