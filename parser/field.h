/* From a field as it is written to the text that it stands for. */
#ifndef CSV_PARSER_FIELD_H
#define CSV_PARSER_FIELD_H

#include "parser/index.h"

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

/*
 * Takes about CSV_POLL_BYTES off a stripped field, writes their text and returns its size. `out`
 * must have room for the field and its padding, apart from both.
 */
uint32_t csv_field_unescape_some(const CsvKernel *kernel, const CsvDialect *dialect, CsvSpan *rest,
                                 bool quoted, char *out);

/* All steps at once. The result lies in the field or in `scratch`, which is as `out` above. */
CsvSpan csv_field_text(const CsvKernel *kernel, const CsvDialect *dialect, CsvSpan field,
                       char *scratch);

#endif
