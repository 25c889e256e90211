#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "fdw/outline.h"
#include "infer/frame.h"
#include "infer/sniffer.h"
#include "io/partition.h"
#include "table/problem.h"

#define FIRST_READ 4000

/* Lines to skip, which every file has to agree on. */
#define NOT_YET_KNOWN (-1)
#define DIFFERS (-2)

typedef struct Outline {
    CsvDraft *draft;
    CsvOptions options; /* as they stood at the start */
    CsvFileList *files;
    CsvSource *source;
    CsvSample sample;
    CsvHeader header;
    CsvFrameRules rules;

    /* From the largest file, which is the model for the rest: */
    CsvDialect dialect;
    CsvFrame frame;
    const char *model;

    CsvSpan *labels; /* of the columns so far, in UTF-8 */
    int32 *fields;
    CsvSpan last_header; /* with its line end, if nothing stood above it */
    const char *encoding;
    bool encodings_differ;
    int64 skip[2]; /* without comments, and with them */
    const char *title;
    bool has_comments;
    bool refutes_comments;
    bool lacks_columns;
    bool broken_header;
    bool doubts_headers; /* some column has its name from what may be a row */
} Outline;

/* A table of one column that reads as far as the options say for certain: up to any titles. */
static CsvTable *probe_table(const Outline *outline)
{
    CsvTable *table = palloc0(sizeof *table);

    table->name = outline->draft->filename;
    table->options = outline->options;
    table->options.header = CSV_HEADER_FALSE;
    if (!csv_draft_is_given(outline->draft, "comment"))
        table->options.comment = NULL;
    table->column_count = 1;
    table->columns = palloc(sizeof *table->columns);
    table->columns[0] = (CsvColumn){"", .type = TEXTOID, .options = &table->options};
    csv_table_finish(table);
    return table;
}

/* Returns whether a sep= line has set the reader's delimiter. */
static bool take_sample(Outline *outline, const CsvFile *file)
{
    CsvSource *source = outline->source;
    CsvReader *reader = &source->reader;
    CsvMarker usual;
    bool declared;

    csv_source_open(source, file);
    csv_source_start(source, source->compressed ? FIRST_READ : file->state.size);
    usual = reader->dialect.delimiter;
    if (!outline->options.delimiter)
        reader->dialect.delimiter.size = 0;
    csv_source_check_layout(source, csv_source_read_layout(source));
    declared = reader->dialect.delimiter.size > 0;
    reader->dialect.delimiter = declared ? reader->dialect.delimiter : usual;
    csv_sample_take(&outline->sample, reader);
    return declared;
}

static uint64 line_of(const Outline *outline, uint32 at)
{
    const CsvReader *reader = &outline->source->reader;

    return reader->line + reader->kernel->count_lines(reader->text.data + reader->next,
                                                      at - reader->next, reader->dialect.line_end);
}

static CsvDialect sniff(Outline *outline, bool delimiter_declared)
{
    const CsvOptions *options = &outline->options;
    CsvOpenParts open = {
        .delimiter = !delimiter_declared,
        .quote = !options->quote,
        .escape = !options->escape,
        .escape_unquoted =
            !csv_draft_is_given(outline->draft, "escape_unquoted") && !options->escape_unquoted,
    };

    return csv_sniff_dialect(&outline->sample, &outline->source->reader.dialect, open);
}

/* False if the file has no record. */
static bool study_model(Outline *outline, const CsvFile *file)
{
    CsvDialect dialect = sniff(outline, take_sample(outline, file));

    csv_sample_split(&outline->sample, &dialect);
    if (outline->sample.count == 0)
        return false;
    outline->model = file->path;
    outline->frame = csv_frame_find(&outline->sample, &outline->rules);
    outline->dialect = dialect;
    outline->dialect.trim |= outline->options.trim == CSV_UNSET && outline->frame.padded;
    if (outline->rules.header == CSV_HEADER_UNSET)
        outline->rules.header = outline->frame.has_header ? CSV_HEADER_TRUE : CSV_HEADER_FALSE;
    return true;
}

static void choose_model(Outline *outline)
{
    CsvFileList *files = outline->files;
    int largest = 0;

    for (int i = 0; i < files->count; i++) {
        csv_file_observe(outline->source->table, files, &files->files[i]);
        largest = files->files[i].state.size > files->files[largest].state.size ? i : largest;
    }
    for (int i = 0; i < files->count; i++)
        if (study_model(outline, &files->files[(largest + i) % files->count]))
            return;
}

/* Valid UTF-8 from a header or a path, in the database's encoding. */
static char *database_text(const Outline *outline, CsvSpan text)
{
    char *converted =
        palloc_extended((size_t) text.size * MAX_CONVERSION_GROWTH + 1, MCXT_ALLOC_HUGE);

    if (pg_encoding_verifymbstr(PG_UTF8, text.data, (int) text.size) != (int) text.size ||
        csv_from_utf8(text, converted) < text.size)
        csv_problem_raise(
            outline->source,
            &(CsvProblem){ERRCODE_UNTRANSLATABLE_CHARACTER,
                          psprintf("the database's encoding %s cannot hold the column name \"%s\"",
                                   GetDatabaseEncodingName(), csv_excerpt(text)),
                          .hint = "Check option \"encoding\", or import into a UTF8 database."});
    return converted;
}

static CsvDraftColumn *add_named_column(Outline *outline, CsvSpan label)
{
    CsvDraftColumn *column = csv_draft_add_column(outline->draft, database_text(outline, label));

    outline->labels[list_length(outline->draft->columns) - 1] =
        (CsvSpan){pnstrdup(label.data, label.size), label.size};
    return column;
}

static void read_header(Outline *outline, const CsvSampleRecord *record)
{
    CsvSource *source = outline->source;
    CsvReader *reader = &source->reader;
    uint32 size = record->end - record->start;
    uint32 valid = reader->kernel->valid_prefix(reader->text.data + record->start, size);

    if (valid < size) {
        CsvProblem problem = csv_problem_bad_byte(source, record->start + valid);

        problem.line = line_of(outline, record->start + valid);
        csv_problem_raise(source, &problem);
    }
    reader->dialect = outline->dialect;
    if (record->kind != CSV_RECORD_FIELDS) {
        reader->dialect.quote = CSV_NO_BYTE;
        outline->broken_header = true;
    }
    (void) csv_header_read(&outline->header, reader, record->start);
}

/* A header that shares no name with the others may be no header, or in another dialect. */
static void check_stranger(Outline *outline)
{
    CsvDialect own;
    CsvFrameRules rules = outline->rules;

    outline->source->reader.dialect = csv_options_dialect(&outline->source->table->options);
    own = sniff(outline, outline->options.delimiter != NULL);
    csv_sample_split(&outline->sample, &own);
    rules.header = outline->options.header;
    if (outline->sample.count > 0 && csv_frame_find(&outline->sample, &rules).has_header &&
        (outline->sample.width == 1 ||
         strcmp(own.delimiter.bytes, outline->dialect.delimiter.bytes) == 0))
        return;
    csv_problem_raise(
        outline->source,
        &(CsvProblem){ERRCODE_BAD_COPY_FILE_FORMAT,
                      psprintf("the file lacks a header, or has another delimiter than \"%s\"",
                               csv_printable(csv_span_of(outline->model))),
                      .hint =
                          "Import the files apart, or set options \"delimiter\" and \"header\"."});
}

/* Files of text without a header would each lose a row, and bring columns of their own. */
static void check_overlap(const Outline *outline, const CsvFrame *frame, int known, int named)
{
    if (known > 0 && 2 * named <= Min(known, (int) outline->header.count) &&
        outline->options.header == CSV_HEADER_UNSET &&
        (outline->doubts_headers || !frame->header_is_sure))
        csv_problem_raise(
            outline->source,
            &(CsvProblem){ERRCODE_BAD_COPY_FILE_FORMAT,
                          "the files' first lines have little in common, and may not be headers",
                          .hint = "Set option \"header\" to 'false' if they are rows, or to 'true' "
                                  "to unite their columns. A glob can leave files out."});
}

/* Adds the fields that no column has yet, matching them as a scan will. */
static void unite_header(Outline *outline, const CsvFrame *frame)
{
    CsvHeader *header = &outline->header;
    int known = list_length(outline->draft->columns);
    int named = csv_header_match(header, outline->labels, known, outline->fields).named;
    bool *used = palloc0(header->count * sizeof *used);

    for (int i = 0; i < known; i++)
        if (outline->fields[i] != CSV_NO_FIELD)
            used[outline->fields[i]] = true;
    for (uint32 i = 0; i < header->count; i++)
        if (!used[i])
            (void) add_named_column(outline, header->fields[i].text);
    outline->lacks_columns |= named < known || (known > 0 && named < (int) header->count);
    outline->draft->by_name = true;
    pfree(used);
    if (named == 0 && outline->source->file->path != outline->model)
        check_stranger(outline);
    check_overlap(outline, frame, known, named);
    outline->doubts_headers |= named < (int) header->count && !frame->header_is_sure;
}

/* A scan cannot match a header whose names are out of place, so that is skipped like a title. */
static void adopt_loose_header(Outline *outline, const CsvFrame *frame)
{
    static const char *const remedies[] = {
        [CSV_FIT_BLANKS] = "its empty fields are left out",
        [CSV_FIT_ROW_NAMES] = "their first is taken for a row name",
        [CSV_FIT_SHORT] = "their last columns have no names",
    };
    const CsvHeader *header = &outline->header;
    CsvDraft *draft = outline->draft;

    if (frame->fit == CSV_FIT_ROW_NAMES)
        (void) csv_draft_add_column(draft, NULL);
    for (uint32 i = 0; i < header->count; i++)
        if (frame->fit != CSV_FIT_BLANKS || csv_span_trim(header->fields[i].text).size > 0)
            (void) add_named_column(outline, header->fields[i].text);
    while (list_length(draft->columns) < (int) frame->width)
        (void) csv_draft_add_column(draft, NULL);
    draft->by_name = frame->fit == CSV_FIT_SHORT;
    if (!draft->by_name) {
        outline->skip[0] = outline->skip[1] = (int64) line_of(outline, header->record.next) - 1;
        outline->rules.header = CSV_HEADER_FALSE;
    }
    csv_draft_notice(
        draft,
        psprintf("the header of \"%s\" has %u fields and its rows have %u, so %s", draft->filename,
                 header->count, frame->width, remedies[frame->fit]),
        "Check the columns' names. With option \"header\" 'true', the header sets the width.");
}

static void agree(int64 *known, int64 own)
{
    *known = *known == NOT_YET_KNOWN || *known == own ? own : DIFFERS;
}

static void note_titles(Outline *outline, const CsvFrame *frame)
{
    const CsvSample *sample = &outline->sample;
    int64 lines = (int64) line_of(outline, sample->records[frame->top].start) - 1;
    bool only_remarks = true;

    for (uint32 i = 0; i < frame->top; i++)
        only_remarks &= sample->records[i].remark;
    agree(&outline->skip[0], frame->top > 0 ? lines : 0);
    agree(&outline->skip[1], only_remarks ? 0 : lines);
    if (frame->top > 0 && !outline->title)
        outline->title = csv_excerpt(csv_sample_line(sample, &sample->records[0]));
    outline->has_comments |= frame->has_comments;
    outline->refutes_comments |= sample->remarks > 0 && !frame->has_comments;
}

/* Most files of a set start just as the one before did. */
static bool starts_as_last(const Outline *outline)
{
    const CsvSample *sample = &outline->sample;
    CsvSpan text = {sample->text.data + sample->start, sample->text.size - sample->start};
    CsvSpan last = outline->last_header;

    return last.size > 0 && text.size >= last.size &&
           memcmp(text.data, last.data, last.size) == 0 &&
           !memchr(text.data, CSV_USUAL_COMMENT[0], text.size);
}

static void study_header(Outline *outline, const CsvFrame *frame)
{
    const CsvSample *sample = &outline->sample;
    const CsvSampleRecord *record = &sample->records[frame->top];
    uint32 size = record->next - sample->start;

    read_header(outline, record);
    if (frame->fit > CSV_FIT_TRAILING && outline->files->count == 1 &&
        outline->options.header == CSV_HEADER_UNSET && outline->rules.find_titles &&
        !outline->options.missing_columns_null) {
        adopt_loose_header(outline, frame);
        return;
    }
    outline->last_header.size = 0;
    if (frame->top == 0 && record->next > record->end && outline->files->count > 1)
        outline->last_header =
            (CsvSpan){memcpy(palloc(size), sample->text.data + sample->start, size), size};
    outline->header.count -= frame->fit == CSV_FIT_TRAILING;
    unite_header(outline, frame);
}

static void study_file(Outline *outline, const CsvFile *file)
{
    const char *encoding;
    CsvFrame frame;

    if (outline->files->count > 1)
        (void) take_sample(outline, file);
    encoding = outline->source->encoding.name;
    if (outline->sample.start == outline->sample.text.size && outline->source->mark_size == 0)
        return;
    outline->encodings_differ |= outline->encoding && strcmp(outline->encoding, encoding) != 0;
    outline->encoding = outline->encoding ? outline->encoding : pstrdup(encoding);
    if (starts_as_last(outline))
        return;
    csv_sample_split(&outline->sample, &outline->dialect);
    if (outline->sample.count == 0)
        return;
    frame = outline->files->count > 1 ? csv_frame_find(&outline->sample, &outline->rules)
                                      : outline->frame;
    note_titles(outline, &frame);
    if (frame.has_header)
        study_header(outline, &frame);
}

/* The part of a path that the table's own name does not spell out. */
static const char *varying_part(const CsvFileList *files, const char *path)
{
    size_t fixed = files->kind == CSV_NAME_GLOB ? csv_glob_start(files->name) - files->name
                                                : strlen(files->name);

    return strncmp(path, files->name, fixed) == 0 ? path + fixed : path;
}

static void add_partitions(Outline *outline, const CsvFile *file, int first)
{
    const char *rest = varying_part(outline->files, file->path);
    char *scratch = palloc(2 * strlen(file->path) + 1);
    CsvPartition partition;

    outline->source->file = file;
    while (csv_partition_next(&rest, scratch, &partition)) {
        int count = list_length(outline->draft->columns), at = first;

        while (at < count && !csv_span_equal(outline->labels[at], partition.name))
            at++;
        if (at == count)
            add_named_column(outline, partition.name)->is_partition = true;
    }
    pfree(scratch);
}

static bool lacks_partition(const Outline *outline, const char *path, int first)
{
    char *scratch = palloc(strlen(path) + 1);
    bool lacks = false;
    CsvSpan value;

    for (int i = first; i < list_length(outline->draft->columns); i++)
        lacks |= !csv_partition_find(path, outline->labels[i], scratch, &value);
    pfree(scratch);
    return lacks;
}

static void study_paths(Outline *outline)
{
    const CsvFileList *files = outline->files;
    int first = list_length(outline->draft->columns);

    csv_source_close(outline->source);
    for (int i = 0; i < files->count; i++) {
        CHECK_FOR_INTERRUPTS();
        add_partitions(outline, &files->files[i], first);
    }
    for (int i = 0; i < files->count && !outline->lacks_columns; i++) {
        CHECK_FOR_INTERRUPTS();
        outline->lacks_columns = lacks_partition(outline, files->files[i].path, first);
    }
}

static const char *byte_text(int byte)
{
    return byte == CSV_NO_BYTE ? "" : psprintf("%c", byte);
}

static void store_dialect(const Outline *outline)
{
    const CsvDialect *dialect = &outline->dialect;
    CsvDraft *draft = outline->draft;

    csv_draft_set(
        draft, "delimiter",
        pg_any_to_server(dialect->delimiter.bytes, (int) dialect->delimiter.size, PG_UTF8));
    csv_draft_set(draft, "quote", byte_text(dialect->quote));
    csv_draft_set(draft, "escape",
                  byte_text(dialect->escape == CSV_NO_BYTE ? dialect->quote : dialect->escape));
    if (dialect->escape_unquoted)
        csv_draft_set(draft, "escape_unquoted", "true");
    if (dialect->trim)
        csv_draft_set(draft, "trim", "true");
    /* Files that each have their own mark can be read only without the option. */
    if (outline->options.encoding || !outline->encodings_differ)
        csv_draft_set(draft, "encoding",
                      outline->options.encoding ? outline->options.encoding
                      : outline->encoding       ? outline->encoding
                                                : "UTF8");
}

static void store_layout(const Outline *outline)
{
    static const char *const headers[] = {"false", "true", "false", "match"};
    CsvDraft *draft = outline->draft;
    const char *assumed = outline->options.comment;
    bool comments = (assumed ? *assumed : outline->has_comments) && !outline->refutes_comments;
    int64 skip = outline->skip[comments];

    csv_draft_set(draft, "header", headers[outline->rules.header]);
    if (!csv_draft_is_given(draft, "comment"))
        csv_draft_set(draft, "comment", comments ? CSV_USUAL_COMMENT : NULL);
    if (skip > 0)
        csv_draft_set(draft, "skip_lines", psprintf(INT64_FORMAT, skip));
    if (outline->title && (skip > 0 || skip == DIFFERS))
        csv_draft_notice(draft,
                         psprintf("skipping the title lines at the top of \"%s\": %s",
                                  draft->filename, outline->title),
                         "If they are data, set option \"skip_lines\" to '0'.");
    if (outline->frame.may_hide_header)
        csv_draft_notice(draft,
                         psprintf("the first line of \"%s\" is read as a row, since it has a NULL "
                                  "where a name would be",
                                  draft->filename),
                         "If it is a header, set option \"header\" to 'true'.");
    if (outline->lacks_columns && !csv_draft_is_given(draft, "missing_columns"))
        csv_draft_set(draft, "missing_columns", "null");
}

static void draw(Outline *outline)
{
    CsvDraft *draft = outline->draft;

    choose_model(outline);
    for (int i = 0; outline->model && i < outline->files->count; i++)
        study_file(outline, &outline->files->files[i]);
    if (draft->columns == NIL)
        for (uint32 i = 0; i < Max(outline->frame.width, 1); i++)
            (void) csv_draft_add_column(draft, NULL);
    if (!outline->model) {
        outline->encoding = outline->files->count > 0 ? outline->source->encoding.name : NULL;
        csv_draft_notice(
            draft, psprintf("\"%s\" holds no record to infer columns from", draft->filename), NULL);
    }
    study_paths(outline);
    store_dialect(outline);
    store_layout(outline);
    csv_draft_name_columns(draft);
}

bool csv_outline_draw(CsvDraft *draft)
{
    Outline outline = {draft, .options = csv_draft_options(draft),
                       .skip = {NOT_YET_KNOWN, NOT_YET_KNOWN}};
    const CsvTable *probe = probe_table(&outline);
    MemoryContext buffers =
        AllocSetContextCreate(CurrentMemoryContext, "csv_fdw outline", ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller;

    outline.files = csv_files_list(probe, draft->statement);
    outline.labels = palloc(MaxHeapAttributeNumber * sizeof *outline.labels);
    outline.fields = palloc(MaxHeapAttributeNumber * sizeof *outline.fields);
    outline.dialect = csv_options_dialect(&outline.options);
    outline.rules =
        (CsvFrameRules){outline.options.header, !csv_draft_is_given(draft, "skip_lines"),
                        outline.options.short_rows_null, outline.options.long_rows_truncate};
    caller = MemoryContextSwitchTo(buffers);
    outline.source = csv_source_create(probe, outline.files->root);
    outline.sample.host = &outline.source->host;
    MemoryContextSwitchTo(caller);
    draw(&outline);
    MemoryContextDelete(buffers);
    return !outline.broken_header;
}
