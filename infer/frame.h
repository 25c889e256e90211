/* Where the table starts in a sample, how wide it is, and whether its first record names it. */
#ifndef CSV_INFER_FRAME_H
#define CSV_INFER_FRAME_H

#include "infer/sample.h"
#include "io/layout.h"

typedef struct CsvFrameRules {
    CsvHeaderRule header;
    bool find_titles;
    bool short_rows;
    bool long_rows;
} CsvFrameRules;

/* How a header goes with the rows below it. */
typedef enum CsvHeaderFit {
    CSV_FIT_EXACT,     /* it sets the width, and rows of another are bad */
    CSV_FIT_TRAILING,  /* it ends in a delimiter, and they do not */
    CSV_FIT_BLANKS,    /* it has their width once its empty fields are dropped */
    CSV_FIT_ROW_NAMES, /* it lacks their first field, as R writes it */
    CSV_FIT_SHORT      /* it lacks their last fields */
} CsvHeaderFit;

typedef struct CsvFrame {
    uint32_t top; /* the table's first record; those before it are titles */
    uint32_t width;
    bool has_header;
    bool header_is_sure;  /* names stand above values, not only text above text */
    bool may_hide_header; /* only a NULL in the first record kept it from being one */
    CsvHeaderFit fit;
    bool padded;       /* spaces stand around the fields */
    bool has_comments; /* there are remarks, and none could be the header or a row */
} CsvFrame;

/* The sample must be split, and have a record. */
CsvFrame csv_frame_find(const CsvSample *sample, const CsvFrameRules *rules);

/* Whether a line that starts with CSV_USUAL_COMMENT could be a row of a table so wide. */
bool csv_remark_may_be_row(const CsvDialect *dialect, CsvText line, uint32_t width,
                           bool short_rows);

#endif
