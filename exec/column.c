#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/builtins.h"

#include "exec/column.h"
#include "exec/generator.h"
#include "exec/slowpath.h"
#include "exec/traits.h"
#include "io/partition.h"
#include "parser/field.h"
#include "parser/formula.h"

/* A table's date_format is for its fields' dates. Times and paths take only a column's own. */
const char *csv_column_date_format(const CsvColumn *column, Oid type,
                                   const CsvOptions *table_options)
{
    const char *format = column->options->date_format;

    if (format == table_options->date_format)
        return csv_type_is_moment(type) && column->slot != CSV_NO_SLOT ? format : NULL;
    if (csv_type_is_date_or_time(type))
        return format;
    if (csv_column_traits(column) & CSV_TRAIT_CLOCK)
        ereport(
            ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("option \"date_format\" cannot apply to column \"%s\" of type %s", column->name,
                   format_type_be(column->type)),
            errhint(
                "Inside an array, a range or a composite, dates follow option \"date_order\"."));
    return NULL;
}

bool csv_column_guards_formulas(const CsvColumn *column, Oid type)
{
    return column->options->spreadsheet && !csv_type_is_number(type) && type != MONEYOID;
}

CsvColumnReader *csv_column_reader_create(const CsvColumn *column, CsvBatch *batch)
{
    const CsvOptions *options = column->options;
    CsvColumnReader *reader = palloc0(sizeof *reader);
    int32 typmod = column->typmod;
    Oid type = column->absent ? INT4OID : csv_base_type(column->type, &typmod);
    const char *date_format = csv_column_date_format(column, type, &batch->source->table->options);

    reader->column = column;
    reader->batch = batch;
    csv_vector_init(&reader->vector, csv_type_of(type), batch->capacity);
    reader->null_marker = csv_span_of(options->null ? options->null : "");
    if (options->default_marker)
        reader->default_marker = csv_span_of(options->default_marker);
    reader->has_empty_value =
        reader->vector.type.kind == CSV_KIND_TEXT ||
        (reader->vector.type.kind == CSV_KIND_DATUM && csv_type_has_empty_value(type, typmod));
    reader->is_domain = type != column->type && !column->absent;
    reader->guards_formulas = csv_column_guards_formulas(column, type);
    csv_fast_path_init(&reader->fast_path, type, typmod, options, date_format, &batch->arena);
    reader->input = (CsvInput){.column = column,
                               .spelling = &reader->fast_path,
                               .type = type,
                               .traits = csv_column_traits(column),
                               .date_format = date_format ? csv_strict_template(date_format) : NULL,
                               .memory = CurrentMemoryContext};
    if (column->default_value) {
        reader->default_value = ExecInitExpr(column->default_value, NULL);
        reader->default_context = CreateStandaloneExprContext();
    }
    if (column->generated)
        reader->generator = csv_generator_create(column, batch);
    reader->filled = csv_rows_make(batch->capacity);
    reader->declined = csv_rows_make(batch->capacity);
    return reader;
}

bool csv_column_can_fail(const CsvColumn *column)
{
    bool any_text = (column->type == TEXTOID || column->type == VARCHAROID) && column->typmod < 0;

    return !column->absent &&
           (!any_text || column->not_null || column->generated || column->options->default_marker ||
            column->options->source != CSV_FROM_FIELD || !csv_database_takes_utf8());
}

/* Strips quotes and finds NULLs, where no field has padding and no option applies. */
static CsvRows read_simple_fields(CsvColumnReader *reader, CsvRows rows)
{
    const CsvVector vector = reader->vector;
    const int quote = reader->batch->source->reader.dialect.quote;
    const bool quoted_empty_is_null = !reader->has_empty_value;
    uint16 *filled = reader->filled.ids;
    int count = 0;

    CSV_EACH_ROW (row, rows) {
        CsvSpan field = csv_vector_text(&vector, row);
        bool quoted = ((unsigned char) field.data[0] == quote) & (field.size > 0);
        uint32 size = field.size - 2 * quoted;
        bool null = (field.size == 0) | (quoted_empty_is_null & (size == 0));

        vector.values[row].text += quoted;
        vector.extras[row] = (int32) size;
        vector.nulls[row] = null;
        filled[count] = row;
        count += !null;
    }
    reader->vector.has_nulls |= count < rows.count;
    return (CsvRows){filled, count};
}

CSV_INLINE bool is_marker(CsvSpan text, CsvSpan marker)
{
    return text.size == marker.size && marker.data &&
           (text.size == 0 || (text.data[0] == marker.data[0] && csv_span_equal(text, marker)));
}

CSV_INLINE bool is_null(const CsvColumnReader *reader, CsvSpan text, bool quoted)
{
    const CsvOptions *options = reader->column->options;

    if (is_marker(text, reader->null_marker)) {
        if (!quoted)
            return !options->force_not_null;
        if (options->force_null)
            return true;
    }
    return text.size == 0 && !reader->has_empty_value && !options->force_not_null;
}

/* Flags a text with a bad byte, where the record's own check has left that to its columns. */
static bool check_bytes(CsvColumnReader *reader, size_t row, CsvSpan text)
{
    const CsvSource *source = reader->batch->source;

    if (source->reader.kernel->valid_prefix(text.data, text.size) == text.size)
        return true;
    csv_slow_path_reject(
        reader, row, (CsvProblem){ERRCODE_CHARACTER_NOT_IN_REPERTOIRE, "invalid byte sequence"});
    return false;
}

static CsvSpan unescape(CsvBatch *batch, CsvSpan field, bool quoted)
{
    char *out = csv_arena_take(&batch->arena, field.size);
    uint32 size = 0;

    while (field.size > 0) {
        CHECK_FOR_INTERRUPTS();
        size += csv_field_unescape_some(batch->source->reader.kernel,
                                        &batch->source->reader.dialect, &field, quoted, out + size);
    }
    return (CsvSpan){out, size};
}

static void leave_to_default(CsvColumnReader *reader, size_t row)
{
    reader->vector.extras[row] = CSV_WANTS_DEFAULT;
    reader->declined.ids[reader->declined.count++] = row;
}

static CsvRows read_any_fields(CsvColumnReader *reader, CsvRows rows)
{
    CsvBatch *batch = reader->batch;
    const CsvDialect dialect = batch->source->reader.dialect;
    const bool has_escapes = batch->source->reader.index.saw & CSV_SAW_ESCAPES;
    CsvVector *vector = &reader->vector;
    CsvRows filled = {reader->filled.ids, 0};

    CSV_EACH_ROW (row, rows) {
        CsvSpan text = csv_vector_text(vector, row);
        bool quoted = csv_field_strip(&dialect, &text);
        CsvSpan written = text;

        if (has_escapes && csv_field_has_escapes(&dialect, text, quoted))
            text = unescape(batch, text, quoted);
        csv_vector_set_cell(vector, row, (CsvCell){{.text = text.data}, (int32) text.size});
        /* An escape keeps a text from being a marker: \\N is no NULL. */
        if (!quoted && is_marker(written, reader->default_marker)) {
            leave_to_default(reader, row);
        } else if (is_null(reader, quoted ? text : written, quoted)) {
            csv_vector_set_null(vector, row);
        } else if (!batch->has_bad_bytes || check_bytes(reader, row, text)) {
            filled.ids[filled.count++] = row;
            if (reader->guards_formulas && csv_formula_is_guarded(text))
                csv_vector_set_cell(vector, row,
                                    (CsvCell){{.text = text.data + 1}, (int32) text.size - 1});
        }
    }
    return filled;
}

/* For fields that read_simple_fields has stripped. The byte before tells one that was quoted. */
static void unescape_quoted(CsvColumnReader *reader, CsvRows rows)
{
    const CsvDialect dialect = reader->batch->source->reader.dialect;

    CSV_EACH_ROW (row, rows) {
        CsvSpan text = csv_vector_text(&reader->vector, row);

        if ((unsigned char) text.data[-1] == dialect.quote &&
            csv_field_has_escapes(&dialect, text, true)) {
            text = unescape(reader->batch, text, true);
            csv_vector_set_cell(&reader->vector, row,
                                (CsvCell){{.text = text.data}, (int32) text.size});
        }
    }
}

/* Leaves each row NULL, or with its text. Returns the latter. */
static CsvRows read_fields(CsvColumnReader *reader, CsvRows rows)
{
    CsvBatch *batch = reader->batch;
    const CsvReader *file = &batch->source->reader;
    const CsvOptions *options = reader->column->options;
    int32 field = batch->source->layout.fields[reader->column->slot];
    bool unusual;

    if (field == CSV_NO_FIELD) {
        CSV_EACH_ROW (row, rows)
            csv_vector_set_null(&reader->vector, row);
        return (CsvRows){rows.ids, 0};
    }
    unusual = csv_batch_locate(batch, field, rows, &reader->vector);
    reader->fast_path.ascii = !(file->index.saw & CSV_SAW_NON_ASCII);
    if (batch->ragged)
        rows = csv_rows_not_null(&reader->vector, rows, reader->filled.ids);
    if (file->index.saw & CSV_SAW_PADDING || file->dialect.escape_unquoted || file->dialect.trim ||
        batch->has_bad_bytes || reader->null_marker.size > 0 || reader->default_marker.data ||
        options->force_null || options->force_not_null || reader->guards_formulas)
        return read_any_fields(reader, rows);
    if (!unusual)
        return rows;
    rows = read_simple_fields(reader, rows);
    if (file->index.saw & CSV_SAW_ESCAPES)
        unescape_quoted(reader, rows);
    return rows;
}

static CsvRows read_generated(CsvColumnReader *reader, CsvRows rows)
{
    csv_generator_read(reader->generator, rows);
    CSV_EACH_ROW (row, rows)
        leave_to_default(reader, row);
    return (CsvRows){rows.ids, 0};
}

static CsvRows read_lines(CsvColumnReader *reader, CsvRows rows)
{
    CsvBatch *batch = reader->batch;

    CSV_EACH_ROW (row, rows) {
        char *digits = csv_arena_take(&batch->arena, MAXINT8LEN);
        int size = pg_ulltoa_n(csv_reader_line(&batch->source->reader, batch->first + row), digits);

        csv_vector_set_cell(&reader->vector, row, (CsvCell){{.text = digits}, size});
    }
    return rows;
}

static CsvSpan partition_text(CsvColumnReader *reader, const char *path, char *scratch)
{
    const CsvSource *source = reader->batch->source;
    CsvSpan value = {NULL, 0};

    if (!csv_partition_find(path, reader->column->label, scratch, &value) &&
        !source->table->options.missing_columns_null)
        csv_problem_raise(
            source, &(CsvProblem){ERRCODE_UNDEFINED_COLUMN,
                                  "the path has no name=value directory for the partition column",
                                  .hint = "Set option \"missing_columns\" to 'null' to read NULL.",
                                  .column = reader->column->name});
    return value.size == 0 && !reader->has_empty_value ? (CsvSpan){NULL, 0} : value;
}

static CsvRows read_path(CsvColumnReader *reader, CsvRows rows)
{
    const char *path = reader->batch->source->file->path;
    size_t size = strlen(path);
    char *scratch = csv_arena_take(&reader->batch->arena, size);
    CsvSpan text = reader->column->options->source == CSV_FROM_PARTITION
                       ? partition_text(reader, path, scratch)
                       : (CsvSpan){memcpy(scratch, path, size), size};
    bool valid = text.data && reader->batch->source->reader.kernel->valid_prefix(
                                  text.data, text.size) == text.size;

    CSV_EACH_ROW (row, rows) {
        if (valid)
            csv_vector_set_cell(&reader->vector, row,
                                (CsvCell){{.text = text.data}, (int32) text.size});
        else if (text.data)
            (void) check_bytes(reader, row, text);
        else
            csv_vector_set_null(&reader->vector, row);
    }
    return (CsvRows){rows.ids, valid ? rows.count : 0};
}

static void check_not_null(CsvColumnReader *reader, CsvRows rows)
{
    CSV_EACH_ROW (row, rows)
        if (reader->vector.nulls[row])
            csv_batch_flag(
                reader->batch, (int) row,
                (CsvFlaw){{ERRCODE_NOT_NULL_VIOLATION, "null value violates not-null constraint",
                           .hint = reader->has_empty_value
                                       ? "To read an empty string instead, set column option "
                                         "\"force_not_null\"."
                                       : "Drop NOT NULL from the column, or set option "
                                         "\"on_error\" to skip such records.",
                           .column = reader->column->name},
                          0,
                          true});
}

void csv_column_read(CsvColumnReader *reader, CsvRows rows)
{
    const CsvColumn *column = reader->column;
    CsvRows filled, declined;

    if (reader->touched != reader->batch->serial)
        csv_vector_clear_nulls(&reader->vector);
    reader->touched = reader->batch->serial;
    if (column->absent) {
        CSV_EACH_ROW (row, rows)
            csv_vector_set_null(&reader->vector, row);
        return;
    }
    reader->declined.count = 0;
    if (column->slot != CSV_NO_SLOT)
        filled = read_fields(reader, rows);
    else if (column->generated)
        filled = read_generated(reader, rows);
    else if (column->options->source == CSV_FROM_LINE)
        filled = read_lines(reader, rows);
    else
        filled = read_path(reader, rows);
    declined = reader->fast_path.convert(&reader->fast_path, &reader->vector, filled,
                                         reader->declined.ids + reader->declined.count);
    reader->declined.count += declined.count;
    if (reader->declined.count > 0)
        csv_slow_path_convert(reader, reader->declined);
    if (reader->is_domain && reader->input.traits & CSV_TRAIT_RUNS_SQL)
        csv_slow_path_check_domain(reader, rows);
    if (column->not_null && reader->vector.has_nulls)
        check_not_null(reader, rows);
}
