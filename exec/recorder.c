#include "postgres.h"

#include "lib/stringinfo.h"
#include "utils/lsyscache.h"

#include "exec/column.h"
#include "exec/output.h"
#include "exec/recorder.h"
#include "exec/structure.h"
#include "exec/traits.h"
#include "io/partition.h"
#include "parser/formula.h"

typedef struct Field {
    const CsvColumn *column; /* NULL for a field of the file that the table lacks */
    int index;               /* of the column */
    bool plain;              /* what its direct format writes can stand as it is */
    bool guards_formulas;
    CsvSpan null_marker;
    CsvSpan default_marker;
    CsvSpan null; /* as it is written; its data is NULL if it cannot be */
    CsvOutput output;

    /* For a column that takes no field: */
    bool makes_directory;
    CsvSpan fixed; /* the only value that would read back; its data is NULL for NULL */
} Field;

struct CsvRecorder {
    const CsvTarget *target;
    Field *fields;
    int count;
    List *others;
    StringInfoData record;
    StringInfoData partition;
};

static __attribute__((noreturn)) void refuse(const CsvRecorder *recorder, const Field *field,
                                             const char *reason, const char *hint)
{
    const char *table = recorder->target->table->name;

    ereport(ERROR, errcode(ERRCODE_DATA_EXCEPTION),
            field ? errmsg("cannot write column \"%s\" of foreign table \"%s\": %s",
                           field->column->name, table, reason)
                  : errmsg("cannot write a row of foreign table \"%s\": %s", table, reason),
            hint ? errhint("%s", hint) : 0);
}

static CsvSpan spell_null(const CsvQuoter *quoter, const Field *field)
{
    const CsvOptions *options = field->column->options;
    char *out = palloc(csv_quoter_room(field->null_marker.size)), *end = NULL;

    if (!options->force_not_null)
        end = csv_quoter_write_marker(quoter, field->null_marker, out);
    else if (options->force_null && quoter->dialect.quote != CSV_NO_BYTE)
        end = csv_quoter_write(quoter, field->null_marker, true, out);
    return end ? (CsvSpan){out, (uint32) (end - out)} : (CsvSpan){NULL, 0};
}

static bool could_spell(const char *alphabet, CsvSpan marker)
{
    return marker.size > 0 && strspn(marker.data, alphabet) == marker.size;
}

static void init_field(Field *field, const CsvTarget *target, int index)
{
    const CsvColumn *column = &target->table->columns[index];
    const CsvOptions *options = column->options;
    const char *alphabet;

    *field = (Field){column, index, .null_marker = csv_span_of(options->null ? options->null : "")};
    if (options->default_marker)
        field->default_marker = csv_span_of(options->default_marker);
    field->null = spell_null(&target->quoter, field);
    csv_output_init(&field->output, target->table, column);
    field->guards_formulas = csv_column_guards_formulas(column, field->output.input.type);
    alphabet = field->output.alphabet;
    field->plain = alphabet && csv_quoter_passes(&target->quoter, alphabet) &&
                   !could_spell(alphabet, field->null_marker) &&
                   !could_spell(alphabet, field->default_marker);
}

/* Both columns would read the innermost of their directories. */
static void check_distinct(const CsvRecorder *recorder, const Field *field)
{
    ListCell *cell;

    foreach (cell, recorder->others) {
        const Field *other = lfirst(cell);

        if (other->makes_directory && csv_span_equal(other->column->label, field->column->label))
            refuse(recorder, field, "another column names the same partition", NULL);
    }
}

/* A partition that the table's own name settles gets no further directory. */
static Field *make_other(const CsvRecorder *recorder, int index)
{
    const CsvTarget *target = recorder->target;
    const char *name = target->is_directory ? target->path : target->table->options.filename;
    Field *field = palloc(sizeof *field);

    init_field(field, target, index);
    if (field->column->options->source == CSV_FROM_PARTITION &&
        !csv_partition_find(name, field->column->label, palloc(strlen(name)), &field->fixed))
        field->makes_directory = target->is_directory;
    if (field->makes_directory)
        check_distinct(recorder, field);
    return field;
}

CsvRecorder *csv_recorder_create(const CsvTarget *target)
{
    const CsvTable *table = target->table;
    const CsvShape *shape = &target->shape;
    CsvRecorder *recorder = palloc0(sizeof *recorder);

    recorder->target = target;
    recorder->count = (int) shape->width + shape->surplus;
    recorder->fields = palloc0(recorder->count * sizeof(Field));
    for (int i = 0; i < table->column_count; i++) {
        const CsvColumn *column = &table->columns[i];

        if (column->slot != CSV_NO_SLOT && shape->fields[column->slot] != CSV_NO_FIELD)
            init_field(&recorder->fields[shape->fields[column->slot]], target, i);
        else if (!column->absent && !column->generated)
            recorder->others = lappend(recorder->others, make_other(recorder, i));
    }
    initStringInfo(&recorder->record);
    initStringInfo(&recorder->partition);
    return recorder;
}

static void check_fixed(const CsvRecorder *recorder, const Field *field, CsvSpan text)
{
    if (text.data ? field->fixed.data && csv_span_equal(text, field->fixed) : !field->fixed.data)
        return;
    if (field->column->options->source == CSV_FROM_PARTITION)
        refuse(recorder, field, "the value is not the one that the table's filename gives it",
               NULL);
    refuse(recorder, field,
           field->column->slot == CSV_NO_SLOT ? "its value comes from where the row is stored"
                                              : "the file has no field for it",
           "Leave the column out, or give it NULL.");
}

static void add_directory(CsvRecorder *recorder, const Field *field, CsvSpan text)
{
    const CsvPartition partition = {field->column->label, text};
    StringInfo path = &recorder->partition;
    int size = NAME_MAX + 1;

    if (text.size <= NAME_MAX) {
        enlargeStringInfo(path, (int) CSV_PARTITION_ROOM(partition));
        size = (int) (csv_partition_write(partition, path->data + path->len) -
                      (path->data + path->len));
    }
    if (size > NAME_MAX)
        refuse(recorder, field, "the value is too long for the name of a directory", NULL);
    path->len += size;
    appendStringInfoChar(path, '/');
}

const char *csv_recorder_partition(CsvRecorder *recorder, const Datum *values, const bool *nulls)
{
    ListCell *cell;

    if (recorder->others == NIL)
        return "";
    resetStringInfo(&recorder->partition);
    foreach (cell, recorder->others) {
        Field *field = lfirst(cell);
        char buffer[CSV_OUTPUT_ROOM];
        CsvSpan text = {NULL, 0};

        if (!nulls[field->index])
            text = csv_output_text(&field->output, values[field->index], buffer);
        if (field->makes_directory)
            add_directory(recorder, field, text);
        else
            check_fixed(recorder, field, text);
    }
    return recorder->partition.data;
}

/* Returns where to write `size` bytes, with room for a delimiter or a line end after them. */
CSV_INLINE char *reserve(StringInfo record, size_t size)
{
    size += CSV_MAX_MARKER + 1;
    if (CSV_UNLIKELY(record->len + size >= (size_t) record->maxlen))
        enlargeStringInfo(record, (int) Min(size, PG_INT32_MAX));
    return record->data + record->len;
}

static CsvSpan guard_formula(CsvSpan text)
{
    char *guarded = palloc(text.size + 1);

    guarded[0] = CSV_FORMULA_GUARD;
    memcpy(guarded + 1, text.data, text.size);
    return (CsvSpan){guarded, text.size + 1};
}

static void check_size(const CsvRecorder *recorder, int64 size)
{
    if (size > recorder->target->table->options.max_record_size)
        refuse(recorder, NULL, "the record is longer than \"max_record_size\"", NULL);
}

/* Whether these bytes, without quotes, would be read as NULL or as the default. */
CSV_INLINE bool reads_as_marker(const Field *field, CsvSpan bytes)
{
    return (csv_span_equal(bytes, field->null_marker) && !field->column->options->force_not_null) ||
           (field->default_marker.data && csv_span_equal(bytes, field->default_marker));
}

static bool misleads(const CsvRecorder *recorder, const Field *field, CsvSpan text, bool first)
{
    /* In another encoding, all kinds of letters have the bytes of a mark. */
    return field == recorder->fields && text.size > 0 &&
           (csv_quoter_misleads(&recorder->target->quoter, text) ||
            (first && IS_HIGHBIT_SET(*text.data) &&
             recorder->target->shape.encoding.kind != CSV_ENCODING_UTF8));
}

static char *write_text(CsvRecorder *recorder, Field *field, Datum value, bool first)
{
    char buffer[CSV_OUTPUT_ROOM];
    CsvSpan text = csv_output_text(&field->output, value, buffer);
    char *out, *end;

    check_size(recorder, (int64) recorder->record.len + text.size);
    if (field->guards_formulas && csv_formula_needs_guard(text))
        text = guard_formula(text);
    if (field->column->options->force_null && csv_span_equal(text, field->null_marker))
        refuse(recorder, field, "option \"force_null\" would read the value back as NULL", NULL);
    out = reserve(&recorder->record, csv_quoter_room(text.size));
    end = csv_quoter_write(&recorder->target->quoter, text,
                           reads_as_marker(field, text) || misleads(recorder, field, text, first),
                           out);
    if (!end || reads_as_marker(field, (CsvSpan){out, (uint32) (end - out)}))
        refuse(recorder, field, "the value would not read back the same without quotes",
               "Set option \"quote\".");
    return end;
}

CSV_INLINE char *write_field(CsvRecorder *recorder, Field *field, const Datum *values,
                             const bool *nulls, bool first)
{
    char *out = reserve(&recorder->record, CSV_OUTPUT_ROOM + field->null.size), *end;

    if (!field->column)
        return out;
    if (nulls[field->index]) {
        if (!field->null.data)
            refuse(recorder, field, "NULL would not read back as NULL",
                   "Check options \"null\" and \"force_not_null\".");
        return mempcpy(out, field->null.data, field->null.size);
    }
    if (field->plain && (end = field->output.format(&field->output, values[field->index], out)))
        return end;
    return write_text(recorder, field, values[field->index], first);
}

CsvSpan csv_recorder_record(CsvRecorder *recorder, const Datum *values, const bool *nulls,
                            bool first)
{
    const CsvShape *shape = &recorder->target->shape;
    const CsvMarker delimiter = shape->dialect.delimiter;
    StringInfo record = &recorder->record;

    record->len = 0;
    for (int i = 0; i < recorder->count; i++) {
        char *end = write_field(recorder, &recorder->fields[i], values, nulls, first);

        memcpy(end, delimiter.bytes, CSV_MAX_MARKER);
        record->len = (int) (end + delimiter.size - record->data);
    }
    record->len -= (int) delimiter.size;
    check_size(recorder, record->len);
    if (csv_marker_at(&shape->dialect.comment, record->data, record->data + record->len))
        refuse(recorder, NULL, "it would be read back as a comment", NULL);
    if (recorder->target->table->options.empty_rows_skip &&
        csv_structure_is_bare(&shape->dialect, (CsvSpan){record->data, record->len}))
        refuse(recorder, NULL, "option \"empty_rows\" would skip it", NULL);
    return (CsvSpan){record->data,
                     (uint32) (stpcpy(record->data + record->len, shape->line_end) - record->data)};
}
