#include "infer/moments.h"

#include "infer/look.h"

#define LONGEST_MOMENT 64

#define ANY CSV_DATE_ORDER_NONE
#define DMY CSV_DATE_ORDER_DMY
#define MDY CSV_DATE_ORDER_MDY

/* Years of two digits are not among them: their century would be a guess. */
static const struct {
    CsvDateOrder order;
    const char *format;
} usual[] = {
    {ANY},
    {DMY},
    {MDY},
    {ANY, "DD-Mon-YYYY"},
    {ANY, "DD-Mon-YYYY HH24:MI"},
    {ANY, "DD-Mon-YYYY HH24:MI:SS"},
    {ANY, "DD Mon YYYY"},
    {ANY, "DD Mon YYYY HH24:MI"},
    {ANY, "DD Mon YYYY HH24:MI:SS"},
    {ANY, "DD/Mon/YYYY"},
    {ANY, "YYYY-Mon-DD"},
    {ANY, "Mon DD YYYY"},
    {ANY, "Mon DD, YYYY"},
    {ANY, "Mon DD, YYYY HH24:MI:SS"},
    {ANY, "Mon DD, YYYY HH12:MI AM"},
    {ANY, "Mon DD, YYYY HH12:MI:SS AM"},
    {ANY, "DD Month YYYY"},
    {ANY, "Month DD, YYYY"},
    {ANY, "Month DD YYYY"},
    {ANY, "YYYY-MM-DD HH12:MI AM"},
    {ANY, "YYYY-MM-DD HH12:MI:SS AM"},
    {DMY, "DD/MM/YYYY HH12:MI AM"},
    {DMY, "DD/MM/YYYY HH12:MI:SS AM"},
    {MDY, "MM/DD/YYYY HH12:MI AM"},
    {MDY, "MM/DD/YYYY HH12:MI:SS AM"},
};

static CsvSpelling spelling_of(CsvDateOrder order, const char *format)
{
    CsvSpelling spelling = {order, format};

    if (format) {
        spelling.has_time = strstr(format, "HH") || strstr(format, "hh") || strstr(format, "SSSS");
        spelling.has_offset = strstr(format, "TZ") || strstr(format, "tz") || strstr(format, "OF");
    }
    return spelling;
}

/* A template knows only the short names of months, so values are shortened to fit it. */
static void compile_usual(CsvSpelling *spelling)
{
    const char *month = strstr(spelling->format, "Month");
    char format[CSV_TEMPLATE_STEPS];
    size_t size = 0;

    spelling->month_in_full = month;
    for (const char *at = spelling->format; *at; at += month && at == month + 2 ? 3 : 1)
        format[size++] = *at;
    format[size] = '\0';
    (void) csv_template_compile(format, &spelling->compiled);
}

void csv_moment_rules_init(CsvMomentRules *rules, CsvDateOrder order, const char *format,
                           bool zone_given)
{
    *rules = (CsvMomentRules){
        .order_given = order != ANY, .format_given = format, .zone_given = zone_given};
    if (format) {
        rules->spellings[rules->count++] = spelling_of(ANY, format);
        if (!csv_template_compile(format, &rules->spellings[0].compiled))
            rules->spellings[0].compiled.count = 0;
        return;
    }
    for (int i = 0; i < CSV_COUNT_OF(usual); i++) {
        CsvSpelling spelling = spelling_of(usual[i].order, usual[i].format);

        if (spelling.format)
            compile_usual(&spelling);
        if (order == ANY || spelling.order == ANY || spelling.order == order)
            rules->spellings[rules->count++] = spelling;
    }
}

CsvMomentEvidence csv_moments_begin(const CsvMomentRules *rules)
{
    return (CsvMomentEvidence){.spellings = (uint32_t) csv_bits_below(rules->count)};
}

static bool read_month_in_full(const CsvSpelling *spelling, CsvSpan text, CsvMoment *moment)
{
    char shortened[LONGEST_MOMENT + CSV_PADDING] = {0};
    uint32_t at = 0;

    while (at < text.size && (unsigned char) text.data[at] < 'A')
        at++;
    for (int i = 0; i < 12; i++) {
        uint32_t size = (uint32_t) strlen(csv_month_names[i]);

        if (!csv_starts_with_word((CsvSpan){text.data + at, text.size - at}, csv_month_names[i]))
            continue;
        memcpy(shortened, text.data, at + 3);
        memcpy(shortened + at + 3, text.data + at + size, text.size - at - size);
        return csv_template_parse(&spelling->compiled, (CsvSpan){shortened, text.size - size + 3},
                                  moment);
    }
    return false;
}

static bool read_by_format(const CsvMomentRules *rules, const CsvSpelling *spelling, CsvSpan text,
                           CsvMoment *moment)
{
    bool read;

    if (spelling->month_in_full)
        read = read_month_in_full(spelling, text, moment);
    else if (spelling->compiled.count > 0)
        read = csv_template_parse(&spelling->compiled, text, moment);
    else
        read = rules->check && rules->check(rules->context, text);
    moment->has_time = spelling->has_time;
    moment->has_offset = spelling->has_offset;
    return read;
}

static bool read_plain(CsvDateOrder order, CsvSpan text, CsvMoment *moment)
{
    /* 2024.1.2 is a version. */
    if (text.size < 10 && text.data[4] == '.')
        return text.data[2] == '.' && csv_moment_parse(text, order, moment);
    if (text.size < 20 || memcmp(text.data + text.size - 4, " UTC", 4) != 0)
        return csv_moment_parse(text, order, moment);
    text.size -= 4;
    if (!csv_moment_parse(text, ANY, moment) || !moment->has_time || moment->has_offset ||
        text.data[4] != '-')
        return false;
    moment->has_offset = true;
    return true;
}

bool csv_moments_add(CsvMomentEvidence *evidence, const CsvMomentRules *rules, CsvSpan text)
{
    bool year_first = false;

    if (text.size > LONGEST_MOMENT)
        return false;
    for (uint32_t left = evidence->spellings; left != 0; left &= left - 1) {
        int i = __builtin_ctz(left);
        const CsvSpelling *spelling = &rules->spellings[i];
        CsvMoment moment = {0};

        /* A date that starts with its year is the same under every order. */
        if (year_first && !spelling->format)
            continue;
        if (!(spelling->format ? read_by_format(rules, spelling, text, &moment)
                               : read_plain(spelling->order, text, &moment))) {
            evidence->spellings &= ~(1u << i);
            continue;
        }
        year_first |= !spelling->format && spelling->order == ANY;
        evidence->has_date_only |= !moment.has_time;
        evidence->has_local_time |= moment.has_time && !moment.has_offset;
        evidence->has_offset |= moment.has_offset;
    }
    return evidence->spellings != 0;
}

bool csv_moments_take_iso_dates(const CsvMomentEvidence *evidence, const CsvMomentRules *rules)
{
    return evidence->has_date_only &&
           !rules->spellings[31 - __builtin_clz(evidence->spellings)].format;
}

CsvVerdict csv_moments_verdict(const CsvMomentEvidence *evidence, const CsvMomentRules *rules)
{
    const CsvSpelling *spelling = &rules->spellings[__builtin_ctz(evidence->spellings)];
    bool local = evidence->has_local_time || evidence->has_date_only;
    CsvVerdict verdict = {CSV_AS_DATE};

    if (spelling->order != ANY && (evidence->spellings & (evidence->spellings - 1)) != 0)
        return (CsvVerdict){CSV_AS_TEXT, CSV_DOUBT_DATE_ORDER};
    if (evidence->has_offset && local && !rules->zone_given)
        return (CsvVerdict){CSV_AS_TEXT, CSV_DOUBT_TIMEZONE};
    if (evidence->has_offset || evidence->has_local_time)
        verdict.type =
            evidence->has_offset || rules->zone_given ? CSV_AS_TIMESTAMPTZ : CSV_AS_TIMESTAMP;
    if (spelling->format && !rules->format_given)
        verdict.date_format = spelling->format;
    else if (spelling->order != ANY && !rules->order_given)
        verdict.date_order = spelling->order == DMY ? "DMY" : "MDY";
    return verdict;
}
