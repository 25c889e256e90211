#include "io/layout.h"

#include <strings.h>

#include "parser/field.h"
#include "parser/hash.h"

#define HEADER_SEARCH_LINES 20

/* The lines that a search passes are held, and no titles are longer than this in all. */
#define HEADER_SEARCH_BYTES (1u << 20)

const char csv_usual_delimiters[] = ",;\t|";

/* False at the end of the text, or if the line is overlong. */
static bool read_line(CsvReader *reader, uint32_t start, CsvRecord *line)
{
    do
        *line = csv_grammar_line(reader->dialect.line_end, &reader->text, start);
    while (line->kind == CSV_RECORD_INCOMPLETE && csv_reader_grow(reader, start));
    *line = csv_reader_limit(reader, start, *line);
    return line->kind != CSV_RECORD_INCOMPLETE && start < reader->text.size;
}

/* Reads the next line of a search that has passed `passed` lines, unless it has gone far enough. */
static bool search_on(CsvReader *reader, int passed, uint32_t start, CsvRecord *line)
{
    return passed < HEADER_SEARCH_LINES && start - reader->next <= HEADER_SEARCH_BYTES &&
           read_line(reader, start, line);
}

static void move_to(CsvReader *reader, uint32_t at)
{
    reader->line += reader->kernel->count_lines(reader->text.data + reader->next, at - reader->next,
                                                reader->dialect.line_end);
    reader->next = at;
}

/* Moves past a line for good, so that any number of them take no memory. */
static void drop_line(CsvReader *reader, const CsvRecord *line)
{
    reader->host->poll();
    move_to(reader, line->next);
    if (reader->next > reader->text.size / 2 && reader->next > reader->read_size / 2)
        csv_reader_discard(reader);
}

static bool is_comment(const CsvReader *reader, uint32_t start)
{
    return csv_marker_at(&reader->dialect.comment, reader->text.data + start,
                         reader->text.data + reader->text.size);
}

static bool is_filler(const CsvReader *reader, uint32_t start, const CsvRecord *line)
{
    return is_comment(reader, start) ||
           csv_span_trim((CsvSpan){reader->text.data + start, line->end - start}).size == 0;
}

/* Drops comments, and blank lines unless they may be rows. */
static void drop_filler(CsvReader *reader, bool blank_is_row)
{
    CsvRecord line;

    while (
        read_line(reader, reader->next, &line) &&
        (blank_is_row ? is_comment(reader, reader->next) : is_filler(reader, reader->next, &line)))
        drop_line(reader, &line);
}

/* Reads Excel's "sep=;". False if it contradicts the table. */
static bool follow_sep_line(CsvReader *reader, bool *find_delimiter)
{
    CsvRecord line;
    CsvSpan text;

    if (!read_line(reader, reader->next, &line))
        return true;
    text = (CsvSpan){reader->text.data + reader->next, line.end - reader->next};
    if (text.size == 7 && text.data[0] == '"' && text.data[6] == '"')
        text = (CsvSpan){text.data + 1, 5};
    if (text.size != 5 || strncasecmp(text.data, "sep=", 4) != 0 ||
        !(text.data[4] == '\t' || (text.data[4] >= ' ' && text.data[4] < 0x7F)) ||
        text.data[4] == reader->dialect.quote || text.data[4] == reader->dialect.escape)
        return true;
    if (*find_delimiter)
        reader->dialect.delimiter = (CsvMarker){{text.data[4]}, 1};
    else if (reader->dialect.delimiter.size != 1 ||
             reader->dialect.delimiter.bytes[0] != text.data[4])
        return false;
    *find_delimiter = false;
    drop_line(reader, &line);
    return true;
}

typedef struct Candidate {
    CsvMarker delimiter;
    uint32_t start;
    CsvNaming naming;
} Candidate;

/* The filled fields of a line above the header. Broken quotes do not count against a title. */
static uint32_t title_weight(const CsvHeader *header)
{
    uint32_t filled = csv_header_filled(header);

    return filled > 1 ? filled : 0;
}

/* Looks down the file, in the reader's dialect, for a line that names more columns than `best`. */
static void search_lines(CsvLayout *layout, CsvReader *reader, const CsvLayoutRules *rules,
                         int lines, Candidate *best)
{
    CsvHeader *header = &layout->header;
    uint32_t start = reader->next;
    uint32_t heaviest_title = 0;
    bool titled = false;
    CsvRecord line;

    for (int i = 0; lines > 0 && search_on(reader, i, start, &line); i++) {
        if (is_filler(reader, start, &line)) {
            start = line.next;
            continue;
        }
        if (!csv_header_read(header, reader, start))
            return;
        /* One field below other lines is likelier a value than a header. */
        if (!titled || (header->count > 1 && 2 * heaviest_title < header->count)) {
            CsvNaming naming = csv_header_match(header, rules->names, rules->count, layout->fields);
            int named = naming.named;

            if (named > best->naming.named &&
                (named == rules->count || !titled || rules->missing_columns))
                *best = (Candidate){reader->dialect.delimiter, start, naming};
            if (named == rules->count)
                return;
        }
        if (title_weight(header) > heaviest_title)
            heaviest_title = title_weight(header);
        titled = true;
        start = header->record.next;
        lines--;
    }
}

/* The line and delimiter that name the most columns. The first line has the first say. */
static Candidate search_header(CsvLayout *layout, CsvReader *reader, const CsvLayoutRules *rules,
                               bool find_delimiter)
{
    Candidate best = {reader->dialect.delimiter, reader->next, {0}};

    for (int pass = 0; pass <= rules->find_titles; pass++) {
        for (const char *byte = csv_usual_delimiters; *byte && best.naming.named < rules->count;
             byte++) {
            if (find_delimiter)
                reader->dialect.delimiter = (CsvMarker){{*byte}, 1};
            if (!find_delimiter ||
                (*byte != reader->dialect.quote && *byte != reader->dialect.escape))
                search_lines(layout, reader, rules, pass == 0 ? 1 : HEADER_SEARCH_LINES, &best);
            if (!find_delimiter)
                break;
        }
    }
    return best;
}

static bool spaces_follow_delimiters(const CsvHeader *header, const CsvReader *reader)
{
    for (uint32_t i = 1; i < header->count; i++) {
        const CsvHeaderField *field = &header->fields[i];
        bool trailing = i > 1 && i + 1 == header->count && field->start == field->end;

        if (reader->text.data[field->start] != ' ' && !trailing)
            return false;
    }
    return header->count > 1;
}

static void match_by_position(CsvLayout *layout, const CsvLayoutRules *rules)
{
    for (int i = 0; i < rules->count; i++)
        layout->fields[i] = i;
    layout->width = rules->count;
}

/* Whether the first record has a field for every column, though the header has not. */
static bool rows_fill_table(CsvLayout *layout, CsvReader *reader, const CsvLayoutRules *rules)
{
    return csv_header_read(&layout->first_record, reader, reader->next) &&
           layout->first_record.count == (uint32_t) rules->count;
}

/* Takes a header that does not name every column by position, unless that is plainly wrong. */
static CsvLayoutProblem adopt_by_position(CsvLayout *layout, CsvReader *reader,
                                          const CsvLayoutRules *rules, int named)
{
    const CsvHeader *header = &layout->header;

    if (rules->missing_columns || (named > 0 && header->count < (uint32_t) rules->count &&
                                   !rows_fill_table(layout, reader, rules)))
        return CSV_LAYOUT_MISSING;
    for (layout->column = 0; layout->column < rules->count; layout->column++)
        if (layout->fields[layout->column] != CSV_NO_FIELD &&
            layout->fields[layout->column] != layout->column)
            return CSV_LAYOUT_MISPLACED;
    for (uint32_t i = 0; i < header->count; i++)
        layout->signature = csv_hash_mix(layout->signature + 1, header->fields[i].key) | 1;
    match_by_position(layout, rules);
    return CSV_LAYOUT_FINE;
}

/* A search that names every column stops there, and leaves that header read and matched. */
static CsvLayoutProblem adopt_header(CsvLayout *layout, CsvReader *reader,
                                     const CsvLayoutRules *rules, CsvNaming naming)
{
    CsvHeader *header = &layout->header;
    bool matched = naming.named > 0 && naming.named == rules->count;
    uint32_t size, valid;

    layout->line = reader->line;
    if (!matched && !csv_header_read(header, reader, reader->next)) {
        match_by_position(layout, rules);
        if (header->record.kind == CSV_RECORD_INCOMPLETE)
            return CSV_LAYOUT_OVERLONG;
        return rules->header == CSV_HEADER_MATCH ? CSV_LAYOUT_MISMATCH : CSV_LAYOUT_FINE;
    }
    layout->has_header = true;
    size = header->record.end - header->start;
    valid = reader->kernel->valid_prefix(reader->text.data + header->start, size);
    layout->bad_byte = valid < size ? (int64_t) header->start + valid : -1;
    if (header->record.kind != CSV_RECORD_FIELDS)
        return CSV_LAYOUT_BROKEN_HEADER;
    if (header->record.fields > header->count)
        return CSV_LAYOUT_TOO_WIDE;
    if (rules->find_trim && spaces_follow_delimiters(header, reader)) {
        reader->dialect.trim = true;
        csv_header_read(header, reader, reader->next);
        matched = false;
    }
    move_to(reader, header->record.next);
    if (!matched)
        naming = csv_header_match(header, rules->names, rules->count, layout->fields);
    layout->width = header->count;
    layout->column = naming.ambiguous;
    if (rules->header == CSV_HEADER_MATCH) {
        header->count -= header->count == (uint32_t) rules->count + 1 &&
                         header->fields[rules->count].text.size == 0;
        if (!csv_header_is(header, rules->names, rules->count))
            return CSV_LAYOUT_MISMATCH;
        header->count = layout->width;
        return CSV_LAYOUT_FINE;
    }
    if (naming.named == rules->count || (naming.named > 0 && rules->missing_columns))
        return naming.ambiguous >= 0 ? CSV_LAYOUT_AMBIGUOUS : CSV_LAYOUT_FINE;
    if (rules->header == CSV_HEADER_UNSET)
        return CSV_LAYOUT_MISSING;
    return adopt_by_position(layout, reader, rules, naming.named);
}

static bool ends_in_empty_field(const CsvHeader *record, const CsvReader *reader)
{
    const CsvHeaderField *last = &record->fields[record->count - 1];

    return csv_span_trim((CsvSpan){reader->text.data + last->start, last->end - last->start})
               .size == 0;
}

/* The first data record says whether lines end in a delimiter. The header's need not agree. */
static void settle_width(CsvLayout *layout, CsvReader *reader, const CsvLayoutRules *rules)
{
    const CsvHeader *header = &layout->header;
    CsvHeader *record = &layout->first_record;
    bool header_has_surplus = layout->has_header && layout->width > 1 &&
                              layout->width == header->record.fields &&
                              ends_in_empty_field(header, reader);
    uint32_t start;
    CsvRecord line;

    for (int i = 0; i < rules->count; i++)
        header_has_surplus &= layout->fields[i] != (int32_t) layout->width - 1;
    drop_filler(reader, layout->width == 1);
    start = reader->next;
    for (int i = 0; search_on(reader, i, start, &line) && is_filler(reader, start, &line); i++)
        start = line.next;
    if (!csv_header_read(record, reader, start) || record->count == 0)
        return;
    if (header_has_surplus && record->record.fields == layout->width - 1)
        layout->width--;
    layout->surplus = !rules->long_rows && record->record.fields == layout->width + 1 &&
                      ends_in_empty_field(record, reader);
}

static bool skip_lines(CsvReader *reader, int64_t count)
{
    CsvRecord line = {.kind = CSV_RECORD_COMMENT};

    for (; count > 0 && read_line(reader, reader->next, &line); count--)
        drop_line(reader, &line);
    return line.kind != CSV_RECORD_INCOMPLETE;
}

CsvLayoutProblem csv_layout_read(CsvLayout *layout, CsvReader *reader, const CsvLayoutRules *rules)
{
    bool find_delimiter = rules->find_delimiter;
    bool has_header = rules->header == CSV_HEADER_TRUE || rules->header == CSV_HEADER_MATCH;
    CsvLayoutProblem problem = CSV_LAYOUT_FINE;
    Candidate best = {0};

    if (!layout->fields)
        layout->fields = csv_host_zeroed(reader->host, rules->count * sizeof *layout->fields);
    *layout = (CsvLayout){.fields = layout->fields,
                          .bad_byte = -1,
                          .header = layout->header,
                          .first_record = layout->first_record};
    if (!skip_lines(reader, rules->skip_lines))
        problem = CSV_LAYOUT_OVERLONG;
    else if (!follow_sep_line(reader, &find_delimiter))
        problem = CSV_LAYOUT_SEP_CONFLICTS;
    layout->line = reader->line;
    if (problem != CSV_LAYOUT_FINE)
        return problem;
    drop_filler(reader, rules->count == 1);
    if (rules->header != CSV_HEADER_FALSE) {
        CsvMarker given = reader->dialect.delimiter;

        best = search_header(layout, reader, rules, find_delimiter);
        has_header |= 2 * best.naming.named > rules->count ||
                      (best.naming.named > 0 && rules->missing_columns);
        reader->dialect.delimiter = has_header ? best.delimiter : given;
        move_to(reader, has_header ? best.start : reader->next);
    }
    if (has_header)
        problem = adopt_header(layout, reader, rules, best.naming);
    else
        match_by_position(layout, rules);
    if (problem == CSV_LAYOUT_FINE && layout->bad_byte < 0)
        settle_width(layout, reader, rules);
    return problem;
}
