/* Dates and timestamps of the years 1 to 9999; others, and days on which a zone shifts, are
 * declined. */
#include "postgres.h"

#include "utils/datetime.h"

#include "exec/operation.h"

#define FIRST_DAY (-730119)
#define LAST_DAY 2921939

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
    UNIT_DOW,
    UNIT_ISODOW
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
    return day > FIRST_DAY + 7 && day < LAST_DAY;
}

CSV_INLINE LocalTime split_timestamp(int64 timestamp)
{
    int64 day = timestamp / USECS_PER_DAY - (timestamp % USECS_PER_DAY < 0);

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
    j2date((int) days + POSTGRES_EPOCH_JDATE, &year, &month, &day);
    return unit == UNIT_YEAR      ? year
           : unit == UNIT_QUARTER ? (month + 2) / 3
           : unit == UNIT_MONTH   ? month
                                  : day;
}

CSV_ROW_OPERATION(extract)
{
    const Clock *clock = call->state;
    LocalTime local;
    int64 part;

    if (clock->unit <= UNIT_SECOND || clock->unit == UNIT_WEEK ||
        (clock->type == DATEOID && clock->unit < UNIT_DAY) ||
        !to_local(clock, b.value.integer, &local))
        return false;
    part = clock->unit == UNIT_MINUTE ? local.micros / USECS_PER_MINUTE % MINS_PER_HOUR
           : clock->unit == UNIT_HOUR ? local.micros / USECS_PER_HOUR
                                      : part_of_date(clock->unit, local.day);
    if (call->result_type == FLOAT8OID)
        out->value.real = (double) part;
    else
        out->value.integer = part;
    return true;
}

static Unit unit_of(CsvSpan name)
{
    static const char *const names[] = {"",      "second",  "minute", "hour", "day",   "week",
                                        "month", "quarter", "year",   "dow",  "isodow"};

    for (Unit unit = UNIT_SECOND; unit < lengthof(names); unit++)
        if (name.size == strlen(names[unit]) &&
            pg_strncasecmp(name.data, names[unit], name.size) == 0)
            return unit;
    return UNIT_OTHER;
}

static Clock clock_of(CsvExpr *node)
{
    Clock clock = {csv_argument_type(node, node->arg_count - 1), UNIT_OTHER, node->state};

    if (node->arg_count == 2)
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

void csv_calendar_choose(CsvExpr *node, const char *name)
{
    Oid first = csv_argument_type(node, 0), second = csv_argument_type(node, 1);

    if (node->arg_count == 1 && csv_type_is_moment(first) &&
        (strcmp(name, "date") == 0 || is_any_of(name, "timestamp", "timestamptz")))
        node->operation = cast_moment;
    if (node->arg_count != 2)
        return;
    if (first == DATEOID && (second == INT4OID || second == DATEOID) && is_any_of(name, "+", "-")) {
        node->operation = shift_date;
        node->variant = name[0] == '+' ? 1 : -1;
    }
    if (first != TEXTOID || !node->args[0]->constant || !csv_type_is_moment(second))
        return;
    if (strcmp(name, "date_trunc") == 0)
        node->operation = truncate_moment;
    else if (is_any_of(name, "extract", "date_part"))
        node->operation = extract_moment;
}
