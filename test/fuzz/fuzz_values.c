/* Whatever a converter accepts, against libc. */
#include <ctype.h>
#include <strings.h>
#include <time.h>

#include "parser/datetime.h"
#include "test/fuzz/input.h"
#include "test/unit/agree.h"

/* The microseconds of a fraction's digits; steps past them. */
static int64_t plain_fraction(const char **at)
{
    int64_t micros = 0;

    for (int64_t unit = 100000; isdigit((unsigned char) **at); unit /= 10) {
        assert(unit > 0);
        micros += unit * (*(*at)++ - '0');
    }
    return micros;
}

static int64_t plain_time(const char **at)
{
    struct tm clock = {0};
    const char *end = strptime(*at, "%H:%M:%S", &clock);
    int64_t fraction = 0;

    if (end && *end == '.') {
        end++;
        fraction = plain_fraction(&end);
    }
    *at = end ? end : strptime(*at, "%H:%M", &clock);
    assert(*at && clock.tm_sec < 60);
    return ((clock.tm_hour * 60 + clock.tm_min) * 60 + clock.tm_sec) * CSV_MICROS_PER_SECOND +
           fraction;
}

/* Seconds from 2000, of a day that must exist. */
static int64_t plain_seconds(struct tm date)
{
    int day = date.tm_mday;
    int64_t seconds = timegm(&date) - 946684800;

    assert(date.tm_mday == day && date.tm_year > -1900);
    return seconds;
}

static void check_moment(const char *source, CsvDateOrder order, const CsvMoment *moment)
{
    size_t digits = strspn(source, "0123456789");
    const char *parts = digits == 4 ? "Ymd" : order == CSV_DATE_ORDER_DMY ? "dmY" : "mdY";
    char format[] = {'%',      parts[0], source[digits], '%', parts[1], source[digits], '%',
                     parts[2], 0};
    struct tm date = {0}, zone = {0};
    const char *at = strptime(source, format, &date);
    int64_t micros = 0;

    assert(at && (digits == 4 || order == CSV_DATE_ORDER_DMY || order == CSV_DATE_ORDER_MDY));
    assert(moment->days * 86400 == plain_seconds(date) && moment->has_time == (*at != '\0'));
    if (*at == ' ' || *at == 'T') {
        at++;
        micros = plain_time(&at);
    }
    assert(moment->micros == micros && moment->has_offset == (*at != '\0'));
    at = *at ? strptime(at, "%z", &zone) : at;
    assert(at && !*at && moment->offset == zone.tm_gmtoff);
}

static void check_templates(const char *source, CsvSpan text)
{
    static const char *const formats[][2] = {
        {"YYYYMMDD", "%Y%m%d"},
        {"DD.MM.YYYY HH24:MI", "%d.%m.%Y %H:%M"},
        {"MM/DD/YYYY HH12:MI:SS AM", "%m/%d/%Y %I:%M:%S %p"},
        {"DD-Mon-YYYY", "%d-%b-%Y"},
        {"YYYY-MM-DD\"T\"HH24:MI:SS.US", "%Y-%m-%dT%H:%M:%S."}};
    CsvTemplate compiled;
    CsvMoment moment;

    if (csv_template_compile(source, &compiled))
        (void) csv_template_parse(&compiled, text, &moment);
    for (size_t i = 0; i < COUNT(formats); i++) {
        struct tm date = {0};
        const char *at;
        int64_t fraction;

        assert(csv_template_compile(formats[i][0], &compiled));
        if (!csv_template_parse(&compiled, text, &moment))
            continue;
        at = strptime(source, formats[i][1], &date);
        assert(at);
        fraction = plain_fraction(&at);
        assert(!*at && moment.days * CSV_MICROS_PER_DAY + moment.micros ==
                           plain_seconds(date) * CSV_MICROS_PER_SECOND + fraction);
    }
}

static void check_words(const char *source, CsvSpan text)
{
    bool yes = !strcasecmp(source, "t") || !strcasecmp(source, "true") || !strcmp(source, "1");
    bool no = !strcasecmp(source, "f") || !strcasecmp(source, "false") || !strcmp(source, "0");
    unsigned char uuid[16];
    char spelled[40], *at = spelled;
    int64_t truth;

    assert(csv_boolean_parse(text, &truth) ? (truth ? yes : no) : !yes && !no);
    if (!csv_uuid_parse(text, uuid))
        return;
    for (int i = 0; i < 16; i++)
        at += sprintf(at, i >= 4 && i <= 10 && i % 2 == 0 ? "-%02x" : "%02x", uuid[i]);
    assert(strcasecmp(spelled, source) == 0);
}

/* A column's values are tried in the form of an earlier one, whatever their own is. */
static void check_fixed_forms(CsvSpan text)
{
    for (uint32_t scale = 0; scale < 16; scale++) {
        for (size_t width = 8; width <= 16; width += 8) {
            CsvDecimal decimal;
            uint64_t digits;

            if (csv_fixed_parse(text, scale, '.', width, scale > 0, &digits))
                assert(csv_decimal_parse(text, '.', &decimal) && decimal.scale == (int32_t) scale &&
                       (uint64_t) llabs(decimal.digits) == digits);
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const separators[] = {"", ".", " ", "\xC2\xA0", "'"};
    CsvSpan input = {(const char *) data, (uint32_t) size};
    char filler = TAKE(&input, "7.:,\n0e");
    CsvMarker thousands = csv_marker_make(TAKE(&input, separators));
    char *source = strndup(input.data, input.size < 60 ? input.size : 60);
    CsvSpan text = {padded_copy(source, strlen(source), filler), (uint32_t) strlen(source)};
    char *respelled = malloc(text.size);
    const char *at = source;
    CsvMoment moment;
    int accepted = 0;

    assert(numbers_agree(source, &accepted));
    check_fixed_forms(text);
    check_words(source, text);
    check_templates(source, text);
    for (CsvDateOrder order = CSV_DATE_ORDER_NONE; order <= CSV_DATE_ORDER_YMD; order++)
        if (csv_moment_parse(text, order, &moment))
            check_moment(source, order, &moment);
    if (csv_time_parse(text, &moment.micros))
        assert(plain_time(&at) == moment.micros && !*at);
    (void) csv_number_respell(text, ',', &thousands, respelled);
    free(respelled);
    padded_free(text.data);
    free(source);
    return 0;
}
