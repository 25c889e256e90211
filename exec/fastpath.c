#include "postgres.h"

#include <float.h>

#include "catalog/pg_type.h"
#include "datatype/timestamp.h"
#include "mb/pg_wchar.h"
#include "utils/uuid.h"

#include "exec/decimal.h"
#include "exec/fastpath.h"
#include "parser/floats.h"
#include "parser/interval.h"
#include "table/compat.h"
#include "table/encoding.h"

#define MICROSECOND_PLACES 6
#define MAX_RESPELLED_SIZE 64
#define FORM_SAMPLES 8

/* *cell starts as the text, and is kept only if the parser accepts. */
typedef bool (*Parser)(const CsvFastPath *path, Oid type, CsvSpan text, CsvCell *cell);

CSV_INLINE CsvRows convert_each(const CsvFastPath *shared, CsvVector *vector, CsvRows rows,
                                uint16 *declined, Parser parse)
{
    const CsvFastPath path = *shared;
    const CsvVector column = *vector;
    int count = 0;

    CSV_EACH_ROW (row, rows) {
        CsvCell cell = csv_vector_cell(&column, row);

        if (CSV_LIKELY(parse(&path, column.type.oid, csv_vector_text(&column, row), &cell))) {
            column.values[row] = cell.value;
            column.extras[row] = cell.extra;
        } else {
            declined[count++] = row;
        }
    }
    return (CsvRows){declined, count};
}

/* Defines convert_NAME, the loop around parse_NAME. */
#define CONVERTER(name)                                                                            \
    static CsvRows convert_##name(const CsvFastPath *path, CsvVector *vector, CsvRows rows,        \
                                  uint16 *declined)                                                \
    {                                                                                              \
        return convert_each(path, vector, rows, declined, parse_##name);                           \
    }

CSV_INLINE bool parse_nothing(const CsvFastPath *path, Oid type, CsvSpan text, CsvCell *cell)
{
    return false;
}
CONVERTER(nothing)

CSV_INLINE bool parse_boolean(const CsvFastPath *path, Oid type, CsvSpan text, CsvCell *cell)
{
    return csv_boolean_parse(text, &cell->value.integer);
}
CONVERTER(boolean)

CSV_INLINE bool parse_integer(const CsvFastPath *path, Oid type, CsvSpan text, CsvCell *cell)
{
    uint64 most = csv_integer_max(type);

    return csv_integer_parse(text, &cell->value.integer) &&
           (uint64) cell->value.integer + most <= 2 * most;
}
CONVERTER(integer)

static CsvRows convert_float(const CsvFastPath *path, CsvVector *vector, CsvRows rows,
                             uint16 *declined)
{
    CsvValue *values = vector->values;
    double parsed[CSV_BATCH_ROWS];
    int count = 0;

    csv_floats_parse((CsvFloatTexts){&values->text, vector->extras, rows.ids, rows.count,
                                     path->point, vector->type.oid == FLOAT4OID},
                     parsed);
    CSV_EACH_ROW (row, rows) {
        if (CSV_UNLIKELY(isnan(parsed[row_at])))
            declined[count++] = row;
        else
            values[row].real = parsed[row_at];
    }
    return (CsvRows){declined, count};
}

CSV_INLINE bool parse_decimal(const CsvFastPath *path, Oid type, CsvSpan text, CsvCell *cell)
{
    CsvDecimal decimal;

    if (!csv_decimal_parse(text, path->point, &decimal))
        return false;
    if (path->typmod >= VARHDRSZ) {
        CsvPrecision limit = csv_precision_of(path->typmod);

        if (decimal.scale != limit.scale &&
            (limit.scale > CSV_MAX_SCALE || !csv_decimal_rescale(&decimal, limit.scale)))
            return false;
        if (limit.digits <= CSV_DECIMAL_DIGITS &&
            llabs(decimal.digits) >= csv_powers_of_ten[limit.digits])
            return false;
    }
    *cell = (CsvCell){{.integer = decimal.digits}, decimal.scale};
    return true;
}
CONVERTER(decimal)

/* A number that may have thousands separators. */
CSV_INLINE bool parse_grouped(const CsvFastPath *path, Oid type, CsvSpan text, CsvCell *cell)
{
    char buffer[CSV_PADDING + MAX_RESPELLED_SIZE + CSV_PADDING];
    CsvFastPath plain = {.typmod = path->typmod, .point = '.'};
    CsvMarker thousands = path->thousands;
    int32 size = text.size > MAX_RESPELLED_SIZE
                     ? -1
                     : csv_number_respell(text, path->point, &thousands, buffer + CSV_PADDING);

    if (size <= 0)
        return false;
    text = (CsvSpan){buffer + CSV_PADDING, size};
    if (type == NUMERICOID)
        return parse_decimal(&plain, type, text, cell);
    if (type == FLOAT4OID || type == FLOAT8OID)
        return csv_float_parse(text, '.', type == FLOAT4OID, &cell->value.real);
    return parse_integer(&plain, type, text, cell);
}
CONVERTER(grouped)

/* What a column's values in one fixed form are multiplied by (floats, divided), and stay under. */
typedef struct FixedRule {
    int32 written_scale;
    char point;
    bool wide; /* some have more than eight digits */
    int64 factor;
    uint64 limit;
    int32 scale;
} FixedRule;

/* Takes the largest scale among the first few texts. False unless nearly all of them have it. */
static bool guess_form(const CsvVector *vector, CsvRows rows, FixedRule *rule)
{
    int sampled = Min(rows.count, FORM_SAMPLES), agreeing = 0;

    for (int i = 0; i < sampled; i++) {
        CsvDigits digits = csv_digits_find(csv_vector_text(vector, rows.ids[i]), rule->point, 16);
        int32 scale = csv_digits_scale(digits);

        if (digits.count == 0)
            continue;
        agreeing = scale > rule->written_scale ? 1 : agreeing + (scale == rule->written_scale);
        rule->written_scale = Max(rule->written_scale, scale);
        rule->wide |= digits.count > 8;
    }
    return 4 * agreeing >= 3 * sampled;
}

static bool guess_fixed_rule(const CsvFastPath *path, const CsvVector *vector, CsvRows rows,
                             FixedRule *rule)
{
    CsvPrecision declared;
    int32 added;

    *rule =
        (FixedRule){.point = path->point, .factor = 1, .limit = csv_integer_max(vector->type.oid)};
    if (!guess_form(vector, rows, rule))
        return false;
    rule->scale = rule->written_scale;
    if (vector->type.kind == CSV_KIND_FLOAT) {
        /* Both are exact in the type, so their quotient is correctly rounded. */
        rule->factor = csv_powers_of_ten[rule->scale];
        rule->limit = UINT64CONST(1)
                      << (vector->type.oid == FLOAT4OID ? FLT_MANT_DIG : DBL_MANT_DIG);
        return vector->type.oid == FLOAT8OID || (uint64) rule->factor < rule->limit;
    }
    if (vector->type.kind == CSV_KIND_INTEGER || path->typmod < VARHDRSZ)
        return vector->type.kind == CSV_KIND_DECIMAL || rule->scale == 0;
    declared = csv_precision_of(path->typmod);
    declared.digits = Min(declared.digits, CSV_DECIMAL_DIGITS);
    added = declared.scale - rule->written_scale;
    if (added < 0 || declared.scale > declared.digits)
        return false;
    rule->scale = declared.scale;
    rule->factor = csv_powers_of_ten[added];
    rule->limit = csv_powers_of_ten[declared.digits - added];
    return true;
}

CSV_INLINE CsvRows convert_fixed(FixedRule rule, CsvVector column, CsvRows rows, uint16 *declined,
                                 const size_t width, const bool has_point, const bool floats)
{
    uint16 *out = declined;

    CSV_EACH_ROW (row, rows) {
        CsvSpan text = csv_vector_text(&column, row);
        uint64 negative = csv_is_negative(text), digits;

        if (CSV_UNLIKELY(
                !csv_fixed_parse(text, rule.written_scale, rule.point, width, has_point, &digits) ||
                digits >= rule.limit)) {
            *out++ = row;
        } else if (floats) {
            CsvValue value = {.real = (double) (int64) digits / (double) rule.factor};

            value.real = column.type.oid == FLOAT4OID ? (float4) value.real : value.real;
            column.values[row].datum = value.datum | negative << 63;
        } else {
            column.values[row].integer = (int64) ((digits * rule.factor ^ -negative) + negative);
            column.extras[row] = rule.scale;
        }
    }
    return (CsvRows){declined, (int) (out - declined)};
}

CSV_INLINE CsvRows convert_of_width(FixedRule rule, CsvVector column, CsvRows rows,
                                    uint16 *declined, const size_t width)
{
    if (column.type.kind == CSV_KIND_FLOAT)
        return convert_fixed(rule, column, rows, declined, width, rule.written_scale > 0, true);
    return rule.written_scale > 0
               ? convert_fixed(rule, column, rows, declined, width, true, false)
               : convert_fixed(rule, column, rows, declined, width, false, false);
}

static CsvRows convert_if_fixed(const CsvFastPath *path, CsvVector *vector, CsvRows rows,
                                uint16 *declined)
{
    FixedRule rule;

    if (!guess_fixed_rule(path, vector, rows, &rule))
        return rows;
    return rule.wide ? convert_of_width(rule, *vector, rows, declined, 16)
                     : convert_of_width(rule, *vector, rows, declined, 8);
}

/* Each step takes what the narrower ones before it left. */
static CsvRows convert_number(const CsvFastPath *path, CsvVector *vector, CsvRows rows,
                              uint16 *declined)
{
    static CsvRows (*const by_kind[])(const CsvFastPath *, CsvVector *, CsvRows,
                                      uint16 *) = {convert_integer, convert_float, convert_decimal};

    rows = convert_if_fixed(path, vector, rows, declined);
    rows = by_kind[vector->type.kind](path, vector, rows, declined);
    return path->thousands.size > 0 ? convert_grouped(path, vector, rows, declined) : rows;
}

CSV_INLINE bool fits_precision(const CsvFastPath *path, int64 micros)
{
    return path->typmod < 0 || micros % csv_powers_of_ten[MICROSECOND_PLACES - path->typmod] == 0;
}

CSV_INLINE bool parse_time(const CsvFastPath *path, Oid type, CsvSpan text, CsvCell *cell)
{
    int64 micros;

    if (!csv_time_parse(text, &micros) || !fits_precision(path, micros))
        return false;
    cell->value.integer = micros;
    return true;
}
CONVERTER(time)

CSV_INLINE bool parse_moment(const CsvFastPath *path, Oid type, CsvSpan text, CsvCell *cell)
{
    CsvMoment moment;
    int64 offset = 0;

    if (!(path->template ? csv_template_parse(path->template, text, &moment)
                         : csv_moment_parse(text, path->date_order, &moment)))
        return false;
    if (type == DATEOID) {
        cell->value.integer = moment.days;
        return true;
    }
    if (type == TIMESTAMPTZOID && moment.has_offset)
        offset = moment.offset * CSV_MICROS_PER_SECOND;
    else if (type == TIMESTAMPTZOID &&
             !(path->zone && csv_zone_offset(path->zone, (int32) moment.days, &offset)))
        return false;
    cell->value.integer = moment.days * CSV_MICROS_PER_DAY + moment.micros - offset;
    return fits_precision(path, moment.micros);
}
CONVERTER(moment)

CSV_INLINE bool parse_iso_date(const CsvFastPath *path, Oid type, CsvSpan text, CsvCell *cell)
{
    return text.size == 10 && csv_date_parse_iso(text.data, &cell->value.integer);
}
CONVERTER(iso_date)

static CsvRows convert_date(const CsvFastPath *path, CsvVector *vector, CsvRows rows,
                            uint16 *declined)
{
    return convert_moment(path, vector, convert_iso_date(path, vector, rows, declined), declined);
}

CSV_INLINE bool parse_uuid(const CsvFastPath *path, Oid type, CsvSpan text, CsvCell *cell)
{
    char *value = csv_arena_take(path->arena, UUID_LEN);

    cell->value.text = value;
    return csv_uuid_parse(text, (unsigned char *) value);
}
CONVERTER(uuid)

CSV_INLINE bool parse_interval(const CsvFastPath *path, Oid type, CsvSpan text, CsvCell *cell)
{
    Interval *value = (Interval *) csv_arena_take(path->arena, sizeof *value);
    CsvInterval parsed;

    if (!csv_interval_parse(text, &parsed))
        return false;
    *value = (Interval){parsed.micros, parsed.days, parsed.months};
    cell->value.datum = PointerGetDatum(value);
    return true;
}
CONVERTER(interval)

CSV_INLINE bool parse_text(const CsvFastPath *path, Oid type, CsvSpan text, CsvCell *cell)
{
    uint32 limit = path->typmod - VARHDRSZ;
    uint32 length = text.size;
    char *padded;

    if (!path->ascii && GetDatabaseEncoding() != PG_UTF8 && csv_count_characters(text) != text.size)
        return false;
    if (path->typmod < VARHDRSZ || (type == VARCHAROID && length <= limit))
        return true;
    if (!path->ascii)
        length = csv_count_characters(text);
    if (length >= limit || type == VARCHAROID)
        return length <= limit;
    *cell = (CsvCell){.extra = (int32) (text.size + limit - length)};
    padded = csv_arena_take(path->arena, cell->extra);
    memcpy(padded, text.data, text.size);
    memset(padded + text.size, ' ', limit - length);
    cell->value.text = padded;
    return true;
}
CONVERTER(text)

static CsvRows convert_any_text(const CsvFastPath *path, CsvVector *vector, CsvRows rows,
                                uint16 *declined)
{
    if (path->typmod < VARHDRSZ && (path->ascii || csv_database_takes_utf8()))
        return (CsvRows){declined, 0};
    return convert_text(path, vector, rows, declined);
}

static void init_moment(CsvFastPath *path, Oid type, const CsvOptions *options,
                        const char *date_format)
{
    path->convert = type == DATEOID ? convert_date : convert_moment;
    if (type == TIMESTAMPTZOID && options->timezone)
        path->zone = csv_zone_create(pg_tzset(options->timezone));
    if (!date_format)
        return;
    path->template = palloc(sizeof *path->template);
    path->convert =
        csv_template_compile(date_format, path->template) ? convert_moment : convert_nothing;
}

void csv_fast_path_init(CsvFastPath *path, Oid type, int32 typmod, const CsvOptions *options,
                        const char *date_format, CsvArena *arena)
{
    *path = (CsvFastPath){
        .convert = convert_nothing,
        .arena = arena,
        .typmod = typmod,
        .point = (char) (options->decimal_separator ? options->decimal_separator[0] : '.'),
        .thousands =
            csv_marker_make(options->thousands_separator ? options->thousands_separator : ""),
        .date_order = options->date_order,
    };
    switch (type) {
    case BOOLOID:
        path->convert = convert_boolean;
        break;
    case INT2OID:
    case INT4OID:
    case INT8OID:
    case FLOAT4OID:
    case FLOAT8OID:
    case NUMERICOID:
        path->convert = convert_number;
        break;
    case TIMEOID:
        path->convert = date_format ? convert_nothing : convert_time;
        break;
    case DATEOID:
    case TIMESTAMPOID:
    case TIMESTAMPTZOID:
        init_moment(path, type, options, date_format);
        break;
    case INTERVALOID:
        path->convert = typmod < 0 ? convert_interval : convert_nothing;
        break;
    case UUIDOID:
        path->convert = convert_uuid;
        break;
    case TEXTOID:
    case VARCHAROID:
    case BPCHAROID:
        path->convert = convert_any_text;
        break;
    default:
        break;
    }
}
