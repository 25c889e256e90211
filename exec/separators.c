#include "postgres.h"

#include "exec/separators.h"

/* As csv_number_respell, past a currency sign. Its input function would drop any comma. */
static int32 respell_amount(CsvSpan text, char point, const CsvMarker *thousands, char *out)
{
    uint32 signs = 0;
    int32 size;

    for (; signs < text.size && strchr("$(+- ", text.data[signs]); signs++)
        out[signs] = text.data[signs];
    size = csv_number_respell((CsvSpan){text.data + signs, text.size - signs}, point, thousands,
                              out + signs);
    return size < 0 || memchr(out + signs, ',', size) ? -1 : (int32) signs + size;
}

/* PostgreSQL's own spelling, $1,234.50, is what is written, and can mean nothing else. */
static int32 respell_money(const CsvFastPath *spelling, CsvSpan text, char *out)
{
    int32 size = respell_amount(text, spelling->point, &spelling->thousands, out);
    bool as_printed =
        text.size > 3 && text.data[text.size - 3] == '.' && memchr(text.data, '$', text.size);

    if (size < 0 && (spelling->point == '.' || as_printed))
        size = respell_amount(text, '.', &(CsvMarker){",", 1}, out);
    return size;
}

static bool is_digit(const char *at, const char *end)
{
    return at < end && isdigit((unsigned char) *at);
}

/* Three digits that are neither a clock's hours nor a fraction of ISO 8601's seconds. */
static bool is_group(const char *at, const char *end)
{
    return is_digit(at, end) && is_digit(at + 1, end) && is_digit(at + 2, end) &&
           (at + 3 == end || !strchr("0123456789:S", at[3]));
}

/*
 * Its input function reads "1,5 hours" as a day and five hours. A point stays one, since that is
 * how an interval is written, except where it could as well begin a group of digits.
 */
static int32 respell_interval(const CsvFastPath *spelling, CsvSpan text, char *out)
{
    const char *end = text.data + text.size;
    bool in_clock = false;
    unsigned char before = ' ';

    for (const char *at = text.data; at < end; before = *at++) {
        uint32 size = csv_thousands_size(&spelling->thousands, at, end);
        /* After a letter, as in "1 day,2:03", a comma parts two items. */
        bool is_decimal_comma = *at == ',' && before < 'A' && is_digit(at + 1, end);

        in_clock = *at == ':' || (in_clock && *at != ' ');
        if ((size > 0 && isdigit(before) && !in_clock && is_group(at + size, end)) ||
            (is_decimal_comma && spelling->point != ','))
            return -1;
        *out++ = is_decimal_comma ? '.' : *at;
    }
    return (int32) text.size;
}

CsvSpan csv_separators_respell(const CsvFastPath *spelling, Oid type, CsvSpan text)
{
    bool standard = spelling->point == '.' && spelling->thousands.size == 0;
    char *out;
    int32 size;

    if (type != MONEYOID && type != INTERVALOID && (standard || !csv_type_is_number(type)))
        return text;
    out = palloc(text.size + 1);
    size = type == MONEYOID ? respell_money(spelling, text, out)
           : type == INTERVALOID
               ? respell_interval(spelling, text, out)
               : csv_number_respell(text, spelling->point, &spelling->thousands, out);
    return size < 0 ? (CsvSpan){NULL} : (CsvSpan){out, size};
}
