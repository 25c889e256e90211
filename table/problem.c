#include "postgres.h"

#include "lib/stringinfo.h"

#include "table/access.h"
#include "table/problem.h"

#define EXCERPT_SIZE 120
#define LISTED_COLUMNS 20

const char *csv_excerpt(CsvSpan text)
{
    uint32 size = EXCERPT_SIZE;

    if (text.size <= size)
        return csv_printable(text);
    while (size > EXCERPT_SIZE - 3 && (text.data[size] & 0xC0) == 0x80)
        size--;
    return psprintf("%s...", csv_printable((CsvSpan){text.data, size}));
}

void csv_problem_report(int level, const CsvSource *source, const CsvProblem *problem,
                        const char *prefix)
{
    bool shows_content = csv_table_shows_content(source->table);
    StringInfoData place;

    initStringInfo(&place);
    appendStringInfo(&place, "%s \"%s\"", source->table->options.program ? "program" : "file",
                     csv_file_shown(source->table, source->file));
    if (problem->line > 0)
        appendStringInfo(&place, ", line " UINT64_FORMAT, problem->line);
    if (problem->column)
        appendStringInfo(&place, ", column \"%s\"", problem->column);
    ereport(level, errcode(level == ERROR ? problem->sqlstate : ERRCODE_SUCCESSFUL_COMPLETION),
            errmsg("%s%s (%s)", prefix,
                   shows_content || !problem->discreet_reason ? problem->reason
                                                              : problem->discreet_reason,
                   place.data),
            level == ERROR && shows_content && problem->detail
                ? errdetail_internal("%s", problem->detail)
                : 0,
            level == ERROR && problem->hint ? errhint("%s", problem->hint) : 0);
}

void csv_problem_raise(const CsvSource *source, const CsvProblem *problem)
{
    csv_problem_report(ERROR, source, problem, "");
    pg_unreachable();
}

static CsvProblem describe_fault(const CsvSource *source, CsvFault fault, const char *subject)
{
    switch (fault) {
    case CSV_FAULT_CHANGED:
        return (CsvProblem){ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE,
                            psprintf("the file changed during the statement: it was %s", subject),
                            .hint = "Run the statement again."};
    case CSV_FAULT_TRUNCATED:
        return (CsvProblem){ERRCODE_DATA_CORRUPTED, psprintf("the %s data is truncated", subject),
                            .hint =
                                "The file may still be being written, or its copy was cut short."};
    case CSV_FAULT_DAMAGED:
        return (CsvProblem){ERRCODE_DATA_CORRUPTED, psprintf("the %s data is damaged", subject)};
    case CSV_FAULT_ZSTD_WINDOW:
        return (CsvProblem){ERRCODE_PROGRAM_LIMIT_EXCEEDED,
                            psprintf("the zstd window is larger than the limit of %s", subject),
                            .hint = "Compress the file with --long=27 or less."};
    case CSV_FAULT_CONTAINER:
        return (CsvProblem){ERRCODE_BAD_COPY_FILE_FORMAT,
                            psprintf("found %s, not CSV text", subject),
                            .hint = "Unpack it or save it as CSV, or read it through option "
                                    "\"program\". gzip, zstd and bzip2 need no unpacking."};
    case CSV_FAULT_MARK_CONFLICTS:
        return (CsvProblem){ERRCODE_CHARACTER_NOT_IN_REPERTOIRE,
                            psprintf("the byte-order mark says %s, but option \"encoding\" says %s",
                                     subject, source->table->options.encoding),
                            .hint = "Correct the option, or drop it to follow the mark."};
    case CSV_FAULT_MARK_MISSING:
        return (CsvProblem){
            ERRCODE_CHARACTER_NOT_IN_REPERTOIRE,
            psprintf("encoding %s needs a byte-order mark, and there is none", subject),
            .hint = psprintf("Set option \"encoding\" to '%sLE' or '%sBE'.", subject, subject)};
    case CSV_FAULT_LONG_FOOTER:
        return (CsvProblem){ERRCODE_PROGRAM_LIMIT_EXCEEDED, "too much text might be the footer",
                            .hint = "Option \"skip_footer\" can hold back a million lines, blank "
                                    "ones and comments included, and 3GB."};
    default:
        return (CsvProblem){ERRCODE_OUT_OF_MEMORY, psprintf("out of memory for %s", subject)};
    }
}

void csv_fault_raise(const CsvSource *source, CsvFault fault, const char *subject)
{
    CsvProblem problem;

    if (fault == CSV_FAULT_READ)
        csv_access_fail("read file", csv_file_shown(source->table, source->file));
    problem = describe_fault(source, fault, subject);
    csv_problem_raise(source, &problem);
}

/* ASCII text in UTF-16 has NUL in every other byte. */
static const char *unmarked_utf16(const CsvText *text, uint32 at)
{
    if (at + 4 >= text->size || text->data[at + 1] == '\0' || text->data[at + 2] != '\0')
        return NULL;
    return at % 2 == 1 ? "UTF-16LE" : "UTF-16BE";
}

CsvProblem csv_problem_bad_byte(const CsvSource *source, uint32 at)
{
    const CsvText *text = &source->reader.text;
    const unsigned char *bytes = (const unsigned char *) text->data + at;
    const char *encoding = source->encoding.name;
    bool marked = bytes[0] == CSV_BAD_BYTE_MARKER && source->encoding.kind != CSV_ENCODING_UTF8;

    if (bytes[0] != '\0')
        return (CsvProblem){
            ERRCODE_CHARACTER_NOT_IN_REPERTOIRE,
            psprintf("invalid byte sequence for encoding \"%s\": 0x%02x", encoding,
                     marked ? (bytes[1] & 15) << 4 | (bytes[2] & 15) : bytes[0]),
            psprintf("invalid byte sequence for encoding \"%s\"", encoding),
            .hint = "Set option \"encoding\" to the encoding that the file was saved in, such as "
                    "'WIN1252'."};
    return (CsvProblem){ERRCODE_CHARACTER_NOT_IN_REPERTOIRE, "found a NUL byte",
                        .hint =
                            unmarked_utf16(text, at)
                                ? psprintf("This looks like UTF-16 without a byte-order mark: set "
                                           "option \"encoding\" to '%s'.",
                                           unmarked_utf16(text, at))
                                : "Set option \"nul_bytes\" to 'strip' to drop them, or "
                                  "\"encoding\" if the file is UTF-16."};
}

CsvProblem csv_problem_broken_quote(const CsvSource *source, uint32 start, const CsvRecord *record)
{
    const CsvReader *reader = &source->reader;
    const char *data = reader->text.data;
    const char backslash_quote[] = {'\\', (char) reader->dialect.quote};
    bool stray = record->kind == CSV_RECORD_STRAY_QUOTE;
    CsvProblem problem = {ERRCODE_BAD_COPY_FILE_FORMAT,
                          stray ? "stray quote in a quoted field" : "unterminated quoted field"};

    if (reader->dialect.escape != '\\' &&
        memmem(data + start, record->end - start, backslash_quote, 2))
        problem.hint = "A backslash stands before a quote: set option \"escape\" to '\\'.";
    else if (stray)
        problem.hint =
            "If the file escapes its quotes, set option \"escape\". To keep the quote as "
            "data, set \"stray_quotes\" to 'keep', or \"quote\" to ''.";
    else if (reader->abandoned)
        problem.hint =
            "No closing quote came within \"max_record_size\". Raise that option if the "
            "field is so long, or set \"quote\" to '' if the file does not quote fields.";
    else
        problem.hint = "The file may be cut short. If it does not quote fields, set option "
                       "\"quote\" to ''.";
    return problem;
}

CsvProblem csv_problem_overlong(const CsvSource *source)
{
    return (CsvProblem){ERRCODE_PROGRAM_LIMIT_EXCEEDED,
                        psprintf("record is longer than max_record_size (" INT64_FORMAT " bytes)",
                                 source->table->options.max_record_size),
                        .hint =
                            "Raise option \"max_record_size\", or look for an unclosed quote or a "
                            "wrong \"line_end\"."};
}

static const char *slot_name(const CsvSource *source, int slot)
{
    return source->table->columns[source->table->slot_columns[slot]].name;
}

static CsvProblem describe_missing(const CsvSource *source)
{
    StringInfoData names;
    int count = 0;

    initStringInfo(&names);
    for (int slot = 0; slot < source->table->rules.count; slot++)
        if (source->layout.fields[slot] == CSV_NO_FIELD && ++count <= LISTED_COLUMNS)
            appendStringInfo(&names, "%s\"%s\"", count > 1 ? ", " : "", slot_name(source, slot));
    return (CsvProblem){
        ERRCODE_BAD_COPY_FILE_FORMAT,
        psprintf("the header lacks column%s %s%s", count > 1 ? "s" : "", names.data,
                 count > LISTED_COLUMNS ? " and more" : ""),
        .hint = "Set column option \"field\" to the header's name for it, \"missing_columns\" to "
                "'null' to read NULL, or \"header\" to say whether this line is a header."};
}

static CsvProblem describe_mismatch(const CsvSource *source)
{
    const CsvHeader *header = &source->layout.header;
    const CsvLayoutRules *rules = &source->table->rules;
    CsvProblem problem = {ERRCODE_BAD_COPY_FILE_FORMAT,
                          psprintf("wrong number of fields in header line: got %u, expected %d",
                                   source->layout.has_header ? header->count : 0, rules->count),
                          .hint = "Option \"header\" 'match' wants exactly the columns' names, in "
                                  "order; 'true' is more lenient."};

    if (!source->layout.has_header || header->count != (uint32) rules->count)
        return problem;
    for (int slot = rules->count - 1; slot >= 0; slot--) {
        if (csv_span_equal(header->fields[slot].text, rules->names[slot]))
            continue;
        problem.discreet_reason =
            psprintf("column name mismatch in header line field %d", slot + 1);
        problem.reason = psprintf("%s: got \"%s\"", problem.discreet_reason,
                                  csv_excerpt(header->fields[slot].text));
        problem.column = slot_name(source, slot);
    }
    return problem;
}

static CsvProblem describe_layout(const CsvSource *source, CsvLayoutProblem problem)
{
    const CsvLayout *layout = &source->layout;

    switch (problem) {
    case CSV_LAYOUT_TOO_WIDE:
        return (CsvProblem){ERRCODE_PROGRAM_LIMIT_EXCEEDED,
                            psprintf("the header has more than %d fields", CSV_MAX_HEADER_FIELDS)};
    case CSV_LAYOUT_BROKEN_HEADER:
        return csv_problem_broken_quote(source, layout->header.start, &layout->header.record);
    case CSV_LAYOUT_SEP_CONFLICTS:
        return (CsvProblem){ERRCODE_BAD_COPY_FILE_FORMAT,
                            "the sep= line contradicts option \"delimiter\"",
                            .hint = "Drop the option to follow the line, or set \"skip_lines\"."};
    case CSV_LAYOUT_MISSING:
        return describe_missing(source);
    case CSV_LAYOUT_MISPLACED:
        return (CsvProblem){ERRCODE_BAD_COPY_FILE_FORMAT,
                            psprintf("%s, and names this one at field %d instead of %d",
                                     describe_missing(source).reason,
                                     layout->fields[layout->column] + 1, layout->column + 1),
                            .hint =
                                "Match every column by name, with column option \"field\" or "
                                "\"missing_columns\", or by position, with \"header\" 'false' and "
                                "\"skip_lines\" '1'.",
                            .column = slot_name(source, layout->column)};
    case CSV_LAYOUT_AMBIGUOUS:
        return (CsvProblem){ERRCODE_AMBIGUOUS_COLUMN, "several header fields match the column",
                            .hint = "Set column option \"field\" to the exact text of one of them.",
                            .column = slot_name(source, layout->column)};
    case CSV_LAYOUT_MISMATCH:
        return describe_mismatch(source);
    default:
        return csv_problem_overlong(source);
    }
}

void csv_source_check_layout(const CsvSource *source, CsvLayoutProblem problem)
{
    const CsvLayout *layout = &source->layout;
    const CsvHeader *header = &layout->header;
    CsvProblem described;

    /* A header that cannot be read may hide a wrong order of columns, so no mode passes it. */
    if (layout->bad_byte >= 0)
        described = csv_problem_bad_byte(source, (uint32) layout->bad_byte);
    else if (problem != CSV_LAYOUT_FINE)
        described = describe_layout(source, problem);
    else
        return;
    described.line = layout->line;
    if (layout->has_header)
        described.detail = psprintf("The header is: %s",
                                    csv_excerpt((CsvSpan){source->reader.text.data + header->start,
                                                          header->record.end - header->start}));
    csv_problem_raise(source, &described);
}
