/* Converts one text through its type's input function, in a way that no setting can change. */
#ifndef CSV_EXEC_INPUT_H
#define CSV_EXEC_INPUT_H

#include "fmgr.h"

#include "exec/fastpath.h"
#include "exec/pin.h"
#include "table/problem.h"

typedef struct CsvInput {
    const CsvColumn *column;
    const CsvFastPath *spelling;
    Oid type; /* the base type */
    unsigned traits;
    text *date_format; /* from csv_strict_template, or NULL */
    FmgrInfo function; /* looked up when first called */
    Oid parameter;
    MemoryContext memory;

    /* What the last call was doing, for csv_input_problem: */
    bool doubting_order;
    const char *hint;
} CsvInput;

text *csv_strict_template(const char *format);

/* Takes valid UTF-8, with the settings pinned. Raises on a bad value. */
Datum csv_input_call(CsvInput *input, CsvSpan text);

/* Words for the error that the last call raised, with the option that would likely settle it. */
CsvProblem csv_input_problem(const CsvInput *input, CsvSpan text, const ErrorData *error);

#endif
