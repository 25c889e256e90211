/*
 * Fast paths for dates and times. Each accepts one narrow form, on which it agrees with PostgreSQL,
 * and declines all else. Text must be padded (CSV_PADDING). Days count from 2000-01-01.
 */
#ifndef CSV_PARSER_DATETIME_H
#define CSV_PARSER_DATETIME_H

#include "parser/number.h"

#define CSV_MICROS_PER_SECOND INT64_C(1000000)
#define CSV_MICROS_PER_DAY (86400 * CSV_MICROS_PER_SECOND)

/* Those of the years 1 to 9999, which have four digits and no era. */
#define CSV_FIRST_DAY (-730119)
#define CSV_LAST_DAY 2921939

typedef enum CsvDateOrder {
    CSV_DATE_ORDER_NONE,
    CSV_DATE_ORDER_DMY,
    CSV_DATE_ORDER_MDY,
    CSV_DATE_ORDER_YMD
} CsvDateOrder;

typedef struct CsvMoment {
    int64_t days;
    int64_t micros; /* into the day */
    int32_t offset; /* seconds east of UTC */
    bool has_time;
    bool has_offset;
} CsvMoment;

/* Days before each month, and in the year at [12], in common and in leap years. */
extern const uint16_t csv_days_before_month[2][13];

/* For years 1 to 9999. */
CSV_INLINE bool csv_date_make(uint32_t year, uint32_t month, uint32_t day, int64_t *days)
{
    uint32_t past = year - 1;
    uint32_t centuries = past / 100;
    bool leap = (year & (year - centuries * 100 == 100 ? 15 : 3)) == 0;
    const uint16_t *before = csv_days_before_month[leap];

    if (past >= 9999 || month - 1 >= 12 ||
        day - 1 >= (uint32_t) (before[month] - before[month - 1]))
        return false;
    *days =
        (int64_t) (past * 365 + past / 4 - centuries + centuries / 4 + before[month - 1] + day) -
        730120;
    return true;
}

/* The day of a timestamp. */
CSV_INLINE int64_t csv_day_of(int64_t micros)
{
    return micros / CSV_MICROS_PER_DAY - (micros % CSV_MICROS_PER_DAY < 0);
}

/* Writes a number below 100 as two digits, and returns their end. */
CSV_INLINE char *csv_put_pair(uint32_t value, char *out)
{
    out[0] = (char) ('0' + value / 10);
    out[1] = (char) ('0' + value % 10);
    return out + 2;
}

/* The ten bytes YYYY-MM-DD. */
CSV_INLINE bool csv_date_parse_iso(const char *at, int64_t *days)
{
    const uint64_t hyphens = UINT64_C(0xFF0000FF00000000);
    uint64_t head = csv_load_word(at) ^ UINT64_C(0x2D30302D30303030);
    uint64_t tail = csv_load_word(at + 2) ^ CSV_BYTES('0');
    uint64_t digits = (uint32_t) head | (head >> 8 & UINT64_C(0xFFFF00000000)) | (tail >> 48 << 48);
    uint64_t pairs = (digits * (10 << 8 | 1)) >> 8;

    return (head & hyphens) == 0 && csv_digits_valid(digits) &&
           csv_date_make((uint8_t) pairs * 100u + (uint8_t) (pairs >> 16), (uint8_t) (pairs >> 32),
                         (uint8_t) (pairs >> 48), days);
}

/* H:MM[:SS[.ffffff]] */
bool csv_time_parse(CsvSpan text, int64_t *micros);

/*
 * A date, then perhaps a time, then perhaps Z or +HH[[:]MM]. The date starts with a four-digit year
 * or, under DMY or MDY, ends with one.
 */
bool csv_moment_parse(CsvSpan text, CsvDateOrder order, CsvMoment *moment);

#define CSV_TEMPLATE_STEPS 48

/* A to_timestamp template made of the commonest patterns. */
typedef struct CsvTemplate {
    uint8_t patterns[CSV_TEMPLATE_STEPS];
    char literals[CSV_TEMPLATE_STEPS];
    int count;
} CsvTemplate;

/* False if the template holds a pattern that has no fast path, or lacks a whole date. */
bool csv_template_compile(const char *source, CsvTemplate *compiled);

bool csv_template_parse(const CsvTemplate *compiled, CsvSpan text, CsvMoment *moment);

#endif
