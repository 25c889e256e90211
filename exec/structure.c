#include "postgres.h"

#include "miscadmin.h"

#include "exec/structure.h"

static const char *column_of_field(const CsvSource *source, uint32 field)
{
    const CsvTable *table = source->table;

    for (int slot = 0; slot < table->rules.count; slot++)
        if (source->layout.fields[slot] == (int32) field)
            return table->columns[table->slot_columns[slot]].name;
    return NULL;
}

/* Reads a record again, by the grammar. */
static CsvRecord reread(const CsvBatch *batch, int row, CsvFieldSink sink, void *context)
{
    const CsvReader *reader = &batch->source->reader;
    CsvText text = reader->text;

    text.size = reader->index.ends[batch->first + row];
    text.end = CSV_TEXT_ENDS;
    return csv_grammar_record(&reader->dialect, &text, reader->index.starts[batch->first + row],
                              sink, context);
}

bool csv_structure_fits(const CsvSource *source, CsvSpan record, const CsvDialect *dialect)
{
    CsvText text = {record.data, record.size, CSV_TEXT_ENDS, source->host.poll};
    CsvRecord read = csv_grammar_record(dialect, &text, 0, NULL, NULL);

    return read.kind == CSV_RECORD_FIELDS &&
           read.fields == source->layout.width + source->layout.surplus;
}

static const char *other_delimiter_hint(const CsvBatch *batch, int row)
{
    CsvDialect other = batch->source->reader.dialect;
    CsvSpan record = csv_batch_record(batch, row);

    for (const char *byte = csv_usual_delimiters; *byte && batch->source->layout.width > 1;
         byte++) {
        other.delimiter = (CsvMarker){{*byte}, 1};
        if (csv_structure_fits(batch->source, record, &other))
            return *byte == '\t' ? "The record has tabs: set option \"delimiter\" to E'\\t'."
                                 : psprintf("Set option \"delimiter\" to '%c'.", *byte);
    }
    return NULL;
}

/* The option under which the record would have the right number of fields, if there is one. */
static const char *dialect_hint(const CsvBatch *batch, int row)
{
    const CsvDialect *own = &batch->source->reader.dialect;
    const char *hint = other_delimiter_hint(batch, row);
    CsvSpan record = csv_batch_record(batch, row);
    CsvDialect other = *own;

    if (hint)
        return hint;
    other.escape = '\\';
    if (csv_structure_fits(batch->source, record, &other))
        return "A backslash stands before a quote: set option \"escape\" to '\\'.";
    other.escape_unquoted = true;
    if (csv_structure_fits(batch->source, record, &other))
        return "A backslash stands before a delimiter: set option \"escape\" to '\\' and "
               "\"escape_unquoted\" to 'true'.";
    other = *own;
    other.quote = '\'';
    if (memchr(record.data, '\'', record.size) && csv_structure_fits(batch->source, record, &other))
        return "Set option \"quote\" to ''''.";
    return NULL;
}

static CsvProblem describe_width(const CsvBatch *batch, int row, uint32 fields)
{
    const CsvSource *source = batch->source;
    uint32 expected = source->layout.width + source->layout.surplus;
    const char *counts =
        psprintf("%u field%s, expected %u", fields, fields == 1 ? "" : "s", expected);
    CsvProblem problem = {ERRCODE_BAD_COPY_FILE_FORMAT};

    problem.hint = csv_batch_stops(batch) ? dialect_hint(batch, row) : "";
    if (fields < expected) {
        problem.reason = psprintf("missing data: %s", counts);
        problem.column = column_of_field(source, fields);
        if (!problem.hint)
            problem.hint =
                "Set option \"short_rows\" to 'null' to read missing fields as NULL. For a "
                "line that is not data, see \"comment\", \"skip_lines\" and \"skip_footer\".";
        return problem;
    }
    problem.reason = psprintf("extra data after last expected column: %s",
                              fields > expected ? counts : "the field after it is not empty");
    if (!problem.hint)
        problem.hint = "Set option \"long_rows\" to 'truncate' to drop extra fields, or check "
                       "\"delimiter\". A value that holds the delimiter, such as a decimal comma, "
                       "must be quoted.";
    return problem;
}

static CsvFlaw describe_broken(const CsvBatch *batch, int row)
{
    const CsvSource *source = batch->source;
    CsvRecord record = reread(batch, row, NULL, NULL);
    CsvFlaw flaw = {
        csv_problem_broken_quote(source, source->reader.index.starts[batch->first + row], &record),
        record.broken_at, true};
    const char *hint = csv_batch_stops(batch) ? other_delimiter_hint(batch, row) : NULL;

    flaw.problem.column = column_of_field(source, record.broken_field);
    flaw.problem.hint = hint ? hint : flaw.problem.hint;
    return flaw;
}

/* By the index, since a delimiter's bytes may be escaped, or overlap those of the one before. */
static bool ends_in_delimiter(const CsvReader *reader, CsvSpan record)
{
    const CsvMarker *delimiter = &reader->dialect.delimiter;

    for (const char *end = record.data + record.size; end - record.data >= delimiter->size; end--) {
        size_t at = end - delimiter->size - reader->text.data;

        if (reader->index.separators[at / CSV_BLOCK] >> (at % CSV_BLOCK) & 1)
            return true;
        if (end[-1] != ' ')
            break;
        CHECK_FOR_INTERRUPTS();
    }
    return false;
}

bool csv_structure_is_bare(const CsvDialect *dialect, CsvSpan record)
{
    const char *end = record.data + record.size;

    for (const char *at = record.data; at < end;) {
        CHECK_FOR_INTERRUPTS();
        if (csv_marker_at(&dialect->delimiter, at, end))
            at += dialect->delimiter.size;
        else if (*at++ != ' ')
            return false;
    }
    return true;
}

static bool width_is_allowed(CsvBatch *batch, CsvSpan record, uint32 fields)
{
    const CsvSource *source = batch->source;
    const CsvLayout *layout = &source->layout;
    bool allowed = csv_source_allows_width(source, fields);

    if (fields == layout->width + layout->surplus)
        return !layout->surplus || ends_in_delimiter(&source->reader, record);
    batch->ragged |= allowed;
    return allowed;
}

/* Whether the record is a row or a bad record, rather than a line to skip. */
static bool check_record(CsvBatch *batch, int row)
{
    const CsvSource *source = batch->source;
    const CsvReader *reader = &source->reader;
    const CsvOptions *options = &source->table->options;
    uint32 fields = csv_index_fields(&reader->index, batch->first + row);
    CsvSpan record = csv_batch_record(batch, row);

    if (fields == 0 && csv_reader_is_comment(reader, batch->first + row))
        return false;
    if (fields != source->layout.width + source->layout.surplus &&
        csv_reader_is_blank(reader, batch->first + row))
        return false;
    if (options->empty_rows_skip && csv_structure_is_bare(&reader->dialect, record))
        return false;
    if (fields == 0)
        csv_batch_flag(batch, row, describe_broken(batch, row));
    else if (record.size > options->max_record_size)
        csv_batch_flag(batch, row, (CsvFlaw){csv_problem_overlong(source), 0, true});
    else if (!width_is_allowed(batch, record, fields))
        csv_batch_flag(batch, row, (CsvFlaw){describe_width(batch, row, fields), 0, true});
    return true;
}

static void check_widths(CsvBatch *batch)
{
    const CsvSource *source = batch->source;
    const CsvOptions *options = &source->table->options;
    const uint32 *ranks = source->reader.index.ranks + batch->first;
    const uint32 width = source->layout.width;
    bool check_all = source->layout.surplus || options->empty_rows_skip || width == 0 ||
                     source->reader.text.size > options->max_record_size;
    uint32 differences = 0;

    for (int row = 0, size = batch->size; row < size; row++)
        differences |= (ranks[row + 1] - ranks[row]) ^ width;
    if (differences == 0 && !check_all) {
        csv_rows_set_all(&batch->rows, batch->size);
        return;
    }
    for (int row = 0; row < batch->size && row <= batch->stop_row; row++)
        if ((!check_all && ranks[row + 1] - ranks[row] == width) || check_record(batch, row))
            batch->rows.ids[batch->rows.count++] = row;
}

typedef struct FieldSearch {
    uint32 at;
    uint32 field;
} FieldSearch;

static void count_earlier_field(void *context, uint32_t start, uint32_t end)
{
    FieldSearch *search = context;

    search->field += end <= search->at;
}

/* A wrong encoding explains a record's other flaws, so it takes their place. */
static void flag_bad_byte(CsvBatch *batch, int row, uint32 at)
{
    const CsvSource *source = batch->source;
    bool fatal = batch->flaws[row] || source->table->options.on_error != CSV_ON_ERROR_SET_NULL;
    CsvFlaw flaw = {csv_problem_bad_byte(source, at), at, fatal};
    FieldSearch search = {at, 0};

    (void) reread(batch, row, count_earlier_field, &search);
    flaw.problem.column = column_of_field(source, search.field);
    batch->flaws[row] = NULL;
    batch->has_bad_bytes |= !fatal;
    csv_batch_flag(batch, row, flaw);
}

static void check_bytes(CsvBatch *batch)
{
    const CsvReader *reader = &batch->source->reader;
    const uint32 *starts = reader->index.starts + batch->first;
    const uint32 end = starts[batch->size];
    uint32 bad = 0;
    bool searched = false;

    CSV_EACH_ROW (row, batch->rows) {
        if (!searched || bad < starts[row])
            bad = starts[row] +
                  reader->kernel->valid_prefix(reader->text.data + starts[row], end - starts[row]);
        searched = true;
        if (bad == end || (int) row > batch->stop_row)
            return;
        if (bad < starts[row + 1])
            flag_bad_byte(batch, (int) row, bad);
    }
}

void csv_structure_check(CsvBatch *batch)
{
    MemoryContext caller = MemoryContextSwitchTo(batch->arena.memory);

    check_widths(batch);
    if (batch->source->reader.index.saw & CSV_SAW_NON_ASCII)
        check_bytes(batch);
    MemoryContextSwitchTo(caller);
}
