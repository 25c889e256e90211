/* From a field as it is written to the text that it stands for. */
#ifndef CSV_PARSER_FIELD_H
#define CSV_PARSER_FIELD_H

#include "parser/dialect.h"

/* Strips padding and enclosing quotes from a well-formed field; true if it was quoted. */
static inline bool csv_field_strip(const CsvDialect *dialect, CsvSpan *field)
{
    CsvSpan bare = csv_span_trim(*field);

    if (bare.size >= 2 && (unsigned char) bare.data[0] == dialect->quote) {
        *field = (CsvSpan){bare.data + 1, bare.size - 2};
        return true;
    }
    if (dialect->trim)
        *field = bare;
    return false;
}

/* Whether a stripped field may differ from its text. */
static inline bool csv_field_has_escapes(const CsvDialect *dialect, CsvSpan field, bool quoted)
{
    if (quoted && memchr(field.data, dialect->quote, field.size))
        return true;
    return dialect->escape != CSV_NO_BYTE && (quoted || dialect->escape_unquoted) &&
           memchr(field.data, dialect->escape, field.size);
}

/* Writes a stripped field's text to `out`, which holds field.size bytes; returns its size. */
uint32_t csv_field_unescape(const CsvDialect *dialect, CsvSpan field, bool quoted, char *out);

/* The same for about CSV_POLL_BYTES of the field, which it takes off *rest. */
uint32_t csv_field_unescape_some(const CsvDialect *dialect, CsvSpan *rest, bool quoted, char *out);

/* Both steps at once. The result lies in the field or in `scratch`, of field.size bytes. */
CsvSpan csv_field_text(const CsvDialect *dialect, CsvSpan field, char *scratch);

#endif
