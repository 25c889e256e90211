#include "infer/evidence.h"

#include "infer/look.h"

enum {
    NUMBER = 1,
    MOMENT = 2,
    TIME = 4,
    BOOLEAN = 8,
    UUID = 16,
    ANY_FAMILY = 31
};

CsvEvidence csv_evidence_begin(const CsvValueRules *rules)
{
    return (CsvEvidence){
        .rules = rules,
        .families = ANY_FAMILY,
        .numbers = csv_numbers_begin(&rules->numbers),
        .moments = csv_moments_begin(&rules->moments),
    };
}

CSV_INLINE bool is_boolean(CsvSpan text)
{
    int64_t value;

    return text.size >= 4 && csv_boolean_parse(text, &value);
}

/* A second marker would have to be read as a value. */
static bool takes_as_null(CsvEvidence *evidence, CsvSpan text)
{
    const char *marker = evidence->rules->find_null ? csv_null_marker_find(text) : NULL;

    if (!marker || (evidence->null_marker && marker != evidence->null_marker))
        return false;
    evidence->null_marker = marker;
    return true;
}

void csv_evidence_add(CsvEvidence *evidence, CsvSpan text)
{
    const CsvValueRules *rules = evidence->rules;
    unsigned families = evidence->families, left = 0;
    unsigned char uuid[16];
    int64_t micros;

    if (text.size == 0 || (!csv_is_digit(text.data[0]) && takes_as_null(evidence, text)))
        return;
    if (families & NUMBER && csv_numbers_add(&evidence->numbers, &rules->numbers, text))
        left |= NUMBER;
    if (families & MOMENT && csv_moments_add(&evidence->moments, &rules->moments, text))
        left |= MOMENT;
    if (families & TIME && csv_time_parse(text, &micros))
        left |= TIME;
    if (families & BOOLEAN && is_boolean(text))
        left |= BOOLEAN;
    if (families & UUID && csv_uuid_parse(text, uuid))
        left |= UUID;
    evidence->families = left;
    evidence->has_value = true;
    evidence->has_full_time |= text.size > 4;
}

/* Each of these is true of a value that would teach a settled column nothing. */
typedef bool (*IsUsual)(CsvSpan text);

CSV_INLINE bool is_iso_date(CsvSpan text)
{
    int64_t days;

    return text.size == 10 && csv_date_parse_iso(text.data, &days);
}

CSV_INLINE bool is_never(CsvSpan text)
{
    (void) text;
    return false;
}

/* Returns how many values it got through: it stops after the first that is not usual. */
CSV_INLINE int add_run(CsvEvidence *evidence, const char *const *texts, const int32_t *sizes,
                       const uint16_t *places, int count, IsUsual is_usual)
{
    for (int i = 0; i < count; i++) {
        CsvSpan text = {texts[places[i]], (uint32_t) sizes[places[i]]};

        if (CSV_UNLIKELY(!is_usual(text))) {
            csv_evidence_add(evidence, text);
            return i + 1;
        }
    }
    return count;
}

void csv_evidence_add_all(CsvEvidence *evidence, const char *const *texts, const int32_t *sizes,
                          const uint16_t *places, int count)
{
    for (int done; count > 0 && evidence->families != 0; places += done, count -= done) {
        if (csv_evidence_point(evidence) == '.')
            done = add_run(evidence, texts, sizes, places, count, csv_is_short_decimal);
        else if (evidence->families == NUMBER && evidence->numbers.has_digits)
            done = add_run(evidence, texts, sizes, places, count, csv_is_short_integer);
        else if (evidence->families == MOMENT &&
                 csv_moments_take_iso_dates(&evidence->moments, &evidence->rules->moments))
            done = add_run(evidence, texts, sizes, places, count, is_iso_date);
        else
            done = add_run(evidence, texts, sizes, places, count, is_never);
    }
}

static CsvVerdict choose_family(const CsvEvidence *evidence, bool comma_is_likely)
{
    const CsvValueRules *rules = evidence->rules;

    /* Only a format that was given makes a number a date as well. */
    if (evidence->families & MOMENT)
        return csv_moments_verdict(&evidence->moments, &rules->moments);
    if (evidence->families & NUMBER)
        return csv_numbers_verdict(&evidence->numbers, &rules->numbers, comma_is_likely);
    if (evidence->families & TIME && evidence->has_full_time)
        return (CsvVerdict){CSV_AS_TIME};
    if (evidence->families & BOOLEAN)
        return (CsvVerdict){CSV_AS_BOOLEAN};
    return (CsvVerdict){evidence->families & UUID ? CSV_AS_UUID : CSV_AS_TEXT};
}

CsvVerdict csv_evidence_verdict(const CsvEvidence *evidence, bool comma_is_likely)
{
    CsvVerdict verdict = {CSV_AS_TEXT};

    if (evidence->has_value)
        verdict = choose_family(evidence, comma_is_likely);
    if (verdict.type != CSV_AS_TEXT)
        verdict.null = evidence->null_marker;
    return verdict;
}

char csv_evidence_point(const CsvEvidence *evidence)
{
    if (evidence->families != NUMBER)
        return '\0';
    return csv_numbers_point(&evidence->numbers, &evidence->rules->numbers);
}
