#include "parser/field.h"

#include "parser/grammar.h"

static uint32_t unescape_quoted(const CsvDialect *dialect, CsvSpan field, char *out)
{
    const char *at = field.data;
    const char *end = at + field.size;
    char *start = out;

    while (at < end) {
        /* Without an escape byte, only quotes interrupt the copy. */
        const char *stop =
            dialect->escape == CSV_NO_BYTE ? memchr(at, dialect->quote, end - at) : at;
        int byte;

        if (!stop)
            stop = end;
        while (stop < end && (unsigned char) *stop != dialect->quote &&
               (unsigned char) *stop != dialect->escape)
            stop++;
        memcpy(out, at, stop - at);
        out += stop - at;
        if (stop == end)
            break;
        byte = (unsigned char) *stop;
        at = stop + (stop + 1 < end && (stop[1] == dialect->quote || stop[1] == byte));
        *out++ = *at++;
    }
    return (uint32_t) (out - start);
}

static uint32_t unescape_unquoted(const CsvDialect *dialect, CsvSpan field, char *out)
{
    CsvText text = {.data = field.data, .size = field.size};
    uint32_t size = 0;

    for (uint32_t at = 0; at < field.size; at++) {
        at += (unsigned char) field.data[at] == dialect->escape &&
              csv_grammar_protects(dialect, &text, at + 1);
        out[size++] = field.data[at];
    }
    return size;
}

uint32_t csv_field_unescape(const CsvDialect *dialect, CsvSpan field, bool quoted, char *out)
{
    return quoted ? unescape_quoted(dialect, field, out) : unescape_unquoted(dialect, field, out);
}

CsvSpan csv_field_text(const CsvDialect *dialect, CsvSpan field, char *scratch)
{
    bool quoted = csv_field_strip(dialect, &field);

    if (!csv_field_has_escapes(dialect, field, quoted))
        return field;
    return (CsvSpan){scratch, csv_field_unescape(dialect, field, quoted, scratch)};
}
