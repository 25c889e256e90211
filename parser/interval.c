#include "parser/interval.h"

#include "parser/datetime.h"
#include "parser/scanner.h"

/* So few that no sum overflows, in any version's arithmetic. */
#define MAX_DIGITS 7

typedef enum Unit {
    YEARS,
    MONTHS,
    WEEKS,
    DAYS,
    HOURS,
    MINUTES,
    SECONDS,
    UNITS
} Unit;

static const CsvInterval sizes[UNITS] = {{.months = 12},
                                         {.months = 1},
                                         {.days = 7},
                                         {.days = 1},
                                         {.micros = 3600 * CSV_MICROS_PER_SECOND},
                                         {.micros = 60 * CSV_MICROS_PER_SECOND},
                                         {.micros = CSV_MICROS_PER_SECOND}};

CSV_INLINE void add(CsvInterval *interval, Unit unit, int32_t count)
{
    interval->micros += sizes[unit].micros * count;
    interval->days += sizes[unit].days * count;
    interval->months += sizes[unit].months * count;
}

CSV_INLINE bool take_word(Input *in, const char *word)
{
    size_t size = strlen(word);
    bool found = (size_t) (in->end - in->at) >= size && memcmp(in->at, word, size) == 0;

    in->at += found ? size : 0;
    return found;
}

/* Returns UNITS for a word that is not among the usual ones. */
CSV_INLINE Unit take_unit(Input *in)
{
    Unit unit = take_word(in, "day")                              ? DAYS
                : take_word(in, "hour")                           ? HOURS
                : take_word(in, "minute") || take_word(in, "min") ? MINUTES
                : take_word(in, "second") || take_word(in, "sec") ? SECONDS
                : take_word(in, "month") || take_word(in, "mon")  ? MONTHS
                : take_word(in, "year")                           ? YEARS
                : take_word(in, "week")                           ? WEEKS
                                                                  : UNITS;

    (void) take(in, 's');
    return unit;
}

/* What follows the hours and their colon. */
static bool take_clock(Input *in, int32_t sign, CsvInterval *interval)
{
    uint32_t minutes, seconds = 0, fraction = 0;

    if (!take_number(in, 2, 2, &minutes) ||
        (take(in, ':') &&
         (!take_number(in, 2, 2, &seconds) || (take(in, '.') && !take_fraction(in, &fraction)))))
        return false;
    interval->micros += sign * ((minutes * 60 + seconds) * CSV_MICROS_PER_SECOND + fraction);
    return minutes < 60 && seconds < 60 && in->at == in->end;
}

static bool take_words(Input *in, CsvInterval *interval)
{
    for (Unit next = YEARS;; next++) {
        int32_t sign = take(in, '-') ? -1 : 1;
        uint32_t count;
        Unit unit;

        if (sign > 0)
            (void) take(in, '+');
        if (!take_number(in, 1, MAX_DIGITS, &count))
            return false;
        if (take(in, ':')) {
            add(interval, HOURS, sign * (int32_t) count);
            return next <= HOURS && take_clock(in, sign, interval);
        }
        if (!take(in, ' ') || (unit = take_unit(in)) < next || unit == UNITS)
            return false;
        add(interval, next = unit, sign * (int32_t) count);
        if (!take(in, ' '))
            return in->at == in->end;
    }
}

/* Takes the parts whose units lie between two, if they come in order. */
static bool take_iso_parts(Input *in, Unit unit, Unit end, CsvInterval *interval)
{
    for (uint32_t count, fraction = 0; take_number(in, 1, MAX_DIGITS, &count); unit++) {
        if (take(in, '.') && (!take_fraction(in, &fraction) || *in->at != 'S'))
            return false;
        while (unit < end && !take(in, "YMWDHMS"[unit]))
            unit++;
        if (unit >= end)
            return false;
        add(interval, unit, (int32_t) count);
        interval->micros += fraction;
    }
    return true;
}

bool csv_interval_parse(CsvSpan text, CsvInterval *interval)
{
    Input in = {text.data, text.data + text.size};

    *interval = (CsvInterval){0};
    if (!take(&in, 'P'))
        return take_words(&in, interval);
    return take_iso_parts(&in, YEARS, HOURS, interval) &&
           (!take(&in, 'T') || take_iso_parts(&in, HOURS, UNITS, interval)) && in.at == in.end &&
           in.at[-1] != 'P' && in.at[-1] != 'T';
}
