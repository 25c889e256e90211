#include "infer/look.h"

#include "parser/number.h"

#define LONGEST_VALUE 48

const char *const csv_month_names[12] = {"january",   "february", "march",    "april",
                                         "may",       "june",     "july",     "august",
                                         "september", "october",  "november", "december"};

const char *csv_null_marker_find(CsvSpan text)
{
    static const char *const markers[] = {"NA",   "N/A",  "n/a",  "#N/A",
                                          "NULL", "null", "Null", "\\N"};

    for (int i = 0; text.size <= 4 && i < CSV_COUNT_OF(markers); i++)
        if (csv_span_equal(text, csv_span_of(markers[i])))
            return markers[i];
    return NULL;
}

static bool is_one_of(char byte, const char *bytes)
{
    return byte != '\0' && strchr(bytes, byte);
}

static bool is_letter(char byte)
{
    return (unsigned) ((byte | 0x20) - 'a') < 26;
}

/* Drops a sign, a currency, a percent sign and an accountant's brackets. */
static CsvSpan strip_units(CsvSpan text)
{
    static const char *const units[] = {"-", "+", "(", ")", "$", "%", "£", "€", "¥", " "};

    for (int i = 0; i < CSV_COUNT_OF(units); i++) {
        CsvSpan unit = csv_span_of(units[i]);

        if (text.size > unit.size && memcmp(text.data, unit.data, unit.size) == 0)
            text = (CsvSpan){text.data + unit.size, text.size - unit.size};
        else if (i > 1 && text.size > unit.size &&
                 memcmp(text.data + text.size - unit.size, unit.data, unit.size) == 0)
            text.size -= unit.size;
    }
    return text;
}

static bool is_number_in_style(CsvSpan text, char point, char thousands)
{
    char plain[LONGEST_VALUE];
    int32_t size = csv_number_respell(text, point, &(CsvMarker){{thousands}, 1}, plain);
    const char *end = plain + (size > 0 ? size : 0);
    const char *at = plain + csv_count_digits(plain, end);

    if (at < end && *at == '.')
        at += 1 + csv_count_digits(at + 1, end);
    if (at == plain || (at == plain + 1 && *plain == '.'))
        return false;
    if (end - at >= 2 && (*at | 0x20) == 'e') {
        at += 1 + is_one_of(at[1], "+-");
        at += csv_count_digits(at, end);
    }
    return at == end;
}

static bool is_number(CsvSpan text)
{
    if (csv_count_digits(text.data, text.data + text.size) == text.size)
        return true;
    if (text.size > LONGEST_VALUE || is_letter(text.data[0]))
        return false;
    text = strip_units(text);
    return is_number_in_style(text, '.', ',') || is_number_in_style(text, ',', '.');
}

static bool is_clock(const char *at, const char *end)
{
    uint32_t hours = csv_count_digits(at, end);
    int spaces = 0;

    if (hours - 1 > 1 || end - at < hours + 3 || at[hours] != ':' ||
        csv_count_digits(at + hours + 1, end) != 2)
        return false;
    for (; at < end && is_one_of(*at, "0123456789:.+- ZAPMapmUTCG"); at++)
        spaces += *at == ' ';
    return at == end && spaces <= 1;
}

/* The size of the number or month name at `at`. */
static uint32_t date_part(const char *at, const char *end, bool *named)
{
    uint32_t digits = csv_count_digits(at, end);
    uint32_t letters = 0;

    while (at + letters < end && is_letter(at[letters]))
        letters++;
    for (int i = 0; letters >= 3 && i < 12; i++) {
        uint32_t same = 0;

        while (same < letters && (at[same] | 0x20) == csv_month_names[i][same])
            same++;
        if (same == letters) {
            *named = true;
            return letters;
        }
    }
    return digits <= 4 ? digits : 0;
}

static bool is_moment(CsvSpan text)
{
    const char *at = text.data, *end = at + text.size;
    bool named = false, spaced = false;

    if (is_clock(at, end))
        return true;
    for (int part = 1;; part++) {
        uint32_t size = date_part(at, end, &named);

        at += size;
        if (size == 0 || (part == 3 && spaced && !named))
            return false;
        if (at == end)
            return part == 3 || (part == 2 && (named || (text.size == 7 && text.data[4] == '-')));
        if (part == 3)
            return is_one_of(*at, " T") && is_clock(at + 1, end);
        at += end - at > 1 && at[0] == ',' && at[1] == ' ';
        spaced |= *at == ' ';
        if (!is_one_of(*at++, "-/. "))
            return false;
    }
}

static bool is_address(CsvSpan text)
{
    const char *sign = memchr(text.data, '@', text.size);
    unsigned char uuid[16];

    if (!csv_starts_with_word(text, "http://") && !csv_starts_with_word(text, "https://") &&
        !(sign && sign > text.data && memchr(sign, '.', text.data + text.size - sign)))
        return csv_uuid_parse(text, uuid);
    for (uint32_t i = 0; i < text.size; i++)
        if (is_one_of(text.data[i], " \t,;|\""))
            return false;
    return true;
}

CsvLook csv_look_of(CsvSpan text)
{
    text = csv_span_trim(text);
    if (text.size == 0)
        return CSV_LOOK_BLANK;
    if (is_number(text))
        return CSV_LOOK_NUMBER;
    if (csv_null_marker_find(text) || csv_is_word(text, "nan") || csv_is_word(text, "-") ||
        csv_is_word(text, "inf") || csv_is_word(text, "-inf") || csv_is_word(text, "infinity") ||
        csv_is_word(text, "-infinity"))
        return CSV_LOOK_NULL_MARKER;
    if (csv_is_word(text, "true") || csv_is_word(text, "false"))
        return CSV_LOOK_BOOLEAN;
    if (text.size <= LONGEST_VALUE && is_moment(text))
        return CSV_LOOK_MOMENT;
    return is_address(text) ? CSV_LOOK_ADDRESS : CSV_LOOK_TEXT;
}

bool csv_looks_like_total(CsvSpan record)
{
    static const char *const words[] = {"total",    "totals", "totale", "totaal", "grand total",
                                        "subtotal", "sum",    "summe",  "gesamt", "итого",
                                        "Итого",    "合計",   "合计",   "总计"};

    while (record.size > 0 && is_one_of(record.data[0], " \t,;|\"'*"))
        record = (CsvSpan){record.data + 1, record.size - 1};
    for (int i = 0; i < CSV_COUNT_OF(words); i++) {
        size_t size = strlen(words[i]);

        if (csv_starts_with_word(record, words[i]) &&
            (record.size == size || !is_letter(record.data[size])))
            return true;
    }
    return false;
}
