#include "parser/datetime.h"

#include "parser/scanner.h"

const uint16_t csv_days_before_month[2][13] = {
    {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365},
    {0, 31, 60, 91, 121, 152, 182, 213, 244, 274, 305, 335, 366}};

CSV_INLINE bool make_time(uint32_t hour, uint32_t minute, uint32_t second, uint32_t fraction,
                          int64_t *micros)
{
    *micros = ((hour * 60 + minute) * 60 + second) * CSV_MICROS_PER_SECOND + fraction;
    return hour < 24 && minute < 60 && second < 60;
}

CSV_INLINE bool take_time(Input *in, int64_t *micros)
{
    uint64_t clock = csv_load_word(in->at) ^ UINT64_C(0x30303A30303A3030); /* 00:00:00 */
    uint32_t hour, minute, second = 0, fraction = 0;
    bool has_seconds = true;

    if (in->end - in->at >= 8 && csv_digits_valid(clock) && !(clock & UINT64_C(0xFF0000FF0000))) {
        uint64_t pairs = (clock * (10 << 8 | 1)) >> 8;

        hour = (uint8_t) pairs;
        minute = (uint8_t) (pairs >> 24);
        second = (uint8_t) (pairs >> 48);
        in->at += 8;
    } else if (!take_number(in, 1, 2, &hour) || !take(in, ':') || !take_number(in, 2, 2, &minute) ||
               ((has_seconds = take(in, ':')) && !take_number(in, 2, 2, &second))) {
        return false;
    }
    return !(has_seconds && take(in, '.') && !take_fraction(in, &fraction)) &&
           make_time(hour, minute, second, fraction, micros);
}

bool csv_time_parse(CsvSpan text, int64_t *micros)
{
    Input in = {text.data, text.data + text.size};

    return take_time(&in, micros) && in.at == in.end;
}

CSV_INLINE bool take_date(Input *in, CsvDateOrder order, int64_t *days)
{
    const char *start = in->at;
    uint32_t first, second, third;
    bool year_first;
    char separator;

    if (in->end - in->at >= 10 && csv_date_parse_iso(in->at, days)) {
        in->at += 10;
        return true;
    }
    if (!take_number(in, 1, 4, &first) || in->at - start == 3 || in->at == in->end)
        return false;
    year_first = in->at - start == 4;
    separator = *in->at++;
    if ((separator != '/' && separator != '-' && separator != '.') ||
        !take_number(in, 1, 2, &second) || !take(in, separator) ||
        !take_number(in, year_first ? 1 : 4, year_first ? 2 : 4, &third))
        return false;
    if (year_first)
        return csv_date_make(first, second, third, days);
    if (order == CSV_DATE_ORDER_DMY)
        return csv_date_make(third, second, first, days);
    return order == CSV_DATE_ORDER_MDY && csv_date_make(third, first, second, days);
}

CSV_INLINE bool take_offset(Input *in, int32_t *offset)
{
    bool west = take(in, '-');
    uint32_t hours, minutes = 0;

    if (!west && !take(in, '+'))
        return take(in, 'Z');
    if (!take_number(in, 2, 2, &hours) ||
        ((take(in, ':') || at_digit(in)) && !take_number(in, 2, 2, &minutes)))
        return false;
    *offset = (int32_t) (hours * 60 + minutes) * (west ? -60 : 60);
    return hours < 16 && minutes < 60;
}

bool csv_moment_parse(CsvSpan text, CsvDateOrder order, CsvMoment *moment)
{
    Input in = {text.data, text.data + text.size};

    *moment = (CsvMoment){0};
    if (!take_date(&in, order, &moment->days))
        return false;
    if (in.at == in.end)
        return true;
    moment->has_time = true;
    if (!(take(&in, ' ') || take(&in, 'T')) || !take_time(&in, &moment->micros))
        return false;
    if (in.at == in.end)
        return true;
    moment->has_offset = true;
    return take_offset(&in, &moment->offset) && in.at == in.end;
}

typedef enum Pattern {
    YEAR,
    MONTH,
    DAY,
    HOUR,
    MINUTE,
    SECOND,
    HOUR_OF_12,
    MERIDIEM,
    MONTH_NAME,
    FRACTION,
    LITERAL
} Pattern;

static const struct {
    const char *spelling;
    Pattern pattern;
} spellings[] = {{"YYYY", YEAR},       {"MM", MONTH},      {"DD", DAY},         {"HH24", HOUR},
                 {"HH12", HOUR_OF_12}, {"HH", HOUR_OF_12}, {"MI", MINUTE},      {"SS", SECOND},
                 {"AM", MERIDIEM},     {"PM", MERIDIEM},   {"Mon", MONTH_NAME}, {"MON", MONTH_NAME},
                 {"US", FRACTION}};

/* Reads one pattern, or a separator. Any longer pattern leaves letters that match nothing. */
static bool take_pattern(const char **source, Pattern *pattern)
{
    for (size_t i = 0; i < sizeof spellings / sizeof *spellings; i++) {
        size_t size = strlen(spellings[i].spelling);

        if (strncmp(*source, spellings[i].spelling, size) == 0) {
            *pattern = spellings[i].pattern;
            *source += size;
            return true;
        }
    }
    *pattern = LITERAL;
    /* The T of DDTHH24 is taken as it is meant. */
    return strncmp(*source, "THH", 3) == 0 ? *(*source)++ : strchr("-./,:; ", *(*source)++) != NULL;
}

bool csv_template_compile(const char *source, CsvTemplate *compiled)
{
    const unsigned date = 1u << YEAR | 1u << MONTH | 1u << DAY;
    unsigned seen = 0;

    for (compiled->count = 0; *source; compiled->count++) {
        Pattern pattern = LITERAL;
        unsigned part;

        if (compiled->count == CSV_TEMPLATE_STEPS)
            return false;
        compiled->literals[compiled->count] = *source;
        if (strncmp(source, "\"T\"", 3) == 0) {
            compiled->literals[compiled->count] = 'T';
            source += 3;
        } else if (!take_pattern(&source, &pattern)) {
            return false;
        }
        compiled->patterns[compiled->count] = pattern;
        part = 1u << (pattern == MONTH_NAME ? MONTH : pattern);
        if (pattern != LITERAL && seen & part)
            return false;
        seen |= part;
    }
    return (seen & date) == date && !(seen & 1u << HOUR_OF_12) == !(seen & 1u << MERIDIEM) &&
           !(seen & 1u << HOUR && seen & 1u << MERIDIEM);
}

/* Reads one of the words that `names` joins, each `size` letters long; they count from 1. */
static bool take_name(Input *in, const char *names, int size, uint32_t *number)
{
    uint64_t mask = csv_bits_below(8 * size);
    uint64_t word = (csv_load_word(in->at) | CSV_BYTES(0x20)) & mask;

    if (in->end - in->at < size)
        return false;
    in->at += size;
    for (*number = 1; *names != ' '; names += size, (*number)++)
        if ((csv_load_word(names) & mask) == word)
            return true;
    return false;
}

CSV_INLINE bool take_step(const CsvTemplate *compiled, int step, Input *in, uint32_t *parts)
{
    Pattern pattern = compiled->patterns[step];
    bool delimited = step + 1 == compiled->count || compiled->patterns[step + 1] == LITERAL;

    switch (pattern) {
    case LITERAL:
        return take(in, compiled->literals[step]);
    case YEAR:
        return take_number(in, 4, 4, &parts[YEAR]);
    case MONTH_NAME:
        return take_name(in, "janfebmaraprmayjunjulaugsepoctnovdec        ", 3, &parts[MONTH]);
    case MERIDIEM:
        return take_name(in, "ampm        ", 2, &parts[MERIDIEM]);
    case FRACTION:
        return delimited && take_fraction(in, &parts[FRACTION]);
    default:
        return take_number(in, delimited ? 1 : 2, 2, &parts[pattern]);
    }
}

bool csv_template_parse(const CsvTemplate *compiled, CsvSpan text, CsvMoment *moment)
{
    Input in = {text.data, text.data + text.size};
    uint32_t parts[LITERAL] = {0};

    for (int step = 0; step < compiled->count; step++)
        if (!take_step(compiled, step, &in, parts))
            return false;
    if (parts[MERIDIEM] != 0) {
        if (parts[HOUR_OF_12] - 1 >= 12)
            return false;
        parts[HOUR] = parts[HOUR_OF_12] % 12 + (parts[MERIDIEM] - 1) * 12;
    }
    *moment = (CsvMoment){0};
    if (in.at != in.end || !csv_date_make(parts[YEAR], parts[MONTH], parts[DAY], &moment->days) ||
        !make_time(parts[HOUR], parts[MINUTE], parts[SECOND], parts[FRACTION], &moment->micros))
        return false;
    moment->has_time = moment->micros != 0;
    return true;
}
