/*
 * The grammar of a record, one byte at a time. The kernels are tested against it, and hand it
 * what they do not take: comment lines, broken quotes and a last record without a line end.
 */
#ifndef CSV_PARSER_GRAMMAR_H
#define CSV_PARSER_GRAMMAR_H

#include "parser/dialect.h"

/* Long loops poll their caller once in this many bytes. */
#define CSV_POLL_BYTES (1u << 20)

/* A field with a stray quote may run over this many lines that seem to open another field. */
#define CSV_MAX_OPENINGS 32

typedef enum CsvTextEnd {
    CSV_TEXT_CONTINUES,
    CSV_TEXT_ENDS,
    CSV_TEXT_ABANDONED /* it continues, but the caller will hold no more of one record */
} CsvTextEnd;

typedef struct CsvText {
    const char *data;
    uint32_t size;
    CsvTextEnd end;
    void (*poll)(void); /* may leave by longjmp */
} CsvText;

/* For a loop that takes one byte at a time, in either direction. */
static inline void csv_text_poll_at(const CsvText *text, uint32_t at)
{
    if (CSV_UNLIKELY(at % CSV_POLL_BYTES == 0))
        text->poll();
}

typedef enum CsvRecordKind {
    CSV_RECORD_INCOMPLETE,
    CSV_RECORD_FIELDS,
    CSV_RECORD_COMMENT,
    CSV_RECORD_STRAY_QUOTE,
    CSV_RECORD_UNCLOSED_QUOTE
} CsvRecordKind;

typedef struct CsvRecord {
    CsvRecordKind kind;
    uint32_t end;  /* where its line end begins */
    uint32_t next; /* where the following record begins */
    uint32_t fields;
    uint32_t broken_field; /* the first field with a broken quote, */
    uint32_t broken_at;    /* and that quote */
} CsvRecord;

/* Receives each field as it is written, quotes and padding included. */
typedef void (*CsvFieldSink)(void *context, uint32_t start, uint32_t end);

/*
 * Reads the record at `start`. The sink, if any, may have been called for a record that turns out
 * incomplete or broken.
 *
 * A quoted field with a stray quote runs on to its closing quote. If the text ends first, or a
 * later line opens a quoted field, it was never closed, and its record ends with the line on which
 * it opened. So one broken quote costs one record. Where those later quotes could be data (they are
 * doubled, or stray quotes are kept) it takes more than CSV_MAX_OPENINGS such lines. Without that
 * bound, each of many broken records would be read to the end of the text.
 */
CsvRecord csv_grammar_record(const CsvDialect *dialect, const CsvText *text, uint32_t start,
                             CsvFieldSink sink, void *context);

/* Finds the end of the line at `start`, whatever quotes it holds. */
CsvRecord csv_grammar_line(CsvLineEnd line_end, const CsvText *text, uint32_t start);

/* The size of the line end at `at`, or 0. */
static inline uint32_t csv_grammar_line_end(CsvLineEnd line_end, const CsvText *text, uint32_t at)
{
    if (CSV_LIKELY(text->data[at] > '\r'))
        return 0;
    if (text->data[at] == '\n')
        return line_end != CSV_LINE_END_CRLF;
    if (text->data[at] != '\r' || line_end == CSV_LINE_END_LF)
        return 0;
    if (at + 1 < text->size && text->data[at + 1] == '\n')
        return 2;
    return line_end == CSV_LINE_END_ANY;
}

/* Whether only padding lies between `at` and the end of its field. */
static inline bool csv_grammar_field_ends(const CsvDialect *dialect, const CsvText *text,
                                          uint32_t at)
{
    for (; at < text->size; at++) {
        if (csv_marker_at(&dialect->delimiter, text->data + at, text->data + text->size))
            return true;
        if (text->data[at] != ' ')
            return csv_grammar_line_end(dialect->line_end, text, at) > 0;
        csv_text_poll_at(text, at);
    }
    return true;
}

typedef enum CsvQuoteRole {
    CSV_QUOTE_CLOSES,
    CSV_QUOTE_DOUBLED,
    CSV_QUOTE_STRAY
} CsvQuoteRole;

/*
 * What the quote at `at`, inside a quoted field, does. Stray quotes tend to pair up, so after an
 * odd number of them the last two quotes of "say "hi"" are a stray one and a closing one.
 */
static inline CsvQuoteRole csv_grammar_quote_role(const CsvDialect *dialect, const CsvText *text,
                                                  uint32_t at, bool odd_strays)
{
    if (at + 1 < text->size && text->data[at + 1] == text->data[at])
        return odd_strays && csv_grammar_field_ends(dialect, text, at + 2) ? CSV_QUOTE_STRAY
                                                                           : CSV_QUOTE_DOUBLED;
    return csv_grammar_field_ends(dialect, text, at + 1) ? CSV_QUOTE_CLOSES : CSV_QUOTE_STRAY;
}

/* Whether the escape before `at` protects it, outside quotes. */
static inline bool csv_grammar_protects(const CsvDialect *dialect, const CsvText *text, uint32_t at)
{
    return at < text->size &&
           ((unsigned char) text->data[at] == dialect->escape ||
            csv_grammar_line_end(dialect->line_end, text, at) > 0 ||
            csv_marker_at(&dialect->delimiter, text->data + at, text->data + text->size));
}

#endif
