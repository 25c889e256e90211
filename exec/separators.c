#include "postgres.h"

#include "exec/separators.h"

const CsvFastPath csv_separators_standard = {.point = '.'};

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

static uint32 count_digits(CsvSpan text, uint32 from)
{
    uint32 at = from;

    while (at < text.size && isdigit((unsigned char) text.data[at]))
        at++;
    return at - from;
}

/*
 * Its input function reads "1,5 hours" as a day and five hours. A point stays one, since that is
 * how an interval is written, except where it could as well begin a group of digits.
 */
static int32 respell_interval(const CsvFastPath *spelling, CsvSpan text, char *out)
{
    const CsvMarker *thousands = &spelling->thousands;
    bool in_clock = text.size > 0 && text.data[0] == 'P';

    memcpy(out, text.data, text.size);
    for (uint32 at = 1; at < text.size; at++) {
        in_clock |= text.data[at] == ':';
        if (!isdigit((unsigned char) text.data[at - 1]))
            continue;
        if (!in_clock && csv_marker_at(thousands, text.data + at, text.data + text.size) &&
            count_digits(text, at + thousands->size) == 3)
            return -1;
        if (text.data[at] == ',' && count_digits(text, at + 1) > 0) {
            if (spelling->point != ',')
                return -1;
            out[at] = '.';
        }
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
