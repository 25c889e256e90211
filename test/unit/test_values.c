/* The converters against libc. The SQL tests compare them with PostgreSQL's input functions. */
#include <time.h>

#include "parser/datetime.h"
#include "test/unit/agree.h"

static bool random_numbers_agree(void)
{
    static const char *const tails[] = {"",     "",      "",  "",  "e5", "E-7",
                                        "e+30", "e-290", "e", "x", "."};
    int accepted = 0;

    for (int round = 0; round < 300000; round++) {
        char text[96], *at = stpcpy(text, random_below(3) ? "" : "-");

        for (uint32_t part = 1 + random_below(2); part > 0; part--) {
            for (uint32_t left = random_below(random_below(2) ? 6 : 22); left > 0; left--)
                *at++ = (char) ('0' + random_below(round % 4 ? 10 : 2));
            at = stpcpy(at, part == 2 ? "." : PICK(tails));
        }
        if (!numbers_agree(text, &accepted)) {
            printf("%s\n", text);
            return false;
        }
    }
    return accepted > 300000;
}

/* Whether the fast paths for floats and decimals both take it, and get it right. */
static bool is_fast(const char *source)
{
    int accepted = 0;

    return numbers_agree(source, &accepted) && accepted >= 3;
}

static bool every_date_agrees(void)
{
    char buffer[2 * CSV_PADDING + 16] = {0}, *text = buffer + CSV_PADDING;

    for (int year = 1; year <= 9999; year += year > 1890 && year < 2110 ? 1 : 33) {
        for (int code = 0; code < 14 * 33; code++) {
            struct tm date = {
                .tm_year = year - 1900, .tm_mon = code / 33 - 1, .tm_mday = code % 33};
            int64_t expected = timegm(&date) / 86400 - 10957, days;
            bool exists = date.tm_mon == code / 33 - 1 && date.tm_mday == code % 33;

            (void) sprintf(text, "%04d-%02d-%02d", year, code / 33, code % 33);
            if (csv_date_parse_iso(text, &days) != exists || (exists && days != expected))
                return false;
        }
    }
    return true;
}

/* Microseconds in UTC, or -1 where declined. */
static int64_t moment_of(const char *source, CsvDateOrder order, const char *format)
{
    CsvSpan text = {padded_copy(source, strlen(source), '1'), (uint32_t) strlen(source)};
    CsvTemplate compiled;
    CsvMoment moment;
    bool ok = format ? csv_template_compile(format, &compiled) &&
                           csv_template_parse(&compiled, text, &moment)
                     : csv_moment_parse(text, order, &moment);

    padded_free(text.data);
    return ok ? moment.days * CSV_MICROS_PER_DAY + moment.micros -
                    moment.offset * CSV_MICROS_PER_SECOND
              : -1;
}

static bool respells(const char *text, char point, const char *thousands, const char *expected)
{
    CsvMarker marker = csv_marker_make(thousands);
    char out[64];
    int32_t size = csv_number_respell(csv_span_of(text), point, &marker, out);

    return expected ? size >= 0 && csv_span_equal((CsvSpan){out, size}, csv_span_of(expected))
                    : size < 0;
}

int main(void)
{
    const int64_t day = CSV_MICROS_PER_DAY, hour = day / 24;
    const CsvDateOrder none = CSV_DATE_ORDER_NONE;

    check(random_numbers_agree(), "random numbers");
    check(is_fast("-0.0001234567890123456789") && is_fast("9223372036.854775807"), "19 digits");
    check(is_fast("0.000000000000000000000000000001") &&
              !is_fast("0.0000000000000000000000000000001"),
          "32 bytes");
    check(every_date_agrees(), "dates");
    check(moment_of("2000-01-02T03:00:00.25+01", none, NULL) == day + 2 * hour + 250000, "offset");
    check(moment_of("2/1/2000 3:00", CSV_DATE_ORDER_DMY, NULL) == day + 3 * hour, "day first");
    check(moment_of("2/1/2000", CSV_DATE_ORDER_MDY, NULL) == 31 * day, "month first");
    check(moment_of("2/1/2000", none, NULL) == -1, "no order");
    check(moment_of("2000-01-01 00:00:00.1234567", none, NULL) == -1, "a fraction to round");
    check(moment_of("2 FEB 2000 12 pm", none, "DD Mon YYYY HH12 AM") == 32 * day + 12 * hour,
          "noon");
    check(moment_of("20000102x", none, "YYYYMMDD") == -1, "trailing text");
    check(respells("-1.234.567,5", ',', ".", "-1234567.5"), "German");
    check(respells("1\xC2\xA0"
                   "234,5",
                   ',', " ", "1234.5"),
          "French");
    check(respells("12,34,567.5", '.', ",", "1234567.5"), "Indian");
    check(respells("1,5", '.', ",", NULL), "a short group");
    check(respells("0,500", '.', ",", NULL), "a leading zero");
    check(respells("1.5", ',', "", NULL), "a foreign point");
    return report();
}
