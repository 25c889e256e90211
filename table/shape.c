#include "postgres.h"

#include "common/hashfn.h"
#include "lib/stringinfo.h"
#include "miscadmin.h"

#include "table/access.h"
#include "table/problem.h"
#include "table/shape.h"
#include "table/transfer.h"

#define READ_SIZE 8192
#define MAX_TOP_SIZE ((uint64) 16 * 1024 * 1024)

/* How far back from the end an open quote or shift is looked for. */
#define TAIL_SIZE ((uint64) 256 * 1024)

#define SHIFT_OUT '\x0E'
#define SHIFT_IN '\x0F'
#define ESCAPE '\x1B'

static CsvSpan mark_of(const CsvEncoding *encoding)
{
    const CsvMark *mark = csv_marks;

    while (mark->encoding && strcmp(mark->encoding, encoding->name) != 0)
        mark++;
    return mark->bytes;
}

CsvShape csv_shape_fresh(const CsvTable *table)
{
    const CsvOptions *options = &table->options;
    CsvEncoding encoding = csv_options_encoding(options);
    bool marked = encoding.needs_mark || options->bom || options->spreadsheet;
    bool crlf = options->line_end == CSV_LINE_END_CRLF ||
                (options->line_end == CSV_LINE_END_ANY && options->spreadsheet);
    CsvShape shape = {
        .encoding =
            encoding.needs_mark ? csv_encoding_resolve(psprintf("%sLE", encoding.name)) : encoding,
        .dialect = csv_options_dialect(options),
        .line_end = crlf ? "\r\n" : "\n",
        .fields = palloc(table->rules.count * sizeof(int32)),
        .width = table->rules.count,
        .lacks_header = options->header != CSV_HEADER_FALSE,
    };

    if (marked)
        shape.mark = mark_of(&shape.encoding);
    for (int i = 0; i < table->rules.count; i++)
        shape.fields[i] = i;
    return shape;
}

/* The line end of the first record, or else of the line above it. */
static const char *line_end_of(const CsvSource *source, const char *fallback)
{
    const CsvReader *reader = &source->reader;
    const CsvRecord *first = &source->layout.first_record.record;
    uint32 next =
        first->next > first->end && first->next <= reader->text.size ? first->next : reader->next;
    const char *end = reader->text.data + next;

    if (reader->dialect.line_end != CSV_LINE_END_ANY || next == 0)
        return fallback;
    if (end[-1] == '\n')
        return next > 1 && end[-2] == '\r' ? "\r\n" : "\n";
    return end[-1] == '\r' ? "\r" : fallback;
}

static bool first_row_misfits(const CsvSource *source)
{
    const CsvHeader *row = &source->layout.first_record;

    return source->table->options.on_error == CSV_ON_ERROR_STOP && csv_header_filled(row) > 0 &&
           !csv_source_allows_width(source, row->record.fields);
}

static void take_layout(CsvShape *shape, const CsvSource *source)
{
    const CsvLayout *layout = &source->layout;

    shape->dialect = source->reader.dialect;
    shape->line_end = line_end_of(source, shape->line_end);
    memcpy(shape->fields, layout->fields, source->table->rules.count * sizeof(int32));
    shape->width = layout->width;
    shape->surplus = layout->surplus;
    shape->has_header = layout->has_header;
    shape->has_rows = source->reader.next < source->reader.text.size;
    shape->misfits = shape->has_rows && first_row_misfits(source);
    shape->lacks_header &= !shape->has_header && !shape->has_rows;
    shape->by_position = layout->signature != 0;
    shape->top_size = source->data_offset;
    for (uint32 i = 0; layout->has_header && i < layout->header.count; i++) {
        CsvSpan name = layout->header.fields[i].text;

        shape->header_hash = hash_bytes_extended((const unsigned char *) name.data, (int) name.size,
                                                 shape->header_hash);
    }
}

CsvShape csv_shape_read(CsvSource *source, const CsvFile *file)
{
    CsvShape shape = csv_shape_fresh(source->table);

    if (file->state.size == 0)
        return shape;
    source->reader.read_size = READ_SIZE;
    csv_source_open(source, file);
    shape.encoding = source->encoding;
    shape.mark = source->mark_size > 0 ? mark_of(&source->encoding) : (CsvSpan){NULL, 0};
    shape.compressed = source->compressed;
    csv_source_start(source, READ_SIZE);
    /* A mark alone has no header for 'match' to find fault with. */
    if (source->reader.text.size > 0) {
        csv_source_check_layout(source, csv_source_read_layout(source));
        take_layout(&shape, source);
    }
    return shape;
}

static __attribute__((noreturn)) void refuse(const CsvSource *source, const char *reason,
                                             const char *hint)
{
    csv_problem_raise(
        source, &(CsvProblem){ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE, reason, .hint = hint});
}

CsvSpan csv_shape_top(CsvSource *source, const CsvShape *shape)
{
    CsvReader *reader = &source->reader;

    if (shape->top_size == 0)
        return (CsvSpan){"", 0};
    if (shape->top_size > MAX_TOP_SIZE)
        refuse(source, "cannot write to a file with more than 16MB above its first row", NULL);
    csv_source_open(source, source->file);
    csv_source_start(source, READ_SIZE);
    while (reader->text.size <= shape->top_size && csv_reader_grow(reader, reader->text.size))
        continue;
    return (CsvSpan){memcpy(palloc(shape->top_size), reader->text.data, shape->top_size),
                     shape->top_size};
}

bool csv_shape_ends_line(const CsvShape *shape, CsvSpan text)
{
    const CsvText whole = {.data = text.data, .size = text.size};
    const CsvLineEnd rule = shape->dialect.line_end;

    return text.size == 0 || csv_grammar_line_end(rule, &whole, text.size - 1) == 1 ||
           (text.size > 1 && csv_grammar_line_end(rule, &whole, text.size - 2) == 2);
}

typedef enum Ending {
    ENDING_WHOLE,
    ENDING_LACKS_LINE_END,
    ENDING_OPEN,
    ENDING_BAD_BYTE /* at the reader's `next` */
} Ending;

/* Tries what the grammar makes of the last, unfinished record once a line end and more follow. */
static Ending judge_rest(const CsvReader *reader, const CsvShape *shape)
{
    uint32 size = reader->text.size - reader->next;
    StringInfoData text;
    CsvRecord record;

    if (size == 0)
        return ENDING_WHOLE;
    initStringInfo(&text);
    appendBinaryStringInfo(&text, reader->text.data + reader->next, (int) size);
    appendStringInfo(&text, "%sx", shape->line_end);
    record = csv_grammar_record(
        &shape->dialect, &(CsvText){text.data, text.len, CSV_TEXT_CONTINUES, reader->text.poll}, 0,
        NULL, NULL);
    if (record.kind == CSV_RECORD_INCOMPLETE || record.next < size)
        return ENDING_OPEN;
    return record.next == size ? ENDING_WHOLE : ENDING_LACKS_LINE_END;
}

/* Moves the reader on to `end`, or to a byte at which a scan would stop. */
static bool pass_valid_bytes(CsvSource *source, uint32 end)
{
    CsvReader *reader = &source->reader;
    uint32 size = end - reader->next;

    if (source->table->options.on_error == CSV_ON_ERROR_STOP)
        size = reader->kernel->valid_prefix(reader->text.data + reader->next, size);
    reader->next += size;
    return reader->next == end;
}

/* Follows the records from `next` to the end, as if more were to come. */
static Ending read_to_end(CsvSource *source, const CsvShape *shape)
{
    CsvReader *reader = &source->reader;

    for (;;) {
        CsvText text = {reader->text.data, reader->text.size, CSV_TEXT_CONTINUES,
                        reader->text.poll};
        CsvRecord record = csv_grammar_record(&shape->dialect, &text, reader->next, NULL, NULL);

        if (record.kind != CSV_RECORD_INCOMPLETE) {
            if (record.kind == CSV_RECORD_FIELDS && !pass_valid_bytes(source, record.end))
                return ENDING_BAD_BYTE;
            reader->next = record.next;
            continue;
        }
        if (reader->text.end == CSV_TEXT_ENDS) {
            Ending ending = judge_rest(reader, shape);
            bool comment = csv_marker_at(&shape->dialect.comment, text.data + reader->next,
                                         text.data + text.size);

            return comment || pass_valid_bytes(source, text.size) ? ending : ENDING_BAD_BYTE;
        }
        csv_reader_discard(reader);
        if (!csv_reader_grow(reader, reader->next))
            return ENDING_OPEN;
    }
}

/* Takes the first line that starts in the tail for the start of a record. */
static Ending read_tail(CsvSource *source, const CsvShape *shape)
{
    CsvReader *reader = &source->reader;
    uint64 size = source->file->state.size;
    CsvRecord line;

    csv_source_open(source, source->file);
    (void) csv_source_load(source, size - TAIL_SIZE, size);
    line = csv_grammar_line(shape->dialect.line_end, &reader->text, 0);
    if (line.kind == CSV_RECORD_INCOMPLETE)
        return ENDING_OPEN;
    reader->next = line.next;
    return read_to_end(source, shape);
}

static Ending find_ending(CsvSource *source, const CsvShape *shape)
{
    Ending ending = ENDING_OPEN;

    if (!shape->has_rows)
        return csv_shape_ends_line(shape, csv_shape_top(source, shape)) ? ENDING_WHOLE
                                                                        : ENDING_LACKS_LINE_END;
    if (source->file->state.size > shape->top_size * shape->encoding.unit + TAIL_SIZE)
        ending = read_tail(source, shape);
    if (ending < ENDING_OPEN)
        return ending;
    /* The tail may have begun inside quotes or a shift, so only the whole file can show a fault. */
    (void) csv_shape_read(source, source->file);
    return read_to_end(source, shape);
}

/* New rows are encoded from the initial state, and would mean other characters in any other. */
static bool ends_shifted(const CsvSource *source, const char *encoding)
{
    bool escapes = strcmp(encoding, "ISO-2022-JP") == 0;
    uint64 size = source->file->state.size, count = Min(size, TAIL_SIZE);
    char *tail;

    if (!escapes && strcmp(encoding, "ISO-2022-KR") != 0 && strncmp(encoding, "IBM93", 5) != 0)
        return false;
    tail = palloc0(count + 1);
    if (!csv_transfer_read(source->fd, tail, count, size - count))
        csv_access_fail("read file", csv_file_shown(source->table, source->file));
    while (count-- > 0) {
        if (escapes && tail[count] == ESCAPE)
            return strncmp(tail + count + 1, "(B", 2) != 0;
        if (!escapes && (tail[count] == SHIFT_OUT || tail[count] == SHIFT_IN))
            return tail[count] == SHIFT_OUT;
    }
    return false;
}

bool csv_shape_check_end(CsvSource *source, const CsvShape *shape)
{
    const CsvReader *reader = &source->reader;
    Ending ending = find_ending(source, shape);

    if (ending == ENDING_OPEN)
        refuse(source, "cannot append to a file that ends in an open quote or escape",
               "Complete or remove its last record.");
    if (shape->misfits)
        refuse(source, "cannot append to a file whose first row has the wrong number of fields",
               "Check option \"delimiter\", and the table's columns.");
    /* The reader has stepped back over it. */
    if (reader->text.data[reader->text.size] == '\x1A')
        refuse(source, "cannot append to a file that ends in Ctrl-Z", "Remove that byte.");
    if (source->file->state.size % shape->encoding.unit != 0)
        refuse(source, "cannot append to a file that ends in half a character", NULL);
    if (ends_shifted(source, shape->encoding.name))
        refuse(source, "cannot append to a file that ends shifted to another character set",
               "End it with its encoding's sequence for shifting back.");
    /* A file that is not in the table's encoding would end up in two. */
    if (ending == ENDING_BAD_BYTE) {
        CsvProblem problem = csv_problem_bad_byte(source, reader->next);

        csv_problem_raise(source, &problem);
    }
    return ending == ENDING_LACKS_LINE_END;
}

bool csv_shape_continues(const CsvShape *file, const CsvShape *rows)
{
    if (file->compressed || strcmp(file->encoding.name, rows->encoding.name) != 0 ||
        strcmp(file->dialect.delimiter.bytes, rows->dialect.delimiter.bytes) != 0)
        return false;
    return file->lacks_header ||
           (file->header_hash == rows->header_hash && file->dialect.trim == rows->dialect.trim &&
            (!file->has_rows || (file->width == rows->width && file->surplus == rows->surplus)));
}
