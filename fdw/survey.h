/* The second step of inference: one pass over the rows, which tests the outline and finds types. */
#ifndef CSV_FDW_SURVEY_H
#define CSV_FDW_SURVEY_H

#include "fdw/draft.h"
#include "infer/evidence.h"
#include "infer/sniffer.h"

/* What the bad records suggest that the outline has missed. */
enum {
    CSV_CLUE_ESCAPE = 1,
    CSV_CLUE_ESCAPE_UNQUOTED = 2,
    CSV_CLUE_COMMENT = 4,
    CSV_CLUE_EMPTY_ROWS = 8,
    CSV_CLUE_APOSTROPHES = 16,
    CSV_CLUE_NO_QUOTING = 32
};

typedef struct CsvFindings {
    CsvEvidence evidence;
    bool quotes_null; /* its null marker stands in quotes */
} CsvFindings;

/* It lives in the memory context of the caller. */
typedef struct CsvSurvey {
    CsvFindings *columns;
    uint64 rows;
    uint64 bad_rows;
    bool complete; /* it read to the end */

    CsvNotice first_bad;
    unsigned clues;
    CsvQuoteTally quotes;
    bool ends_badly; /* a file's last record has a broken quote */
    bool refutes_comments;

    uint64 inner_bare_rows;
    uint64 last_bare_rows;
    const char *total; /* a file's last row, if it looks like one */
} CsvSurvey;

CsvSurvey *csv_survey_run(const CsvDraft *draft);

/* Reads the draft under its own options, so as to raise the error that a scan would. */
void csv_survey_raise(const CsvDraft *draft);

#endif
