/* Dates and timestamps of the years 1 to 9999, but for days on which a zone shifts. */
#include "postgres.h"

#include "utils/datetime.h"
#include "utils/timestamp.h"

#include "exec/operation.h"

typedef enum Unit {
    UNIT_OTHER,
    UNIT_SECOND,
    UNIT_MINUTE,
    UNIT_HOUR,
    UNIT_DAY,
    UNIT_WEEK,
    UNIT_MONTH,
    UNIT_QUARTER,
    UNIT_YEAR,
    UNIT_DOY,
    UNIT_DOW,
    UNIT_ISODOW,
    UNIT_EPOCH
} Unit;

typedef struct Clock {
    Oid type;
    Unit unit;
    CsvZone *zone; /* the session's, where a timestamptz comes in or goes out */
} Clock;

typedef struct LocalTime {
    int64 day;
    int64 micros;
} LocalTime;

CSV_INLINE bool is_ordinary(int64 day)
{
    return day > CSV_FIRST_DAY + 7 && day < CSV_LAST_DAY;
}

/* Without months, whose length varies, and too short to overflow or to leave the calendar. */
CSV_INLINE bool is_plain(const Interval *interval)
{
    const int64 days = 1000000;

    return interval->month == 0 && interval->day > -days && interval->day < days &&
           interval->time > -days * USECS_PER_DAY && interval->time < days * USECS_PER_DAY;
}

CSV_INLINE LocalTime split_timestamp(int64 timestamp)
{
    int64 day = csv_day_of(timestamp);

    return (LocalTime){day, timestamp - day * USECS_PER_DAY};
}

CSV_INLINE bool to_local(const Clock *clock, int64 value, LocalTime *local)
{
    int64 offset;

    *local = clock->type == DATEOID ? (LocalTime){value, 0} : split_timestamp(value);
    if (!is_ordinary(local->day))
        return false;
    if (clock->type != TIMESTAMPTZOID)
        return true;
    if (!csv_zone_offset(clock->zone, (int32) local->day, &offset))
        return false;
    *local = split_timestamp(value + offset);
    return true;
}

CSV_INLINE bool from_local(const CsvCall *call, LocalTime local, CsvCell *out)
{
    const Clock *clock = call->state;
    int64 offset = 0;

    if (call->result_type == TIMESTAMPTZOID &&
        !csv_zone_offset(clock->zone, (int32) local.day, &offset))
        return false;
    out->value.integer = call->result_type == DATEOID
                             ? local.day
                             : local.day * USECS_PER_DAY + local.micros - offset;
    return true;
}

/* 0 for Monday. */
CSV_INLINE int64 weekday(int64 day)
{
    return (day + POSTGRES_EPOCH_JDATE) % 7;
}

CSV_ROW_OPERATION(cast)
{
    LocalTime local;

    return to_local(call->state, a.value.integer, &local) && from_local(call, local, out);
}

CSV_ROW_OPERATION(truncate)
{
    Unit unit = ((const Clock *) call->state)->unit;
    LocalTime local;
    int year, month, day;

    if (unit == UNIT_OTHER || unit > UNIT_YEAR || !to_local(call->state, b.value.integer, &local))
        return false;
    if (unit >= UNIT_MONTH) {
        j2date((int) local.day + POSTGRES_EPOCH_JDATE, &year, &month, &day);
        month = unit == UNIT_MONTH ? month : unit == UNIT_QUARTER ? (month - 1) / 3 * 3 + 1 : 1;
        if (!csv_date_make(year, month, 1, &local.day))
            return false;
    } else if (unit == UNIT_WEEK) {
        local.day -= weekday(local.day);
    }
    local.micros -= unit >= UNIT_DAY      ? local.micros
                    : unit == UNIT_HOUR   ? local.micros % USECS_PER_HOUR
                    : unit == UNIT_MINUTE ? local.micros % USECS_PER_MINUTE
                                          : local.micros % USECS_PER_SEC;
    return from_local(call, local, out);
}

CSV_INLINE int64 part_of_date(Unit unit, int64 days)
{
    int year, month, day;

    if (unit >= UNIT_DOW)
        return unit == UNIT_DOW ? (weekday(days) + 1) % 7 : weekday(days) + 1;
    /* A week belongs to the year of its Thursday. */
    days += unit == UNIT_WEEK ? 3 - weekday(days) : 0;
    j2date((int) days + POSTGRES_EPOCH_JDATE, &year, &month, &day);
    if (unit == UNIT_DOY || unit == UNIT_WEEK)
        day += csv_days_before_month[isleap(year)][month - 1];
    return unit == UNIT_YEAR      ? year
           : unit == UNIT_QUARTER ? (month + 2) / 3
           : unit == UNIT_MONTH   ? month
           : unit == UNIT_WEEK    ? (day + 6) / 7
                                  : day;
}

/* Seconds, as extract gives them, or as date_part does. */
CSV_INLINE bool give_seconds(const CsvCall *call, int64 whole, int64 micros, CsvCell *out)
{
    if (call->result_type == FLOAT8OID)
        out->value.real = (double) whole + (double) micros / USECS_PER_SEC;
    else
        *out = (CsvCell){{.integer = whole * USECS_PER_SEC + micros}, MAX_TIMESTAMP_PRECISION};
    return true;
}

CSV_ROW_OPERATION(extract)
{
    const int64 epoch_days = POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE;
    const Clock *clock = call->state;
    LocalTime local;
    int64 part;

    if (clock->unit == UNIT_OTHER || (clock->type == DATEOID && clock->unit < UNIT_DAY) ||
        !to_local(clock, b.value.integer, &local))
        return false;
    if (clock->unit == UNIT_SECOND)
        return give_seconds(call, local.micros / USECS_PER_SEC % SECS_PER_MINUTE,
                            local.micros % USECS_PER_SEC, out);
    if (clock->unit == UNIT_EPOCH && clock->type != DATEOID)
        return give_seconds(call, 0, b.value.integer + epoch_days * USECS_PER_DAY, out);
    part = clock->unit == UNIT_MINUTE  ? local.micros / USECS_PER_MINUTE % MINS_PER_HOUR
           : clock->unit == UNIT_HOUR  ? local.micros / USECS_PER_HOUR
           : clock->unit == UNIT_EPOCH ? (local.day + epoch_days) * SECS_PER_DAY
                                       : part_of_date(clock->unit, local.day);
    if (call->result_type == FLOAT8OID)
        out->value.real = (double) part;
    else
        out->value.integer = part;
    return true;
}

/* Writes a to_char template of numbers and punctuation, whose result is never longer than it. */
CSV_ROW_OPERATION(format)
{
    char *text = csv_arena_take(call->arena, b.extra), *next = text;
    LocalTime local;
    int year, month, day;

    if (b.extra == 0 || !to_local(call->state, a.value.integer, &local))
        return false;
    j2date((int) local.day + POSTGRES_EPOCH_JDATE, &year, &month, &day);
    for (const char *at = b.value.text, *end = at + b.extra; at < end;) {
        /* A third D or S would make another pattern. */
        int size = end - at >= 4 && (!memcmp(at, "YYYY", 4) || !memcmp(at, "HH24", 4)) ? 4
                   : end - at >= 2 && (end - at == 2 || at[2] != at[1]) &&
                           (at[0] == 'M' ? at[1] == 'M' || at[1] == 'I'
                                         : (at[0] == 'D' || at[0] == 'S') && at[1] == at[0])
                       ? 2
                       : 1;

        if (size == 1 && !strchr("-/.: ", *at))
            return false;
        if (size == 1)
            *next++ = *at;
        else if (*at == 'Y')
            next = csv_put_pair(year % 100, csv_put_pair(year / 100, next));
        else
            next = csv_put_pair(at[1] == 'M'   ? month
                                : at[1] == 'D' ? day
                                : at[1] == 'H' ? local.micros / USECS_PER_HOUR
                                : at[1] == 'I' ? local.micros / USECS_PER_MINUTE % MINS_PER_HOUR
                                               : local.micros / USECS_PER_SEC % SECS_PER_MINUTE,
                                next);
        at += size;
    }
    *out = (CsvCell){{.text = text}, (int32) (next - text)};
    return true;
}

static Unit unit_of(CsvSpan name)
{
    static const char *const names[] = {"",     "second", "minute",  "hour", "day",
                                        "week", "month",  "quarter", "year", "doy",
                                        "dow",  "isodow", "epoch"};

    for (Unit unit = UNIT_SECOND; unit < lengthof(names); unit++)
        if (name.size == strlen(names[unit]) &&
            pg_strncasecmp(name.data, names[unit], name.size) == 0)
            return unit;
    return UNIT_OTHER;
}

static Clock clock_of(CsvExpr *node)
{
    bool has_unit = csv_argument_type(node, 0) == TEXTOID;
    Clock clock = {csv_argument_type(node, has_unit), UNIT_OTHER, node->state};

    if (has_unit)
        clock.unit = unit_of(csv_vector_text(&node->args[0]->result, 0));
    if (clock.type != TIMESTAMPTZOID && node->result.type.oid != TIMESTAMPTZOID)
        return clock;
    if (!clock.zone || clock.zone->zone != session_timezone) {
        MemoryContext caller = MemoryContextSwitchTo(node->evaluator->cursor->memory);

        node->state = clock.zone = csv_zone_create(session_timezone);
        MemoryContextSwitchTo(caller);
    }
    return clock;
}

#define CLOCK_OPERATION(name)                                                                      \
    static CsvRows name##_moment(CsvExpr *node, CsvRows rows, uint16 *declined)                    \
    {                                                                                              \
        Clock clock = clock_of(node);                                                              \
                                                                                                   \
        return csv_operation_apply(node, &clock, rows, declined, name##_row);                      \
    }

CLOCK_OPERATION(cast)
CLOCK_OPERATION(truncate)
CLOCK_OPERATION(extract)
CLOCK_OPERATION(format)

CSV_ROW_OPERATION(measure)
{
    const Interval *interval = DatumGetIntervalP(b.value.datum);

    return ((const Clock *) call->state)->unit == UNIT_EPOCH && is_plain(interval) &&
           give_seconds(call, (int64) interval->day * SECS_PER_DAY, interval->time, out);
}
CLOCK_OPERATION(measure)

/* The variant is the interval's sign. A day in a zone need not have 24 hours. */
CSV_OPERATION(shift_moment)
{
    const Interval *interval = DatumGetIntervalP(b.value.datum);

    if (!is_plain(interval) || (call->result_type == TIMESTAMPTZOID && interval->day != 0) ||
        !is_ordinary(csv_day_of(a.value.integer)))
        return false;
    out->value.integer =
        a.value.integer + call->variant * (interval->day * USECS_PER_DAY + interval->time);
    return is_ordinary(csv_day_of(out->value.integer));
}

CSV_OPERATION(subtract_moments)
{
    Interval *interval = (Interval *) csv_arena_take(call->arena, sizeof *interval);
    int64 micros;

    if (!is_ordinary(csv_day_of(a.value.integer)) || !is_ordinary(csv_day_of(b.value.integer)))
        return false;
    micros = a.value.integer - b.value.integer;
    *interval = (Interval){micros % USECS_PER_DAY, (int32) (micros / USECS_PER_DAY), 0};
    out->value.datum = IntervalPGetDatum(interval);
    return true;
}

/* A date and a number of days, or two dates; the variant is the second's sign. */
CSV_OPERATION(shift_date)
{
    out->value.integer = a.value.integer + call->variant * b.value.integer;
    return is_ordinary(a.value.integer) &&
           is_ordinary(call->result_type == DATEOID ? out->value.integer : b.value.integer);
}

static bool is_any_of(const char *name, const char *first, const char *second)
{
    return strcmp(name, first) == 0 || strcmp(name, second) == 0;
}

static CsvOperation sum_of(Oid first, Oid second, bool subtracts)
{
    if (first == DATEOID)
        return second == INT4OID || second == DATEOID ? shift_date : NULL;
    if (second == INTERVALOID)
        return shift_moment;
    return second == first && subtracts ? subtract_moments : NULL;
}

static CsvOperation by_unit(const char *name, Oid type)
{
    if (is_any_of(name, "extract", "date_part") && type == INTERVALOID)
        return measure_moment;
    if (!csv_type_is_moment(type))
        return NULL;
    if (is_any_of(name, "extract", "date_part"))
        return extract_moment;
    return strcmp(name, "date_trunc") == 0 ? truncate_moment : NULL;
}

void csv_calendar_choose(CsvExpr *node, const char *name)
{
    Oid first = csv_argument_type(node, 0), second = csv_argument_type(node, 1);

    if (node->operation || node->arg_count > 2)
        return;
    if (first == TEXTOID && node->args[0]->constant)
        node->operation = by_unit(name, second);
    if (!csv_type_is_moment(first))
        return;
    if (node->arg_count == 1 &&
        (strcmp(name, "date") == 0 || is_any_of(name, "timestamp", "timestamptz"))) {
        node->operation = cast_moment;
    } else if (is_any_of(name, "+", "-")) {
        node->variant = name[0] == '+' ? 1 : -1;
        node->operation = sum_of(first, second, node->variant < 0);
    } else if (strcmp(name, "to_char") == 0) {
        node->operation = format_moment;
        node->leaves_many = true;
    }
}
