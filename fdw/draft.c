#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/heap.h"
#include "catalog/pg_type.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"

#include "fdw/draft.h"
#include "infer/snake.h"
#include "table/encoding.h"

CsvDraft *csv_draft_create(const CsvRequest *request, const char *filename, MemoryContext statement)
{
    CsvDraft *draft = palloc(sizeof *draft);

    *draft = (CsvDraft){request, filename, statement,
                        list_concat(csv_option_set(NIL, "filename", filename), request->given)};
    return draft;
}

bool csv_draft_is_given(const CsvDraft *draft, const char *name)
{
    return csv_option_find(draft->request->given, name) ||
           csv_option_find(draft->request->inherited, name);
}

void csv_draft_set(CsvDraft *draft, const char *name, const char *value)
{
    if (!csv_option_find(draft->request->given, name))
        draft->options = csv_option_set(draft->options, name, value);
}

CsvOptions csv_draft_options(const CsvDraft *draft)
{
    CsvOptions options = draft->request->base;

    csv_options_apply(&options, draft->options, CSV_SCOPE_TABLE);
    return options;
}

CsvDraftColumn *csv_draft_add_column(CsvDraft *draft, const char *field)
{
    CsvDraftColumn *column = palloc(sizeof *column);

    if (list_length(draft->columns) == MaxHeapAttributeNumber)
        ereport(ERROR, errcode(ERRCODE_TOO_MANY_COLUMNS),
                errmsg("\"%s\" has more than the %d columns that a table can have", draft->filename,
                       MaxHeapAttributeNumber),
                errhint("Declare a table of the columns that you need: they are matched to the "
                        "header by name."));
    *column = (CsvDraftColumn){.field = field, .type = TEXTOID};
    draft->columns = lappend(draft->columns, column);
    return column;
}

static char *clip(const char *text, int room)
{
    return pnstrdup(text, pg_mbcliplen(text, (int) strlen(text), room));
}

char *csv_snake_name(const char *text)
{
    char snake[MAX_MULTIBYTE_CHAR_LEN * NAMEDATALEN];
    char converted[MAX_CONVERSION_GROWTH * sizeof snake + 1];
    uint32 size = csv_snake_case(csv_span_of(csv_to_utf8(text)), snake, sizeof snake);
    char *name;

    /* A few encodings have a capital but lack its small letter. */
    if (csv_from_utf8((CsvSpan){snake, size}, converted) < size)
        return clip(text, NAMEDATALEN - 1);
    name = clip(converted, NAMEDATALEN - 1);
    if (*name && name[strlen(name) - 1] == '_')
        name[strlen(name) - 1] = '\0';
    return name;
}

char *csv_numbered_name(const char *name, int number)
{
    const char *suffix = psprintf("_%d", number);

    return psprintf("%s%s", clip(name, NAMEDATALEN - 1 - (int) strlen(suffix)), suffix);
}

static char *wanted_name(const CsvDraft *draft, int place)
{
    const char *field = ((CsvDraftColumn *) list_nth(draft->columns, place))->field;
    char *name = !field                        ? ""
                 : draft->request->exact_names ? clip(field, NAMEDATALEN - 1)
                                               : csv_snake_name(field);

    return name[strspn(name, " ")] ? name : NULL;
}

static bool is_free(const CsvDraft *draft, const char *name)
{
    ListCell *cell;

    CHECK_FOR_INTERRUPTS();
    foreach (cell, draft->columns) {
        const CsvDraftColumn *column = lfirst(cell);

        if (column->name && strcmp(column->name, name) == 0)
            return false;
    }
    return !SystemAttributeByName(name);
}

/* The file's own names go first, so that one that is made up never displaces them. */
static void choose_names(const CsvDraft *draft)
{
    int count = list_length(draft->columns);
    const char **wanted = palloc(count * sizeof *wanted);
    int *numbers = palloc0(count * sizeof *numbers);

    for (int i = 0; i < count; i++) {
        wanted[i] = wanted_name(draft, i);
        if (wanted[i] && is_free(draft, wanted[i]))
            ((CsvDraftColumn *) list_nth(draft->columns, i))->name = wanted[i];
    }
    for (int i = 0; i < count; i++) {
        CsvDraftColumn *column = list_nth(draft->columns, i);
        const char *name = wanted[i] = wanted[i] ? wanted[i] : psprintf("column%d", i + 1);

        if (column->name)
            continue;
        numbers[i] = 1;
        for (int j = 0; j < i; j++)
            if (numbers[j] > numbers[i] && strcmp(wanted[j], wanted[i]) == 0)
                numbers[i] = numbers[j];
        while (!is_free(draft, name))
            name = csv_numbered_name(wanted[i], ++numbers[i]);
        column->name = name;
    }
}

void csv_draft_name_columns(CsvDraft *draft)
{
    ListCell *cell;

    choose_names(draft);
    foreach (cell, draft->columns) {
        CsvDraftColumn *column = lfirst(cell);

        if (column->is_partition)
            column->options = csv_option_set(column->options, "source", "partition");
        if (column->field && (draft->by_name || column->is_partition) &&
            strcmp(column->field, column->name) != 0)
            column->options = csv_option_set(column->options, "field", column->field);
    }
}

void csv_draft_notice(CsvDraft *draft, const char *message, const char *hint)
{
    CsvNotice *notice = palloc(sizeof *notice);

    *notice = (CsvNotice){message, hint};
    draft->notices = lappend(draft->notices, notice);
}

CsvTable *csv_draft_table(const CsvDraft *draft)
{
    CsvTable *table = palloc0(sizeof *table);

    table->name = draft->filename;
    table->options = csv_draft_options(draft);
    table->column_count = list_length(draft->columns);
    table->columns = palloc(table->column_count * sizeof *table->columns);
    for (int i = 0; i < table->column_count; i++) {
        const CsvDraftColumn *column = list_nth(draft->columns, i);
        CsvOptions *options = &table->options;

        if (column->options != NIL) {
            options = memcpy(palloc(sizeof *options), options, sizeof *options);
            csv_options_apply(options, column->options, CSV_SCOPE_COLUMN);
        }
        table->columns[i] =
            (CsvColumn){column->name, .type = column->type, .typmod = -1, .options = options};
    }
    csv_table_finish(table);
    return table;
}
