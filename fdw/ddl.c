#include "postgres.h"

#include "commands/defrem.h"
#include "lib/stringinfo.h"
#include "utils/builtins.h"

#include "fdw/ddl.h"

/* A terminal would act on these: psql takes a tab as a request to complete a word. */
static bool is_control(char byte)
{
    return (unsigned char) byte < ' ' || byte == 0x7F;
}

static bool has_control(const char *text)
{
    while (*text && !is_control(*text))
        text++;
    return *text;
}

static void append_literal(StringInfo out, const char *text)
{
    appendStringInfoString(out, has_control(text) || strchr(text, '\\') ? "E'" : "'");
    for (; *text; text++) {
        if (*text == '\t' || *text == '\n')
            appendStringInfoString(out, *text == '\t' ? "\\t" : "\\n");
        else if (is_control(*text))
            appendStringInfo(out, "\\x%02X", *text);
        else if (*text == '\'' || *text == '\\')
            appendStringInfo(out, "%c%c", *text, *text);
        else
            appendStringInfoChar(out, *text);
    }
    appendStringInfoChar(out, '\'');
}

static void append_name(StringInfo out, const char *name)
{
    if (!has_control(name)) {
        appendStringInfoString(out, quote_identifier(name));
        return;
    }
    appendStringInfoString(out, "U&\"");
    for (; *name; name++) {
        if (is_control(*name))
            appendStringInfo(out, "\\%04X", *name);
        else if (*name == '"' || *name == '\\')
            appendStringInfo(out, "%c%c", *name, *name);
        else
            appendStringInfoChar(out, *name);
    }
    appendStringInfoChar(out, '"');
}

/* An option's name is one of ours, and may be any keyword. */
static void append_options(StringInfo out, List *options, const char *indent)
{
    ListCell *cell;

    if (options == NIL)
        return;
    appendStringInfoString(out, " OPTIONS (");
    foreach (cell, options) {
        bool first = foreach_current_index(cell) == 0;

        appendStringInfo(out, "%s%s%s ",
                         first     ? ""
                         : *indent ? ","
                                   : ", ",
                         indent, lfirst_node(DefElem, cell)->defname);
        append_literal(out, defGetString(lfirst(cell)));
    }
    appendStringInfoString(out, *indent ? "\n)" : ")");
}

char *csv_ddl_create_table(const CsvDraft *draft, const char *schema, const char *name)
{
    StringInfoData out;
    ListCell *cell;

    initStringInfo(&out);
    appendStringInfoString(&out, "CREATE FOREIGN TABLE ");
    if (schema) {
        append_name(&out, schema);
        appendStringInfoChar(&out, '.');
    }
    append_name(&out, name);
    foreach (cell, draft->columns) {
        const CsvDraftColumn *column = lfirst(cell);

        appendStringInfoString(&out, foreach_current_index(cell) == 0 ? " (\n    " : ",\n    ");
        append_name(&out, column->name);
        appendStringInfo(&out, " %s", format_type_be(column->type));
        append_options(&out, column->options, "");
    }
    appendStringInfoString(&out, "\n) SERVER ");
    append_name(&out, draft->request->server);
    append_options(&out, draft->options, "\n    ");
    appendStringInfoChar(&out, ';');
    return out.data;
}

/* Cuts off one of the suffixes, if the name has it. */
static bool cut_suffix(char *name, const char *const *suffixes)
{
    char *dot = strrchr(name, '.');

    for (; dot && *suffixes; suffixes++) {
        if (pg_strcasecmp(dot + 1, *suffixes) == 0) {
            *dot = '\0';
            return true;
        }
    }
    return false;
}

static bool cut_csv_suffix(char *name)
{
    (void) cut_suffix(name, (const char *const[]){"gz", "zst", "bz2", NULL});
    return cut_suffix(name, (const char *const[]){"csv", "tsv", "psv", "tab", NULL});
}

bool csv_name_has_csv_suffix(const char *name)
{
    return cut_csv_suffix(pstrdup(name));
}

/* It comes from the last part of the path that has a word in it, which a wildcard has not. */
char *csv_ddl_table_name(const char *path)
{
    char *rest = pstrdup(path);

    for (;;) {
        char *slash = strrchr(rest, '/');
        char *part = slash ? slash + 1 : rest;
        char *name;

        if (!cut_csv_suffix(part))
            (void) cut_suffix(part, (const char *const[]){"txt", "dat", NULL});
        name = csv_snake_name(part);
        if (*name || !slash)
            return *name ? name : pstrdup("data");
        *slash = '\0';
    }
}
