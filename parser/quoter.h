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

/* What the caller knows of a text, beyond its bytes. */
typedef enum CsvQuoting {
    CSV_QUOTING_IF_NEEDED,
    CSV_QUOTING_PREFERRED,
    CSV_QUOTING_REQUIRED
} CsvQuoting;

void csv_quoter_init(CsvQuoter *quoter, const CsvDialect *dialect, bool quote_all);

/* The bytes that the calls below may use at `out`. */
static inline size_t csv_quoter_room(size_t text_size)
{
    return 4 * text_size + 3 * CSV_PADDING;
}

/* Writes a field and returns its end, or NULL if the dialect cannot hold the text. */
char *csv_quoter_write(const CsvQuoter *quoter, CsvSpan text, CsvQuoting quoting, char *out);

/* The same without quotes, as a marker must be written. */
char *csv_quoter_write_bare(const CsvQuoter *quoter, CsvSpan text, char *out);

/* Whether a text, first on its line, could pass for a comment, a mark or COPY's end of data. */
bool csv_quoter_misleads(const CsvQuoter *quoter, CsvSpan text);

/* Whether no text made of these bytes needs quotes, leaving aside spaces at its ends. */
bool csv_quoter_passes(const CsvQuoter *quoter, const char *bytes);

#endif
