/*
 * Fast paths for exact numbers, booleans and UUIDs, in padded text. Each accepts one narrow form,
 * on which it agrees with PostgreSQL's input function, and declines all else.
 */
#ifndef CSV_PARSER_NUMBER_H
#define CSV_PARSER_NUMBER_H

#include "parser/digits.h"

/* Every number of this many digits fits in an int64_t. */
#define CSV_DECIMAL_DIGITS 18

extern const int64_t csv_powers_of_ten[CSV_DECIMAL_DIGITS + 1];

/* digits / 10^scale */
typedef struct CsvDecimal {
    int64_t digits;
    int32_t scale;
} CsvDecimal;

/* -?digits */
CSV_INLINE bool csv_integer_parse(CsvSpan text, int64_t *value)
{
    uint64_t negative = csv_is_negative(text);
    CsvDigits digits = {text.data + text.size, text.size - negative};
    uint64_t magnitude;

    if (!(digits.count <= 8 ? csv_digits_read(digits, 8, false, &magnitude)
                            : csv_digits_read(digits, 32, false, &magnitude)))
        return false;
    *value = (int64_t) ((magnitude ^ -negative) + negative);
    return magnitude <= INT64_MAX;
}

/* Up to `width` digits, of which `scale` follow a point. A column tends to have one such form. */
CSV_INLINE bool csv_fixed_parse(CsvSpan text, size_t scale, char point, const size_t width,
                                const bool has_point, uint64_t *magnitude)
{
    CsvDigits digits = {text.data + text.size, text.size - csv_is_negative(text) - has_point,
                        scale};

    if (has_point && (digits.count < scale || *(digits.end - 1 - scale) != point))
        return false;
    return csv_digits_read(digits, width, has_point, magnitude);
}

/* The digits and the scale of a number of at most `width` bytes. */
CSV_INLINE bool csv_magnitude_parse(CsvSpan text, char point, const size_t width,
                                    uint64_t *magnitude, int32_t *scale)
{
    CsvDigits digits = csv_digits_find(text, point, width);

    *scale = csv_digits_scale(digits);
    return csv_digits_read(digits, width, true, magnitude);
}

/* -?digits[.digits] */
CSV_INLINE bool csv_decimal_parse(CsvSpan text, char point, CsvDecimal *value)
{
    uint64_t negative = csv_is_negative(text);
    uint64_t magnitude;

    if (!(text.size <= 16 ? csv_magnitude_parse(text, point, 16, &magnitude, &value->scale)
                          : csv_magnitude_parse(text, point, 32, &magnitude, &value->scale)))
        return false;
    value->digits = (int64_t) ((magnitude ^ -negative) + negative);
    return magnitude <= INT64_MAX;
}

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

/* The size of the thousands separator at `at`, or 0. */
uint32_t csv_thousands_size(const CsvMarker *thousands, const char *at, const char *end);

/*
 * Rewrites a number that has other separators as PostgreSQL spells it, into `out`, of text.size
 * bytes. Returns its size, or -1 if it holds a separator in the wrong place or a foreign point.
 */
int32_t csv_number_respell(CsvSpan text, char point, const CsvMarker *thousands, char *out);

#endif
