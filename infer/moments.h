/* Evidence for a column of dates or timestamps: which spellings fit every value. */
#ifndef CSV_INFER_MOMENTS_H
#define CSV_INFER_MOMENTS_H

#include "infer/verdict.h"
#include "parser/datetime.h"

#define CSV_SPELLINGS 32

/* With no format, it is what the scan reads without one. */
typedef struct CsvSpelling {
    CsvDateOrder order;
    const char *format;
    CsvTemplate compiled;
    bool month_in_full;
    bool has_time;
    bool has_offset;
} CsvSpelling;

/* Whether the scan reads a text by a given format that has no fast path. */
typedef bool (*CsvFormatCheck)(void *context, CsvSpan text);

typedef struct CsvMomentRules {
    CsvSpelling spellings[CSV_SPELLINGS];
    int count;
    bool order_given;
    bool format_given;
    bool zone_given;
    CsvFormatCheck check; /* set by the caller, if a format is given */
    void *context;
} CsvMomentRules;

/* The order and the format are CSV_DATE_ORDER_NONE and NULL where they are left to inference. */
void csv_moment_rules_init(CsvMomentRules *rules, CsvDateOrder order, const char *format,
                           bool zone_given);

typedef struct CsvMomentEvidence {
    uint32_t spellings; /* a bit for each that is left */
    bool has_date_only;
    bool has_local_time;
    bool has_offset;
} CsvMomentEvidence;

CsvMomentEvidence csv_moments_begin(const CsvMomentRules *rules);

/* False if no spelling is left. */
bool csv_moments_add(CsvMomentEvidence *evidence, const CsvMomentRules *rules, CsvSpan text);

/* Whether one more YYYY-MM-DD would change nothing. */
bool csv_moments_take_iso_dates(const CsvMomentEvidence *evidence, const CsvMomentRules *rules);

CsvVerdict csv_moments_verdict(const CsvMomentEvidence *evidence, const CsvMomentRules *rules);

#endif
