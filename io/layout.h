/* Reads the top of a file: skipped lines, a sep= line, titles and the header. */
#ifndef CSV_IO_LAYOUT_H
#define CSV_IO_LAYOUT_H

#include "io/header.h"

typedef enum CsvHeaderRule {
    CSV_HEADER_UNSET,
    CSV_HEADER_TRUE,
    CSV_HEADER_FALSE,
    CSV_HEADER_MATCH
} CsvHeaderRule;

typedef struct CsvLayoutRules {
    CsvHeaderRule header;
    int64_t skip_lines;
    /* What the table leaves unset, for the header to settle: */
    bool find_delimiter;
    bool find_trim;
    bool find_titles;
    bool missing_columns;
    bool long_rows;
    /* Of the columns that take a field: */
    const CsvSpan *names;
    int count;
} CsvLayoutRules;

typedef enum CsvLayoutProblem {
    CSV_LAYOUT_FINE,
    CSV_LAYOUT_OVERLONG,
    CSV_LAYOUT_TOO_WIDE,
    CSV_LAYOUT_BROKEN_HEADER,
    CSV_LAYOUT_SEP_CONFLICTS,
    CSV_LAYOUT_MISSING,   /* the columns without a field */
    CSV_LAYOUT_MISPLACED, /* `column` is named at another position */
    CSV_LAYOUT_AMBIGUOUS, /* `column` is named twice */
    CSV_LAYOUT_MISMATCH   /* under CSV_HEADER_MATCH */
} CsvLayoutProblem;

/* Zero it before the first use. Its memory is the host's, and each file reuses it. */
typedef struct CsvLayout {
    int32_t *fields; /* for each name, or CSV_NO_FIELD */
    uint32_t width;  /* fields in a record, without the surplus one */
    bool surplus;    /* each record ends in one more field, which is empty */
    bool has_header;
    /* A hash of a header that is matched by position, so that files can be compared; else 0. */
    uint64_t signature;
    /* Where the header, or the problem, is: */
    uint64_t line;
    int64_t bad_byte; /* in the reader's text, or -1 */
    int column;
    CsvHeader header; /* valid until the reader reads again */
    CsvHeader first_record;
} CsvLayout;

/* Settles the reader's dialect, and leaves its `next` and `line` at the first data record. */
CsvLayoutProblem csv_layout_read(CsvLayout *layout, CsvReader *reader, const CsvLayoutRules *rules);

/* The delimiters that a header may settle, the default first. */
extern const char csv_usual_delimiters[];

#endif
