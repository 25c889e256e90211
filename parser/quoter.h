/* From a text to a field that the grammar reads back as that text. */
#ifndef CSV_PARSER_QUOTER_H
#define CSV_PARSER_QUOTER_H

#include <stddef.h>

#include "parser/dialect.h"

typedef struct CsvQuoter {
    CsvDialect dialect;
    bool quote_all;
    bool special[256]; /* bytes that may not stand bare */
} CsvQuoter;

void csv_quoter_init(CsvQuoter *quoter, const CsvDialect *dialect, bool quote_all);

/* The bytes that the calls below may use at `out`. */
static inline size_t csv_quoter_room(size_t text_size)
{
    return 4 * text_size + 3 * CSV_PADDING;
}

/* Writes a field and returns its end, or NULL if the dialect cannot hold the text. */
char *csv_quoter_write(const CsvQuoter *quoter, CsvSpan text, bool prefer_quotes, char *out);

/* The same for a marker, which is known by its very bytes: without quotes or escapes. */
char *csv_quoter_write_marker(const CsvQuoter *quoter, CsvSpan marker, char *out);

/* Whether a text, first on its line, could pass for a comment, a mark or COPY's end of data. */
bool csv_quoter_misleads(const CsvQuoter *quoter, CsvSpan text);

/* Whether no text made of these bytes needs quotes, leaving aside spaces at its ends. */
bool csv_quoter_passes(const CsvQuoter *quoter, const char *bytes);

#endif
