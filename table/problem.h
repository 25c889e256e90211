/* What is wrong with a file, in words. Everything is allocated in the current memory context. */
#ifndef CSV_TABLE_PROBLEM_H
#define CSV_TABLE_PROBLEM_H

#include "table/source.h"

typedef struct CsvProblem {
    int sqlstate;
    const char *reason;
    const char
        *discreet_reason; /* for a role that may not see content; NULL if `reason` has none */
    const char *detail;   /* may hold content */
    const char *hint;
    uint64 line;        /* 0 for the whole file */
    const char *column; /* or NULL */
} CsvProblem;

/* Reports at ERROR, which does not return, or at NOTICE. `prefix` goes before the reason. */
void csv_problem_report(int level, const CsvSource *source, const CsvProblem *problem,
                        const char *prefix);

__attribute__((noreturn)) void csv_problem_raise(const CsvSource *source,
                                                 const CsvProblem *problem);

__attribute__((noreturn)) void csv_fault_raise(const CsvSource *source, CsvFault fault,
                                               const char *subject);

/* The byte at `at` in the reader's text is NUL or not valid in the file's encoding. */
CsvProblem csv_problem_bad_byte(const CsvSource *source, uint32 at);

/* The record at `start` in the reader's text has a stray or unclosed quote. */
CsvProblem csv_problem_broken_quote(const CsvSource *source, uint32 start, const CsvRecord *record);

CsvProblem csv_problem_overlong(const CsvSource *source);

/* The start of a text, fit for a message. */
const char *csv_excerpt(CsvSpan text);

/* Raises unless the layout that was just read is sound. */
void csv_source_check_layout(const CsvSource *source, CsvLayoutProblem problem);

#endif
