#include "postgres.h"

#include "catalog/pg_type.h"
#include "common/shortest_dec.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/datetime.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/uuid.h"

#include "exec/column.h"
#include "exec/decimal.h"
#include "exec/output.h"
#include "exec/traits.h"
#include "table/compat.h"

#define DIGITS "0123456789"

static char *put_integer(int64 value, char *out)
{
    *out = '-';
    out += value < 0;
    return out + pg_ulltoa_n(value < 0 ? -(uint64) value : (uint64) value, out);
}

static char *format_int2(const CsvOutput *output, Datum value, char *out)
{
    return put_integer(DatumGetInt16(value), out);
}

static char *format_int4(const CsvOutput *output, Datum value, char *out)
{
    return put_integer(DatumGetInt32(value), out);
}

static char *format_int8(const CsvOutput *output, Datum value, char *out)
{
    return put_integer(DatumGetInt64(value), out);
}

/* Other readers take "t" and "f" for text. */
static char *format_bool(const CsvOutput *output, Datum value, char *out)
{
    return stpcpy(out, DatumGetBool(value) ? "true" : "false");
}

static char *respell_point(const CsvOutput *output, char *start, char *end)
{
    char *point = output->point == '.' ? NULL : memchr(start, '.', end - start);

    if (point)
        *point = output->point;
    return end;
}

static char *format_float4(const CsvOutput *output, Datum value, char *out)
{
    return respell_point(output, out,
                         out + float_to_shortest_decimal_bufn(DatumGetFloat4(value), out));
}

static char *format_float8(const CsvOutput *output, Datum value, char *out)
{
    return respell_point(output, out,
                         out + double_to_shortest_decimal_bufn(DatumGetFloat8(value), out));
}

static char *format_numeric(const CsvOutput *output, Datum value, char *out)
{
    const struct varlena *stored = (struct varlena *) DatumGetPointer(value);
    int32 aligned[CSV_NUMERIC_SIZE / sizeof(int32)];
    CsvDecimal decimal;
    uint64 magnitude;
    char *end;

    if (VARATT_IS_EXTERNAL(stored) || VARATT_IS_COMPRESSED(stored) ||
        VARSIZE_ANY_EXHDR(stored) > sizeof aligned - VARHDRSZ)
        return NULL;
    SET_VARSIZE(aligned, VARHDRSZ + VARSIZE_ANY_EXHDR(stored));
    memcpy(aligned + 1, VARDATA_ANY(stored), VARSIZE_ANY_EXHDR(stored));
    if (!csv_decimal_from_numeric(PointerGetDatum(aligned), &decimal) ||
        decimal.scale > CSV_DECIMAL_DIGITS)
        return NULL;
    if (decimal.scale == 0)
        return put_integer(decimal.digits, out);
    *out = '-';
    out += decimal.digits < 0;
    magnitude = decimal.digits < 0 ? -(uint64) decimal.digits : (uint64) decimal.digits;
    out += pg_ulltoa_n(magnitude / csv_powers_of_ten[decimal.scale], out);
    /* A leading 1 keeps the fraction's zeros, and the point then takes its place. */
    end = out +
          pg_ulltoa_n(
              magnitude % csv_powers_of_ten[decimal.scale] + csv_powers_of_ten[decimal.scale], out);
    *out = output->point;
    return end;
}

static char *put_date(int64 days, char *out)
{
    int year, month, day;

    if (days < CSV_FIRST_DAY || days > CSV_LAST_DAY)
        return NULL;
    j2date((int) days + POSTGRES_EPOCH_JDATE, &year, &month, &day);
    out = csv_put_pair(year % 100, csv_put_pair(year / 100, out));
    *out = '-';
    out = csv_put_pair(month, out + 1);
    *out = '-';
    return csv_put_pair(day, out + 1);
}

static char *format_date(const CsvOutput *output, Datum value, char *out)
{
    return put_date(DatumGetDateADT(value), out);
}

static char *format_timestamp(const CsvOutput *output, Datum value, char *out)
{
    int64 days = csv_day_of(DatumGetTimestamp(value)), micros;
    uint32 seconds, fraction;

    if (!(out = put_date(days, out)))
        return NULL;
    micros = DatumGetTimestamp(value) - days * CSV_MICROS_PER_DAY;
    seconds = (uint32) (micros / CSV_MICROS_PER_SECOND);
    fraction = (uint32) (micros % CSV_MICROS_PER_SECOND);
    out[0] = ' ';
    out[3] = out[6] = ':';
    (void) csv_put_pair(seconds / SECS_PER_HOUR, out + 1);
    (void) csv_put_pair(seconds / SECS_PER_MINUTE % MINS_PER_HOUR, out + 4);
    out = csv_put_pair(seconds % SECS_PER_MINUTE, out + 7);
    if (fraction == 0)
        return out;
    *out = '.';
    out = csv_put_pair(fraction % 100,
                       csv_put_pair(fraction / 100 % 100, csv_put_pair(fraction / 10000, out + 1)));
    while (out[-1] == '0')
        out--;
    return out;
}

static char *format_timestamptz(const CsvOutput *output, Datum value, char *out)
{
    int64 days = csv_day_of(DatumGetTimestampTz(value)), offset = 0;
    uint32 minutes;

    if (days < CSV_FIRST_DAY || days > CSV_LAST_DAY ||
        (output->zone && !csv_zone_offset(output->zone, (int32) days, &offset)) ||
        offset % USECS_PER_MINUTE != 0 ||
        !(out = format_timestamp(output, TimestampGetDatum(DatumGetTimestampTz(value) + offset),
                                 out)))
        return NULL;
    minutes = (uint32) ((offset < 0 ? -offset : offset) / USECS_PER_MINUTE);
    *out = offset < 0 ? '-' : '+';
    out = csv_put_pair(minutes / MINS_PER_HOUR, out + 1);
    if (minutes % MINS_PER_HOUR == 0)
        return out;
    *out = ':';
    return csv_put_pair(minutes % MINS_PER_HOUR, out + 1);
}

static char *format_uuid(const CsvOutput *output, Datum value, char *out)
{
    const unsigned char *bytes = DatumGetUUIDP(value)->data;

    for (int i = 0; i < UUID_LEN; i++) {
        if (i == 4 || i == 6 || i == 8 || i == 10)
            *out++ = '-';
        *out++ = (DIGITS "abcdef")[bytes[i] >> 4];
        *out++ = (DIGITS "abcdef")[bytes[i] & 15];
    }
    return out;
}

static const struct {
    Oid type;
    char *(*format)(const CsvOutput *output, Datum value, char *out);
    const char *alphabet;
} formats[] = {
    {INT2OID, format_int2, DIGITS "-"},
    {INT4OID, format_int4, DIGITS "-"},
    {INT8OID, format_int8, DIGITS "-"},
    {BOOLOID, format_bool, "truefals"},
    {FLOAT4OID, format_float4, DIGITS "-+eNaInfity"},
    {FLOAT8OID, format_float8, DIGITS "-+eNaInfity"},
    {NUMERICOID, format_numeric, DIGITS "-"},
    {DATEOID, format_date, DIGITS "-"},
    {TIMESTAMPOID, format_timestamp, DIGITS "-: ."},
    {TIMESTAMPTZOID, format_timestamptz, DIGITS "-: .+"},
    {UUIDOID, format_uuid, DIGITS "abcdef-"},
};

/*
 * Writing runs only the constraints on dates and times: PostgreSQL has checked them under the
 * session's zone and date order, and a scan will not.
 */
static unsigned output_traits(Oid type)
{
    unsigned traits = csv_type_traits(type);

    return traits & CSV_TRAIT_CLOCK ? traits : traits & ~CSV_TRAIT_RUNS_SQL;
}

void csv_output_init(CsvOutput *output, const CsvTable *table, const CsvColumn *column)
{
    const CsvOptions *options = column->options;
    int32 typmod = column->typmod;
    Oid type = getBaseTypeAndTypmod(column->type, &typmod), function;
    bool has_point = type == NUMERICOID || type == FLOAT4OID || type == FLOAT8OID;
    const char *template = csv_column_date_format(column, type, &table->options);
    bool is_varlena;

    *output = (CsvOutput){
        .is_utf8_text = (type == TEXTOID || type == VARCHAROID || type == BPCHAROID) &&
                        GetDatabaseEncoding() == PG_UTF8,
        .point = has_point && options->decimal_separator ? *options->decimal_separator : '.',
        .zone = type == TIMESTAMPTZOID && options->timezone
                    ? csv_zone_create(pg_tzset(options->timezone))
                    : NULL,
        .spelling = {.typmod = typmod},
        .input = {column, &output->spelling, type, output_traits(column->type),
                  template ? csv_strict_template(template) : NULL, .memory = CurrentMemoryContext},
    };
    getTypeOutputInfo(type, &function, &is_varlena);
    fmgr_info(function, &output->function);
    if (template || output->input.traits & CSV_TRAIT_RUNS_SQL)
        return;
    for (size_t i = 0; i < lengthof(formats); i++) {
        if (formats[i].type == type) {
            output->format = formats[i].format;
            output->alphabet = has_point ? psprintf("%s%c", formats[i].alphabet, output->point)
                                         : formats[i].alphabet;
        }
    }
}

/* NULL for a value that to_char has no text for. */
static char *apply_template(const CsvInput *input, Datum value)
{
    Datum template = PointerGetDatum(input->date_format);

    if (input->type == DATEOID)
        value = DirectFunctionCall1(date_timestamp, value);
    if (input->type == TIMETZOID)
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("cannot write timetz column \"%s\" under option \"date_format\"",
                       input->column->name));
    if (TIMESTAMP_NOT_FINITE(DatumGetTimestamp(value)))
        return NULL;
    return TextDatumGetCString(DirectFunctionCall2(
        input->type == TIMESTAMPTZOID ? timestamptz_to_char : timestamp_to_char, value, template));
}

/* A template may leave out seconds, the century or the zone, so each value is read back. */
static char *call_template(CsvOutput *output, Datum value)
{
    CsvInput *input = &output->input;
    char *text = apply_template(input, value);
    Datum read = text ? csv_input_call(input, csv_span_of(csv_to_utf8(text))) : 0;

    if (!text || (input->type == DATEOID ? DatumGetDateADT(read) != DatumGetDateADT(value)
                                         : DatumGetInt64(read) != DatumGetInt64(value)))
        ereport(ERROR, errcode(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE),
                errmsg("option \"date_format\" cannot hold a value of column \"%s\" exactly",
                       input->column->name),
                errhint("Round the value, or use a template with more detail."));
    return text;
}

static char *call_function(CsvOutput *output, Datum value)
{
    int level = 0;
    char *text;

    if (output->input.date_format)
        return call_template(output, value);
    /* It may name an object, as regclass does, and leave out a schema that is on the path. */
    if (output->input.traits & CSV_TRAIT_IMPURE) {
        level = NewGUCNestLevel();
        (void) set_config_option("search_path", "pg_catalog", PGC_USERSET, PGC_S_SESSION,
                                 GUC_ACTION_SAVE, true, 0, false);
    }
    text = OutputFunctionCall(&output->function, value);
    if (level > 0)
        AtEOXact_GUC(true, level);
    return text;
}

static void check_read_back(CsvOutput *output, const char *text)
{
    CsvInput *input = &output->input;
    Datum value = csv_input_call(input, csv_span_of(csv_to_utf8(text)));

    if (input->type != input->column->type)
        domain_check(value, false, input->column->type, &output->domain_cache, input->memory);
}

static CsvSpan call_pinned(CsvOutput *output, Datum value)
{
    CsvInput *input = &output->input;
    const CsvSessionSettings session = csv_settings_pin(input->column->options, input->traits);
    char *volatile text = NULL;

    PG_TRY();
    {
        text = call_function(output, value);
        if (input->traits & CSV_TRAIT_RUNS_SQL)
            check_read_back(output, text);
    }
    PG_FINALLY();
    csv_settings_restore(&session);
    PG_END_TRY();
    (void) respell_point(output, text, text + strlen(text));
    (void) pg_verifymbstr(text, (int) strlen(text), false);
    return csv_span_of(csv_to_utf8(text));
}

CsvSpan csv_output_text(CsvOutput *output, Datum value, char *buffer)
{
    char *end;

    if (output->is_utf8_text) {
        const struct varlena *text = (struct varlena *) DatumGetPointer(value);

        if (CSV_UNLIKELY(VARATT_IS_EXTERNAL(text) || VARATT_IS_COMPRESSED(text)))
            text = PG_DETOAST_DATUM_PACKED(value);
        return (CsvSpan){VARDATA_ANY(text), VARSIZE_ANY_EXHDR(text)};
    }
    end = output->format ? output->format(output, value, buffer) : NULL;
    return end ? (CsvSpan){buffer, (uint32) (end - buffer)} : call_pinned(output, value);
}
