/*
 * What a column's values allow it to be. Each value strikes out the readings under which it would
 * be refused or would lose something, so a settled column costs one converter a value, and one of
 * text costs nothing.
 */
#ifndef CSV_INFER_EVIDENCE_H
#define CSV_INFER_EVIDENCE_H

#include "infer/moments.h"
#include "infer/numbers.h"

typedef struct CsvValueRules {
    CsvNumberRules numbers;
    CsvMomentRules moments;
    bool find_null; /* a usual marker may stand for NULL */
} CsvValueRules;

typedef struct CsvEvidence {
    const CsvValueRules *rules;
    unsigned families; /* those that are left; with none, the column is text */
    bool has_value;
    bool has_full_time; /* not only H:MM, which may be a score or a verse */
    const char *null_marker;
    CsvNumberEvidence numbers;
    CsvMomentEvidence moments;
} CsvEvidence;

CsvEvidence csv_evidence_begin(const CsvValueRules *rules);

/* Weighs one value, which must be padded (CSV_PADDING). An empty one is NULL in every type. */
void csv_evidence_add(CsvEvidence *evidence, CsvSpan text);

/* Weighs the values at some places of two parallel arrays. */
void csv_evidence_add_all(CsvEvidence *evidence, const char *const *texts, const int32_t *sizes,
                          const uint16_t *places, int count);

/* `comma_is_likely` says that the file may well write decimal commas, which puts 1.200 in doubt. */
CsvVerdict csv_evidence_verdict(const CsvEvidence *evidence, bool comma_is_likely);

/* The decimal separator that the column's values prove, or 0. */
char csv_evidence_point(const CsvEvidence *evidence);

#endif
