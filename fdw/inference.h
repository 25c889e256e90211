/* Infers a table: outlines it, surveys it, and starts again if late rows refute the outline. */
#ifndef CSV_FDW_INFERENCE_H
#define CSV_FDW_INFERENCE_H

#include "fdw/draft.h"

typedef enum CsvPurpose {
    CSV_TO_DESCRIBE,
    CSV_TO_CREATE /* bad records are an error, unless the options say what to do with them */
} CsvPurpose;

/*
 * Checks the privilege first, and sends its notices last. The draft, and a good deal else, is left
 * in the current memory context.
 */
CsvDraft *csv_infer(const CsvRequest *request, const char *filename, CsvPurpose purpose);

#endif
