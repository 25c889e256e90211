#include "parser/field.h"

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

uint32_t csv_field_unescape_some(const CsvKernel *kernel, const CsvDialect *dialect, CsvSpan *rest,
                                 bool quoted, char *out)
{
    uint32_t share = rest->size < CSV_POLL_BYTES ? rest->size : CSV_POLL_BYTES;

    return (quoted ? kernel->unescape : unescape_unquoted)(dialect, rest, share, out);
}

CsvSpan csv_field_text(const CsvKernel *kernel, const CsvDialect *dialect, CsvSpan field,
                       char *scratch)
{
    bool quoted = csv_field_strip(dialect, &field);
    CsvSpan text = {scratch, 0};

    if (!csv_field_has_escapes(dialect, field, quoted))
        return field;
    while (field.size > 0)
        text.size += csv_field_unescape_some(kernel, dialect, &field, quoted, scratch + text.size);
    return text;
}
