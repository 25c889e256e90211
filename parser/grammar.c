#include "parser/grammar.h"

#include "parser/bits.h"

typedef struct Walk {
    const CsvDialect *dialect;
    const CsvText *text;
    uint32_t at;
    uint32_t next_poll;
    CsvRecord record;
} Walk;

/* The byte at the walk's position, or CSV_NO_BYTE at the end of the text. */
static inline int peek(Walk *walk)
{
    if (CSV_UNLIKELY(walk->at >= walk->next_poll)) {
        walk->next_poll = walk->at + CSV_POLL_BYTES;
        walk->text->poll();
    }
    return walk->at < walk->text->size ? (unsigned char) walk->text->data[walk->at] : CSV_NO_BYTE;
}

static inline bool delimiter_at(const Walk *walk, uint32_t at)
{
    const CsvText *text = walk->text;

    return csv_marker_at(&walk->dialect->delimiter, text->data + at, text->data + text->size);
}

/* Ends the record at `at`. A final CR may be half a line end, so it waits for more text. */
static CsvRecord end_record(CsvRecord record, CsvLineEnd line_end, const CsvText *text, uint32_t at)
{
    record.end = at;
    record.next = at < text->size ? at + csv_grammar_line_end(line_end, text, at) : at;
    if (text->end != CSV_TEXT_ENDS &&
        (at == text->size || (at + 1 == text->size && text->data[at] == '\r')))
        record.kind = CSV_RECORD_INCOMPLETE;
    return record;
}

static inline bool has_line_break(uint64_t word)
{
    return csv_zero_bytes(word ^ CSV_BYTES('\n')) | csv_zero_bytes(word ^ CSV_BYTES('\r'));
}

CsvRecord csv_grammar_line(CsvLineEnd line_end, const CsvText *text, uint32_t start)
{
    uint32_t at = start;

    for (uint32_t steps = 1; at < text->size && csv_grammar_line_end(line_end, text, at) == 0;
         steps++) {
        at += text->size - at >= 8 && !has_line_break(csv_load_word(text->data + at)) ? 8 : 1;
        csv_text_poll_at(text, steps);
    }
    return end_record((CsvRecord){.kind = CSV_RECORD_COMMENT}, line_end, text, at);
}

static void note_broken_quote(Walk *walk, CsvRecordKind kind, uint32_t at)
{
    if (walk->record.kind != CSV_RECORD_FIELDS)
        return;
    walk->record.kind = kind;
    walk->record.broken_field = walk->record.fields;
    walk->record.broken_at = at;
}

/* Whether the run of quotes that holds `at` would open a field, were it outside quotes. */
static bool looks_like_opening(const Walk *walk, uint32_t line_start, uint32_t at)
{
    const char *data = walk->text->data;
    uint32_t delimiter_size = walk->dialect->delimiter.size;

    for (; at > line_start && data[at - 1] == walk->dialect->quote; at--)
        csv_text_poll_at(walk->text, at);
    for (; at > line_start; at--) {
        if (at - line_start >= delimiter_size && delimiter_at(walk, at - delimiter_size))
            return true;
        if (data[at - 1] != ' ')
            return false;
        csv_text_poll_at(walk->text, at);
    }
    return true;
}

/* Whether the doubled quote at `at` ends a run that more of its field follows. */
static bool precedes_text(const Walk *walk, uint32_t at)
{
    return !csv_grammar_field_ends(walk->dialect, walk->text, at + 2) &&
           walk->text->data[at + 2] != walk->dialect->quote;
}

/* Steps from an opening quote to just past the closing one; false if there is none. */
static bool step_quoted(Walk *walk)
{
    const CsvDialect *dialect = walk->dialect;
    const CsvText *text = walk->text;
    uint32_t later_line = 0, counted_line = 0;
    uint32_t strays = 0, openings = 0;
    int byte;

    for (walk->at++; (byte = peek(walk)) != CSV_NO_BYTE; walk->at++) {
        if (byte == dialect->escape) {
            int next = (unsigned char) text->data[walk->at + 1];

            walk->at += walk->at + 1 < text->size && (next == dialect->quote || next == byte);
        } else if (byte == dialect->quote) {
            CsvQuoteRole role = csv_grammar_quote_role(dialect, text, walk->at, strays % 2);
            bool breaks = role == CSV_QUOTE_STRAY && !dialect->keep_stray_quotes;

            if (role == CSV_QUOTE_CLOSES) {
                walk->at++;
                return true;
            }
            strays += role == CSV_QUOTE_STRAY;
            if (later_line > 0 && strays > 0 &&
                (role == CSV_QUOTE_STRAY || precedes_text(walk, walk->at)) &&
                looks_like_opening(walk, later_line, walk->at)) {
                openings += later_line != counted_line;
                counted_line = later_line;
                if (breaks || openings > CSV_MAX_OPENINGS)
                    return false;
            }
            if (breaks)
                note_broken_quote(walk, CSV_RECORD_STRAY_QUOTE, walk->at);
            walk->at += role == CSV_QUOTE_DOUBLED;
        } else if (csv_grammar_line_end(dialect->line_end, text, walk->at) > 0) {
            later_line = walk->at + csv_grammar_line_end(dialect->line_end, text, walk->at);
        }
    }
    return false;
}

/* Steps to the delimiter or line end that ends the field. */
static void step_unquoted(Walk *walk)
{
    const CsvDialect *dialect = walk->dialect;
    const CsvText *text = walk->text;
    int byte;

    for (; (byte = peek(walk)) != CSV_NO_BYTE; walk->at++) {
        if (byte > '\r' && (char) byte != dialect->delimiter.bytes[0] && byte != dialect->escape)
            continue;
        if (delimiter_at(walk, walk->at) ||
            csv_grammar_line_end(dialect->line_end, text, walk->at) > 0)
            return;
        if (dialect->escape_unquoted && byte == dialect->escape &&
            csv_grammar_protects(dialect, text, walk->at + 1))
            walk->at += csv_grammar_line_end(dialect->line_end, text, walk->at + 1) == 2 ? 2 : 1;
    }
}

/* Ends a record whose field, opened at `opening`, is never closed. */
static CsvRecord cut_unclosed(Walk *walk, uint32_t opening)
{
    const CsvText *text = walk->text;
    CsvRecord line;

    /* Whether a quote is stray depends on the bytes after it, which may be yet to come. */
    if (text->end == CSV_TEXT_CONTINUES &&
        csv_grammar_line(walk->dialect->line_end, text, walk->at).kind == CSV_RECORD_INCOMPLETE)
        return (CsvRecord){.kind = CSV_RECORD_INCOMPLETE};
    line = csv_grammar_line(walk->dialect->line_end, text, opening);
    if (walk->record.broken_at > line.end)
        walk->record.kind = CSV_RECORD_FIELDS; /* that quote belongs to a later record */
    note_broken_quote(walk, CSV_RECORD_UNCLOSED_QUOTE, opening);
    return end_record(walk->record, walk->dialect->line_end, text, line.end);
}

CsvRecord csv_grammar_record(const CsvDialect *dialect, const CsvText *text, uint32_t start,
                             CsvFieldSink sink, void *context)
{
    Walk walk = {dialect, text, start, start + CSV_POLL_BYTES, {.kind = CSV_RECORD_FIELDS}};

    if (csv_marker_at(&dialect->comment, text->data + start, text->data + text->size))
        return csv_grammar_line(dialect->line_end, text, start);
    for (;; walk.at += dialect->delimiter.size) {
        uint32_t field_start = walk.at;

        while (peek(&walk) == ' ' && !delimiter_at(&walk, walk.at))
            walk.at++;
        if (dialect->quote != CSV_NO_BYTE && peek(&walk) == dialect->quote) {
            uint32_t opening = walk.at;

            if (!step_quoted(&walk))
                return cut_unclosed(&walk, opening);
        }
        step_unquoted(&walk);
        if (sink)
            sink(context, field_start, walk.at);
        walk.record.fields++;
        if (!delimiter_at(&walk, walk.at))
            return end_record(walk.record, dialect->line_end, text, walk.at);
    }
}
