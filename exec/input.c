#include "postgres.h"

#include <time.h>

#include "catalog/pg_collation.h"
#include "lib/stringinfo.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/datetime.h"
#include "utils/datum.h"
#include "utils/formatting.h"
#include "utils/json.h"
#include "utils/lsyscache.h"

#include "exec/input.h"
#include "exec/literal.h"
#include "exec/separators.h"
#include "exec/traits.h"

#define DIGITS "0123456789"
#define MAX_REASON_SIZE 300
/* An input function cannot be cancelled while it copies a bad value into its message. */
#define MAX_SCALAR_SIZE (1024 * 1024)

static const char *const order_hint = "Set option \"date_order\" to 'DMY', 'MDY' or 'YMD'.";

static __attribute__((noreturn)) void refuse(CsvInput *input, int sqlstate, const char *reason,
                                             CsvSpan text, const char *hint)
{
    input->hint = hint;
    ereport(ERROR, errcode(sqlstate), errmsg("%s: \"%s\"", reason, csv_excerpt(text)));
}

/* Bounds a number's or an interval's size, and gives it PostgreSQL's separators. */
static CsvSpan prepare_scalar(CsvInput *input, Oid type, CsvSpan text)
{
    static const CsvFastPath standard = {.point = '.'};
    const bool nested = input->traits & CSV_TRAIT_NESTED;
    CsvSpan respelled;

    if (text.size > MAX_SCALAR_SIZE &&
        (csv_type_of(type).kind < CSV_KIND_TEXT || type == MONEYOID || type == INTERVALOID))
        refuse(input, ERRCODE_STRING_DATA_RIGHT_TRUNCATION, "value is too long for its type", text,
               NULL);
    respelled = csv_separators_respell(nested ? &standard : input->spelling, type, text);
    if (!respelled.data)
        refuse(input, ERRCODE_INVALID_TEXT_REPRESENTATION,
               type == INTERVALOID ? "ambiguous separator in interval"
                                   : "misplaced separator in number",
               text,
               nested ? "Inside an array, a range or a composite, the decimal separator is a point."
                      : "Check options \"decimal_separator\" and \"thousands_separator\".");
    return respelled;
}

static char *in_database_encoding(CsvInput *input, CsvSpan text)
{
    size_t growth = csv_database_takes_utf8() ? 1 : MAX_CONVERSION_GROWTH;
    char *converted = palloc_extended(text.size * growth + 1, MCXT_ALLOC_HUGE);

    if (csv_from_utf8(text, converted) < text.size)
        refuse(input, ERRCODE_UNTRANSLATABLE_CHARACTER,
               psprintf("the database's encoding %s has no equivalent for a character in",
                        GetDatabaseEncodingName()),
               text, "Check option \"encoding\", or read the file from a UTF8 database.");
    return converted;
}

/* The size of the template pattern or separator at `at`, or 0. */
static int pattern_size(const char *at)
{
    static const char *const patterns[] = {
        "MONTH", "SSSSS", "Y,YYY", "A.D.", "A.M.", "B.C.", "P.M.", "HH12", "HH24", "IDDD", "IYYY",
        "SSSS",  "YYYY",  "DAY",   "DDD",  "FF1",  "FF2",  "FF3",  "FF4",  "FF5",  "FF6",  "IYY",
        "MON",   "TZH",   "TZM",   "YYY",  "AD",   "AM",   "BC",   "CC",   "DD",   "DY",   "FM",
        "FX",    "HH",    "ID",    "IW",   "IY",   "MI",   "MM",   "MS",   "OF",   "PM",   "RM",
        "SS",    "TZ",    "US",    "WW",   "YY",   "D",    "I",    "J",    "Q",    "W",    "Y"};

    for (size_t i = 0; i < lengthof(patterns); i++)
        if (pg_strncasecmp(at, patterns[i], strlen(patterns[i])) == 0)
            return (int) strlen(patterns[i]);
    /* The ordinal suffix, unless it is the T of DDTHH24. */
    if (pg_strncasecmp(at, "TH", 2) == 0 && (at[2] | 0x20) != 'h')
        return 2;
    return strchr("-./,':; \"", *at) != NULL;
}

/* Strict parsing wants all other text in quotes. */
text *csv_strict_template(const char *format)
{
    StringInfoData out;
    bool quoted = false;

    initStringInfo(&out);
    for (const char *at = format; *at;) {
        int pattern = quoted ? 0 : pattern_size(at);
        int size = pattern > 0 ? pattern : pg_encoding_mblen_bounded(GetDatabaseEncoding(), at);

        appendStringInfo(&out, pattern > 0 || quoted ? "%.*s" : "\"%.*s\"", size, at);
        quoted ^= *at == '"';
        at += size;
    }
    return cstring_to_text(out.data);
}

/* YYYY takes a shorter year too, and makes 24 the year 0024. */
static bool has_short_year(const CsvInput *input, const char *value, const char *iso)
{
    return iso[0] == '0' && iso[4] == '-' && !memmem(value, strlen(value), iso, 4) &&
           strcasestr(text_to_cstring(input->date_format), "YYY");
}

/* to_timestamp would drop trailing text, and follow the session's zone. */
static char *respell_as_iso(CsvInput *input, const char *value)
{
    CsvSpan bare = csv_span_trim(csv_span_of(value));
    int32 typmod;
    int zone = 0;
    Oid type;
    Datum parsed;
    char *iso;

    input->hint = "Check option \"date_format\".";
    parsed = parse_datetime(cstring_to_text_with_len(bare.data, (int) bare.size),
                            input->date_format, C_COLLATION_OID, true, &type, &typmod, &zone, NULL);
    iso = JsonEncodeDateTime(NULL, parsed, type, &zone);
    if (has_short_year(input, value, iso))
        refuse(input, ERRCODE_INVALID_DATETIME_FORMAT, "year has fewer than four digits", bare,
               input->hint);
    input->hint = NULL;
    return iso;
}

static bool reads_the_clock(const char *value)
{
    static const char *const words[] = {"now", "today", "tomorrow", "yesterday"};

    for (const char *at = value; *at; at++) {
        CHECK_FOR_INTERRUPTS();
        for (size_t i = 0; (*at | 0x20) >= 'n' && i < lengthof(words); i++)
            if (pg_strncasecmp(at, words[i], strlen(words[i])) == 0)
                return true;
    }
    return false;
}

static bool offset_will_change(pg_tz *zone)
{
    pg_time_t now = (pg_time_t) time(NULL), change;
    long before, after;
    int before_is_dst, after_is_dst;

    return pg_next_dst_boundary(&now, &before, &before_is_dst, &change, &after, &after_is_dst,
                                zone) > 0 &&
           before != after;
}

static int32 offset_in(pg_tz *zone, char *value)
{
    pg_tz *pinned = session_timezone;
    Datum time;

    session_timezone = zone;
    time = DirectFunctionCall3(timetz_in, CStringGetDatum(value), 0, Int32GetDatum(-1));
    session_timezone = pinned;
    return DatumGetTimeTzADTP(time)->zone;
}

static bool starts_with_date(const char *value)
{
    char buffer[MAXDATELEN + 1], *fields[MAXDATEFIELDS];
    int kinds[MAXDATEFIELDS], count;

    return ParseDateTime(value, buffer, sizeof buffer, fields, kinds, MAXDATEFIELDS, &count) == 0 &&
           count > 1 && kinds[0] == DTK_DATE;
}

/* A timetz with neither a date nor an offset takes the one that its zone has today. */
static bool takes_todays_offset(char *value)
{
    return offset_will_change(session_timezone) && !starts_with_date(value) &&
           offset_in(csv_probe_zone(0), value) != offset_in(csv_probe_zone(1), value);
}

/* Refuses a plain value that its input function would take, and give a meaning that it lacks. */
static void check_meaning(CsvInput *input, Oid type, char *value)
{
    if (type == MONEYOID && !strpbrk(value, DIGITS))
        refuse(input, ERRCODE_INVALID_TEXT_REPRESENTATION, "amount of money has no digits",
               csv_span_of(csv_to_utf8(value)), NULL);
    if (csv_type_is_date_or_time(type) && reads_the_clock(value))
        refuse(input, ERRCODE_INVALID_DATETIME_FORMAT, "value depends on when it is read",
               csv_span_of(csv_to_utf8(value)), "Read the column as text.");
    if (type == TIMETZOID && takes_todays_offset(value))
        refuse(input, ERRCODE_INVALID_DATETIME_FORMAT, "time without a date or a UTC offset",
               csv_span_of(csv_to_utf8(value)),
               "The offset of option \"timezone\" changes with the season. Set it to a fixed one, "
               "such as 'Etc/GMT-1' for UTC+1, or make the column a time.");
}

static void check_element(void *context, Oid type, char *value)
{
    if (type == MONEYOID || type == INTERVALOID)
        (void) prepare_scalar(context, type, csv_span_of(csv_to_utf8(value)));
    check_meaning(context, type, value);
}

static Datum call_function(CsvInput *input, char *value)
{
    if (!OidIsValid(input->function.fn_oid)) {
        Oid function;

        getTypeInputInfo(input->type, &function, &input->parameter);
        fmgr_info_cxt(function, &input->function, input->memory);
    }
    return InputFunctionCall(&input->function, value, input->parameter, input->spelling->typmod);
}

static bool reads_as(CsvInput *input, char *value, Datum expected)
{
    int16 length;
    bool by_value;

    get_typlenbyval(input->type, &length, &by_value);
    return datum_image_eq(call_function(input, value), expected, by_value, length);
}

/* Reads the value under each setting that the options leave open, and wants one answer. */
static Datum call_unambiguous(CsvInput *input, char *value, CsvSpan text)
{
    static const int other_orders[] = {DATEORDER_DMY, DATEORDER_YMD};
    const CsvOptions *options = input->column->options;
    Datum result = call_function(input, value);

    if (input->traits & CSV_TRAIT_DATE_ORDER && options->date_order == CSV_DATE_ORDER_NONE &&
        strspn(value, DIGITS) != 4) {
        input->doubting_order = true;
        for (size_t i = 0; i < lengthof(other_orders); i++) {
            DateOrder = other_orders[i];
            if (!reads_as(input, value, result))
                refuse(input, ERRCODE_INVALID_DATETIME_FORMAT, "ambiguous date", text, order_hint);
        }
        input->doubting_order = false;
    }
    if (input->traits & CSV_TRAIT_TIME_ZONE && !options->timezone) {
        session_timezone = csv_probe_zone(1);
        if (!reads_as(input, value, result))
            refuse(input, ERRCODE_INVALID_DATETIME_FORMAT, "time without a UTC offset", text,
                   "Set option \"timezone\" to the zone that the file's times are in.");
    }
    /* A domain's constraint or a default may run next. */
    csv_settings_follow(options);
    return result;
}

Datum csv_input_call(CsvInput *input, CsvSpan text)
{
    char *value;

    input->hint = NULL;
    input->doubting_order = false;
    value = in_database_encoding(input, prepare_scalar(input, input->type, text));
    if (input->date_format)
        value = respell_as_iso(input, value);
    if (!(input->traits & CSV_TRAIT_NESTED))
        check_meaning(input, input->type, value);
    else if (input->traits & (CSV_TRAIT_CLOCK | CSV_TRAIT_CURRENCY | CSV_TRAIT_DURATION))
        csv_literal_visit(input->type, value, check_element, input);
    return input->traits & CSV_TRAIT_CLOCK ? call_unambiguous(input, value, text)
                                           : call_function(input, value);
}

static bool looks_like_null(CsvSpan text)
{
    static const char *const markers[] = {"NA",  "n/a", "NULL", "\\N", "None",
                                          "NaN", "nil", "-",    "#N/A"};

    for (size_t i = 0; i < lengthof(markers); i++)
        if (text.size == strlen(markers[i]) &&
            pg_strncasecmp(text.data, markers[i], text.size) == 0)
            return true;
    return false;
}

static bool holds_only(CsvSpan text, const char *bytes)
{
    for (uint32 i = 0; i < text.size; i++)
        if (!strchr(bytes, text.data[i]))
            return false;
    return true;
}

static const char *likely_remedy(const CsvInput *input, CsvSpan text, int sqlstate)
{
    if (text.size > MAX_REASON_SIZE)
        return NULL;
    if (looks_like_null(text))
        return "If this stands for a missing value, set option \"null\" to it.";
    if (text.size > 0 && holds_only(text, " "))
        return "Set option \"trim\" to read a field of spaces as NULL.";
    if (csv_type_is_number(input->type) && sqlstate == ERRCODE_INVALID_TEXT_REPRESENTATION &&
        holds_only(text, "0123456789+-.,' \xC2\xA0\xE2\x80\xAF")) {
        if (holds_only(text, "0123456789+-.") && !memchr(text.data, '.', text.size))
            return NULL;
        return memchr(text.data, ',', text.size)
                   ? "For a decimal comma, set option \"decimal_separator\" to ','. For groups of "
                     "digits, set \"thousands_separator\"."
                   : "For groups of digits, set option \"thousands_separator\". For fractions, "
                     "make the column numeric.";
    }
    if (input->traits & CSV_TRAIT_DATE_ORDER && input->type != TIMETZOID)
        return "Set option \"date_order\" to 'DMY', 'MDY' or 'YMD', or \"date_format\" to the "
               "form of the file's dates.";
    return NULL;
}

CsvProblem csv_input_problem(const CsvInput *input, CsvSpan text, const ErrorData *error)
{
    const char *reason = error->message;
    int size = (int) strlen(reason);
    CsvProblem problem = {
        error->sqlerrcode, reason, "invalid value for the column's type", error->detail,
        input->hint ? input->hint : likely_remedy(input, text, error->sqlerrcode)};

    if (input->doubting_order) {
        problem.reason = psprintf("ambiguous date: \"%s\"", csv_excerpt(text));
        problem.hint = order_hint;
    } else if (size > MAX_REASON_SIZE) {
        problem.reason = psprintf("%.*s...", pg_mbcliplen(reason, size, MAX_REASON_SIZE), reason);
    }
    return problem;
}
