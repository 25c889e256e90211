#include "infer/numbers.h"

#include <stdlib.h>

#include "infer/look.h"
#include "parser/floats.h"

/* Well within what numeric holds. */
#define LONGEST_NUMBER 1000
#define LARGEST_POWER 1000

/* Doubles lose digits near the ends of their range. */
#define LARGEST_DOUBLE_POWER 307
#define MOST_DOUBLE_DIGITS 17

/* What some value is, under one style. */
enum {
    FRACTION = 1,
    PAST_BIGINT = 2,
    PAST_DOUBLE = 4,   /* a double would print other digits */
    NEGATIVE_ZERO = 8, /* which only a double keeps */
    SCIENTIFIC = 16,   /* an exponent, NaN or an infinity */
    LIKE_CODE = 32,    /* 12E3 */
    SIGNED_POWER = 64, /* 1e-3, which is no code */
    LIKE_OTHER = 128,  /* 192.168.100.200, or the telephone number 555 123 456 */
    GROUPED = 256
};

#define REFUSED (-1)

CsvNumberRules csv_number_rules(const char *point, const char *thousands, CsvDoublePrinter print)
{
    static const char *const points[] = {".", ","};
    static const char *const groupings[] = {"", ",", ".", " ", "'"};
    CsvNumberRules rules = {.point_given = point, .thousands_given = thousands, .print = print};

    for (int i = 0; i < (thousands ? 1 : CSV_COUNT_OF(groupings)); i++) {
        for (int j = 0; j < (point ? 1 : CSV_COUNT_OF(points)); j++) {
            CsvNumberStyle style = {point ? point : points[j],
                                    csv_marker_make(thousands ? thousands : groupings[i])};

            if (strcmp(style.point, style.thousands.bytes) != 0)
                rules.styles[rules.count++] = style;
        }
    }
    return rules;
}

CsvNumberEvidence csv_numbers_begin(const CsvNumberRules *rules)
{
    return (CsvNumberEvidence){.styles = (1u << rules->count) - 1};
}

/* A number as PostgreSQL spells it, taken apart. */
typedef struct Parts {
    bool negative;
    CsvSpan whole;
    CsvSpan fraction;
    bool has_power;
    bool signed_power;
    int power;
} Parts;

static CsvSpan take_digits(const char **at, const char *end)
{
    CsvSpan digits = {*at, csv_count_digits(*at, end)};

    *at += digits.size;
    return digits;
}

static bool take_apart(CsvSpan text, Parts *parts)
{
    const char *at = text.data, *end = at + text.size;

    *parts = (Parts){.negative = at < end && *at == '-', .fraction = {at, 0}};
    at += parts->negative;
    parts->whole = take_digits(&at, end);
    if (at < end && *at == '.') {
        at++;
        parts->fraction = take_digits(&at, end);
        if (parts->fraction.size == 0)
            return false;
    }
    if (end - at >= 2 && (*at | 0x20) == 'e') {
        bool down = *++at == '-';
        CsvSpan digits;

        parts->has_power = true;
        parts->signed_power = down || *at == '+';
        at += parts->signed_power;
        digits = take_digits(&at, end);
        if (digits.size - 1 >= 3)
            return false;
        for (uint32_t i = 0; i < digits.size; i++)
            parts->power = parts->power * 10 + (down ? '0' - digits.data[i] : digits.data[i] - '0');
    }
    return at == end && parts->whole.size + parts->fraction.size > 0;
}

/* The digits of a number without the zeros around them, and the power of ten of the first. */
typedef struct Significand {
    char digits[MOST_DOUBLE_DIGITS];
    int count; /* may pass what `digits` holds */
    int power;
} Significand;

static Significand significand_of(const Parts *parts)
{
    Significand result = {.power = parts->power + (int) parts->whole.size - 1};
    int seen = 0;

    for (uint32_t i = 0; i < parts->whole.size + parts->fraction.size; i++) {
        const char *digit = i < parts->whole.size ? &parts->whole.data[i]
                                                  : &parts->fraction.data[i - parts->whole.size];

        if (seen == 0 && *digit == '0') {
            result.power--;
            continue;
        }
        if (seen < MOST_DOUBLE_DIGITS)
            result.digits[seen] = *digit;
        seen++;
        result.count = *digit != '0' ? seen : result.count;
    }
    return result;
}

/* The text must be followed by a NUL, and padded. */
static bool double_keeps(const CsvNumberRules *rules, CsvSpan text, const Significand *written)
{
    char printed[32];
    Significand kept;
    Parts parts;
    double value;

    if (written->count > MOST_DOUBLE_DIGITS || abs(written->power) > LARGEST_DOUBLE_POWER)
        return false;
    if (written->count <= CSV_DOUBLE_DIGITS)
        return true;
    if (!csv_float_parse(text, '.', false, &value))
        value = strtod(text.data, NULL);
    if (!take_apart((CsvSpan){printed, (uint32_t) rules->print(value, printed)}, &parts))
        return false;
    kept = significand_of(&parts);
    return kept.count == written->count && kept.power == written->power &&
           memcmp(kept.digits, written->digits, kept.count) == 0;
}

static bool fits_bigint(const Parts *parts)
{
    const char *limit = parts->negative ? "9223372036854775808" : "9223372036854775807";

    return parts->whole.size < 19 ||
           (parts->whole.size == 19 && memcmp(parts->whole.data, limit, 19) <= 0);
}

static int plain_traits(const CsvNumberRules *rules, CsvSpan text, int known)
{
    Significand significand;
    Parts parts;
    int traits = 0;

    if (!take_apart(text, &parts) || (parts.whole.size > 1 && parts.whole.data[0] == '0'))
        return REFUSED;
    significand = significand_of(&parts);
    if (abs(significand.power) > LARGEST_POWER)
        return REFUSED;
    traits |= parts.fraction.size > 0 ? FRACTION : 0;
    traits |= fits_bigint(&parts) ? 0 : PAST_BIGINT;
    traits |= parts.negative && significand.count == 0 ? NEGATIVE_ZERO : 0;
    if (parts.has_power)
        traits |= SCIENTIFIC | (parts.signed_power ? SIGNED_POWER : LIKE_CODE);
    if (!(known & PAST_DOUBLE) && !double_keeps(rules, text, &significand))
        traits |= PAST_DOUBLE;
    return traits;
}

/* The scan takes India's groups of two under any separator, but only commas are written so. */
static int group_traits(const CsvNumberStyle *style, CsvSpan text)
{
    const char *end = text.data + text.size;
    char separator = style->thousands.bytes[0];
    int groups = 1;

    for (const char *at = text.data; (at = memchr(at, separator, end - at)); at++, groups++)
        if (separator != ',' && style->thousands.size == 1 && csv_count_digits(at + 1, end) != 3)
            return REFUSED;
    if ((separator == '.' && groups == 4) || (separator == ' ' && groups > 1))
        return GROUPED | LIKE_OTHER;
    return GROUPED;
}

static int style_traits(const CsvNumberRules *rules, const CsvNumberStyle *style, CsvSpan text,
                        int known)
{
    char buffer[CSV_PADDING + LONGEST_NUMBER + CSV_PADDING];
    char *plain = buffer + CSV_PADDING;
    int32_t size = csv_number_respell(text, style->point[0], &style->thousands, plain);
    int traits;

    if (size <= 0)
        return REFUSED;
    plain[size] = '\0';
    traits = plain_traits(rules, (CsvSpan){plain, (uint32_t) size}, known);
    return (uint32_t) size < text.size ? traits | group_traits(style, text) : traits;
}

static bool is_special(CsvSpan text)
{
    CsvSpan bare = {text.data + (text.data[0] == '-'), text.size - (text.data[0] == '-')};

    return csv_is_word(text, "nan") || csv_is_word(bare, "inf") || csv_is_word(bare, "infinity");
}

bool csv_numbers_add(CsvNumberEvidence *evidence, const CsvNumberRules *rules, CsvSpan text)
{
    bool special = !csv_is_digit(text.data[text.size - 1]);
    bool same_in_all = false;
    int traits = 0;

    if (text.size > LONGEST_NUMBER || text.data[0] == ' ' || (special && !is_special(text)))
        return false;
    evidence->has_digits |= !special;
    if (!special && csv_is_short_integer(text))
        return true;
    for (int i = 0; i < rules->count; i++) {
        if (!(evidence->styles & 1u << i))
            continue;
        if (special)
            traits = SCIENTIFIC;
        else if (!same_in_all)
            traits = style_traits(rules, &rules->styles[i], text, evidence->traits[i]);
        /* Styles that differ only in their groups agree on a number that has none. */
        same_in_all = traits != REFUSED && rules->styles[i].thousands.size == 0 &&
                      csv_numbers_point(evidence, rules) != '\0';
        if (traits == REFUSED)
            evidence->styles &= ~(1u << i);
        else
            evidence->traits[i] |= traits;
    }
    return evidence->styles != 0;
}

char csv_numbers_point(const CsvNumberEvidence *evidence, const CsvNumberRules *rules)
{
    char point = '\0';

    for (unsigned left = evidence->styles; left != 0; left &= left - 1) {
        int i = __builtin_ctz(left);

        if (!(evidence->traits[i] & FRACTION) || (point && point != rules->styles[i].point[0]))
            return '\0';
        point = rules->styles[i].point[0];
    }
    return point;
}

static CsvInferredType type_of(int traits)
{
    if (traits & LIKE_CODE && !(traits & (FRACTION | SIGNED_POWER)))
        return CSV_AS_TEXT;
    if (traits & SCIENTIFIC && !(traits & PAST_DOUBLE))
        return CSV_AS_DOUBLE;
    if (traits & NEGATIVE_ZERO)
        return CSV_AS_TEXT;
    return traits & (FRACTION | PAST_BIGINT | SCIENTIFIC) ? CSV_AS_NUMERIC : CSV_AS_BIGINT;
}

/* Whether one style that is left reads as a fraction what another reads as a group. */
static bool styles_disagree(const CsvNumberEvidence *evidence)
{
    int all = ~0, any = 0;

    for (unsigned left = evidence->styles; left != 0; left &= left - 1) {
        all &= evidence->traits[__builtin_ctz(left)];
        any |= evidence->traits[__builtin_ctz(left)];
    }
    return (all ^ any) & FRACTION;
}

CsvVerdict csv_numbers_verdict(const CsvNumberEvidence *evidence, const CsvNumberRules *rules,
                               bool comma_is_likely)
{
    int first = __builtin_ctz(evidence->styles);
    const CsvNumberStyle *style = &rules->styles[first];
    int traits = evidence->traits[first];
    bool ordinary = style->point[0] == '.' && !(traits & GROUPED);
    CsvVerdict verdict = {evidence->has_digits ? type_of(traits) : CSV_AS_TEXT};

    if (verdict.type == CSV_AS_TEXT)
        return verdict;
    if ((styles_disagree(evidence) && (!ordinary || comma_is_likely)) ||
        (traits & LIKE_OTHER && !(traits & FRACTION) && !rules->thousands_given))
        return (CsvVerdict){CSV_AS_TEXT, CSV_DOUBT_SEPARATOR};
    if (!rules->point_given && style->point[0] != '.')
        verdict.decimal_separator = style->point;
    if (!rules->thousands_given && style->thousands.size > 0)
        verdict.thousands_separator = style->thousands.bytes;
    return verdict;
}
