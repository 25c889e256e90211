/* Finds the dialect under which a sample is most like a table. */
#ifndef CSV_INFER_SNIFFER_H
#define CSV_INFER_SNIFFER_H

#include "infer/sample.h"

/* The parts of a dialect that are left to inference. */
typedef struct CsvOpenParts {
    bool delimiter;
    bool quote;
    bool escape;
    bool escape_unquoted;
} CsvOpenParts;

/* Settles the open parts of `given`, which hold their defaults. */
CsvDialect csv_sniff_dialect(CsvSample *sample, const CsvDialect *given, CsvOpenParts open);

/* What a file's double quotes were found to be. */
typedef struct CsvQuoteTally {
    uint64_t stray;    /* records, when they are read as quoted */
    uint64_t unclosed; /* likewise, but for the last, which is a sign of a file cut short */
    uint64_t enclosed; /* fields that start and end with one, when they are not */
} CsvQuoteTally;

/* Whether the quotes are just characters, rather than quoting that has gone wrong. */
bool csv_quotes_are_data(const CsvDialect *dialect, CsvQuoteTally tally);

static inline bool csv_is_enclosed(CsvSpan text, char quote)
{
    text = csv_span_trim(text);
    return text.size >= 2 && text.data[0] == quote && text.data[text.size - 1] == quote;
}

#endif
