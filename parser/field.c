#include "parser/field.h"

#include "parser/grammar.h"

static uint32_t unescape_quoted(const CsvDialect *dialect, CsvSpan *rest, uint32_t share, char *out)
{
    const char *at = rest->data;
    const char *limit = at + share, *end = at + rest->size;
    char *start = out;

    while (at < limit) {
        /* Without an escape byte, only quotes interrupt the copy. */
        const char *stop =
            dialect->escape == CSV_NO_BYTE ? memchr(at, dialect->quote, limit - at) : at;
        int byte;

        if (!stop)
            stop = limit;
        while (stop < limit && (unsigned char) *stop != dialect->quote &&
               (unsigned char) *stop != dialect->escape)
            stop++;
        memcpy(out, at, stop - at);
        out += stop - at;
        at = stop;
        if (stop == limit)
            break;
        byte = (unsigned char) *stop;
        at = stop + (stop + 1 < end && (stop[1] == dialect->quote || stop[1] == byte));
        *out++ = *at++;
    }
    *rest = (CsvSpan){at, (uint32_t) (end - at)};
    return (uint32_t) (out - start);
}

static uint32_t unescape_unquoted(const CsvDialect *dialect, CsvSpan *rest, uint32_t share,
                                  char *out)
{
    const CsvSpan field = *rest;
    CsvText text = {.data = field.data, .size = field.size};
    uint32_t at = 0, size = 0;

    for (; at < share; at++) {
        at += (unsigned char) field.data[at] == dialect->escape &&
              csv_grammar_protects(dialect, &text, at + 1);
        out[size++] = field.data[at];
    }
    *rest = (CsvSpan){field.data + at, field.size - at};
    return size;
}

uint32_t csv_field_unescape_some(const CsvDialect *dialect, CsvSpan *rest, bool quoted, char *out)
{
    uint32_t share = rest->size < CSV_POLL_BYTES ? rest->size : CSV_POLL_BYTES;

    return quoted ? unescape_quoted(dialect, rest, share, out)
                  : unescape_unquoted(dialect, rest, share, out);
}

uint32_t csv_field_unescape(const CsvDialect *dialect, CsvSpan field, bool quoted, char *out)
{
    uint32_t size = 0;

    while (field.size > 0)
        size += csv_field_unescape_some(dialect, &field, quoted, out + size);
    return size;
}

CsvSpan csv_field_text(const CsvDialect *dialect, CsvSpan field, char *scratch)
{
    bool quoted = csv_field_strip(dialect, &field);

    if (!csv_field_has_escapes(dialect, field, quoted))
        return field;
    return (CsvSpan){scratch, csv_field_unescape(dialect, field, quoted, scratch)};
}
