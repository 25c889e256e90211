/*
 * Fast paths for numbers, booleans and UUIDs. Each accepts one narrow form, on which it agrees with
 * PostgreSQL's input function, and declines all else. Text must be padded (CSV_PADDING).
 */
#ifndef CSV_PARSER_NUMBER_H
#define CSV_PARSER_NUMBER_H

#include "parser/bits.h"

/* Every number of this many digits fits in an int64_t. */
#define CSV_DECIMAL_DIGITS 18

extern const int64_t csv_powers_of_ten[CSV_DECIMAL_DIGITS + 1];

/* digits / 10^scale */
typedef struct CsvDecimal {
    int64_t digits;
    int32_t scale;
} CsvDecimal;

/* Whether each byte, less '0', is a digit. */
CSV_INLINE bool csv_digits_valid(uint64_t digits)
{
    return (((digits + CSV_BYTES(0x76)) | digits) & CSV_BYTES(0x80)) == 0;
}

/* Joins eight digits pairwise, then in fours, then whole. */
CSV_INLINE uint64_t csv_digits_value(uint64_t digits)
{
    digits = (digits * (10 << 8 | 1)) >> 8 & UINT64_C(0x00FF00FF00FF00FF);
    digits = (digits * (100 << 16 | 1)) >> 16 & UINT64_C(0x0000FFFF0000FFFF);
    return (digits * (UINT64_C(10000) << 32 | 1)) >> 32;
}

/* For each count, that many of a word's last bytes. It may be indexed from -16 to 24. */
extern const uint64_t csv_byte_masks[41];
#define csv_last_bytes (csv_byte_masks + 16)

/* Up to eight digits that end at `end`, with zeros before them. */
CSV_INLINE uint64_t csv_digits_last(const char *end, int64_t count)
{
    return (csv_load_word(end - 8) ^ CSV_BYTES('0')) & csv_last_bytes[count];
}

/* Reads 0 to 19 digits that end at `end`, in the same steps however many they are. */
CSV_INLINE bool csv_digits_parse_long(const char *end, int64_t count, uint64_t *value)
{
    uint64_t low = csv_digits_last(end, count);
    uint64_t middle = csv_digits_last(end - 8, count - 8);
    uint64_t high = csv_digits_last(end - 16, count - 16);

    *value = (csv_digits_value(high) * 100000000 + csv_digits_value(middle)) * 100000000 +
             csv_digits_value(low);
    return csv_digits_valid(low) & csv_digits_valid(middle) & csv_digits_valid(high);
}

/* Reads the 1 to 19 digits that end at `end`. */
CSV_INLINE bool csv_digits_parse(const char *end, uint32_t count, uint64_t *value)
{
    uint64_t digits;

    if (CSV_UNLIKELY(count - 1 >= 8))
        return count - 1 < 19 && csv_digits_parse_long(end, count, value);
    digits = csv_digits_last(end, count);
    *value = csv_digits_value(digits);
    return csv_digits_valid(digits);
}

/* -?digits */
CSV_INLINE bool csv_integer_parse(CsvSpan text, int64_t *value)
{
    uint64_t negative = text.data[0] == '-';
    uint64_t magnitude;

    if (!csv_digits_parse(text.data + text.size, text.size - (uint32_t) negative, &magnitude))
        return false;
    *value = (int64_t) ((magnitude ^ -negative) + negative);
    return magnitude <= INT64_MAX;
}

/* One layout of at most eight digits, which all values of a column tend to share. */
typedef struct CsvShortForm {
    uint32_t scale; /* below 8; with 0 there is no point */
    uint64_t after_point;
    char point;
} CsvShortForm;

CSV_INLINE CsvShortForm csv_short_form(uint32_t scale, char point)
{
    return (CsvShortForm){scale, csv_last_bytes[scale], point};
}

/* The digits of a number in that form, which begins after `sign` bytes. */
CSV_INLINE bool csv_short_parse(CsvSpan text, uint32_t sign, CsvShortForm form,
                                const bool has_point, uint64_t *digits)
{
    const char *end = text.data + text.size;
    uint64_t word = csv_load_word(end - 8);
    uint32_t count = text.size - sign - has_point;

    if (count - 1 >= 8 ||
        (has_point && (count < form.scale || *(end - 1 - form.scale) != form.point)))
        return false;
    /* The bytes before the point move up over it. */
    if (has_point)
        word = (word & form.after_point) | (csv_load_word(end - 9) & ~form.after_point);
    word = (word ^ CSV_BYTES('0')) & csv_last_bytes[count];
    *digits = csv_digits_value(word);
    return csv_digits_valid(word);
}

/* csv_magnitude_parse for text of any length. It gives a scale below 0 where it declines. */
CsvDecimal csv_magnitude_parse_long(CsvSpan text, char point);

/* digits[.digits], of at most 19 significant digits, after `sign` bytes */
CSV_INLINE bool csv_magnitude_parse(CsvSpan text, uint32_t sign, char point, uint64_t *digits,
                                    int32_t *scale)
{
    CsvDecimal parsed;

    if (text.size - sign <= 9) {
        const char *end = text.data + text.size;
        uint64_t word = csv_load_word(end - 8);
        uint64_t points =
            csv_zero_bytes(word ^ CSV_BYTES((uint8_t) point)) & csv_last_bytes[text.size];
        uint32_t has_point = points != 0, count = text.size - sign - has_point;
        uint32_t after = (uint32_t) __builtin_clzll(points | 1) / 8 + !has_point;

        /* As csv_short_parse, but without a branch on the form. */
        word = (word & csv_last_bytes[after]) | (csv_load_word(end - 9) & ~csv_last_bytes[after]);
        word = (word ^ CSV_BYTES('0')) & csv_last_bytes[count];
        *digits = csv_digits_value(word);
        *scale = (int32_t) after & 7;
        if (CSV_LIKELY((count - 1 < 8) & csv_digits_valid(word)))
            return true;
    }
    parsed = csv_magnitude_parse_long((CsvSpan){text.data + sign, text.size - sign}, point);
    *digits = (uint64_t) parsed.digits;
    *scale = parsed.scale;
    return parsed.scale >= 0;
}

/* -?digits[.digits] */
CSV_INLINE bool csv_decimal_parse(CsvSpan text, char point, CsvDecimal *value)
{
    uint64_t negative = text.data[0] == '-';
    uint64_t magnitude;

    if (!csv_magnitude_parse(text, (uint32_t) negative, point, &magnitude, &value->scale))
        return false;
    value->digits = (int64_t) ((magnitude ^ -negative) + negative);
    return magnitude <= INT64_MAX;
}

/* -?digits[.digits][e[+-]digits], correctly rounded to a double or, if `single`, to a float. */
bool csv_float_parse(CsvSpan text, char point, bool single, double *value);

/* t, f, 1, 0, true or false, the words in any case. */
CSV_INLINE bool csv_boolean_parse(CsvSpan text, int64_t *value)
{
    uint64_t word = csv_load_word(text.data);
    uint64_t letters = (word | CSV_BYTES(0x20)) & csv_bits_below(8 * (text.size & 7));
    bool yes = (letters == 't') | (letters == UINT64_C(0x65757274));
    bool no = (letters == 'f') | (letters == UINT64_C(0x65736C6166));
    bool digit = (text.size == 1) & ((word & 0xFE) == '0');

    *value = yes | (digit & word);
    return (text.size < 8) & (yes | no | digit);
}

/* 8-4-4-4-12 hexadecimal digits. */
bool csv_uuid_parse(CsvSpan text, unsigned char value[16]);

/*
 * Rewrites a number that has other separators as PostgreSQL spells it, into `out`, of text.size
 * bytes. Returns its size, or -1 if it holds a separator in the wrong place or a foreign point.
 */
int32_t csv_number_respell(CsvSpan text, char point, const CsvMarker *thousands, char *out);

#endif
