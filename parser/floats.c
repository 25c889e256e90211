#include "parser/floats.h"

#include <stdlib.h>

#include "parser/digits.h"

#define MAX_POWER 280

/* Each step waits for the one before, so it is taken for this many numbers, which can overlap. */
#define NUMBERS_A_STEP 64

typedef unsigned __int128 Uint128;

/* 10^n is a little over mantissa * 2^exponent, and the mantissa's top bit is set. */
static struct {
    uint64_t mantissa;
    int32_t exponent;
} powers[2 * MAX_POWER + 1];

/* Keeps 124 bits while it multiplies or divides, so each mantissa is low by at most one unit. */
__attribute__((constructor)) static void compute_powers(void)
{
    for (int step = -1; step <= 1; step += 2) {
        Uint128 value = (Uint128) 1 << 123;
        int exponent = -123;

        for (int n = 0; n * step <= MAX_POWER; n += step) {
            powers[MAX_POWER + n].mantissa = (uint64_t) (value >> 60);
            powers[MAX_POWER + n].exponent = exponent + 60;
            value = step > 0 ? value * 10 : (value << 4) / 10;
            exponent -= step > 0 ? 0 : 4;
            for (; value >> 124; exponent++)
                value >>= 1;
        }
    }
}

/* Letters have this bit, and digits, signs and points do not. */
CSV_INLINE bool may_have_exponent(CsvSpan text)
{
    return csv_load_word(text.data + text.size - 8) & CSV_BYTES(0x40) &
           csv_last_bytes(text.size < 5 ? text.size : 5);
}

/* Removes an exponent of up to three digits from the end of the text. */
CSV_INLINE bool cut_exponent(CsvSpan *text, int *exponent)
{
    const char *end = text->data + text->size;
    const char *at = end;
    uint64_t value;

    while (at > text->data && end - at < 3 && (unsigned) (at[-1] - '0') <= 9)
        at--;
    if (!csv_digits_read((CsvDigits){end, end - at}, 8, false, &value) || at - text->data < 2)
        return false;
    *exponent = at[-1] == '-' ? -(int) value : (int) value;
    at -= at[-1] == '-' || at[-1] == '+' ? 2 : 1;
    text->size = (uint32_t) (at - text->data);
    return (*at | 0x20) == 'e';
}

/* magnitude * 10^power */
typedef struct Number {
    CsvDigits digits; /* none, once it is declined */
    uint64_t magnitude;
    int32_t power;
    bool negative;
} Number;

CSV_INLINE void find_parts(CsvSpan text, char point, Number *number)
{
    int exponent = 0;

    number->negative = csv_is_negative(text);
    if (may_have_exponent(text) && !cut_exponent(&text, &exponent))
        text.size = 0;
    number->digits = csv_digits_find(text, point, 32);
    number->power = exponent - csv_digits_scale(number->digits);
}

CSV_INLINE void read_magnitudes(Number *numbers, int count, const size_t width)
{
    for (Number *number = numbers; number < numbers + count; number++)
        if (CSV_UNLIKELY(!csv_digits_read(number->digits, width, true, &number->magnitude)))
            number->digits.count = 0;
}

/*
 * Rounds to `precision` bits (Eisel and Lemire's method, with 64-bit powers). The product is low by
 * under three units, six once doubled, so it declines what lies that close below a halfway point.
 */
CSV_INLINE double round_to_binary(const Number *number, const int precision)
{
    const uint64_t half = UINT64_C(1) << (63 - precision);
    uint64_t product, doubled, bits;
    int zeros, exponent;
    double value;

    if (CSV_UNLIKELY(number->digits.count == 0 || abs(number->power) > MAX_POWER))
        return NAN;
    zeros = __builtin_clzll(number->magnitude | 1);
    product = (uint64_t) ((Uint128) (number->magnitude << zeros) *
                              powers[MAX_POWER + number->power].mantissa >>
                          64);
    doubled = ~product >> 63;
    product += product & -doubled;
    exponent = powers[MAX_POWER + number->power].exponent + 127 - zeros - (int) doubled;
    if (CSV_UNLIKELY(half - (product & (2 * half - 1)) <= 6 ||
                     (precision < 53 && abs(exponent) >= 126)))
        return NAN;
    /* The mantissa's leading bit, and any carry out of it, add to the exponent field. */
    bits = ((uint64_t) (exponent + 1022) << 52) + ((product / half + 1) / 2 << (53 - precision));
    bits = (bits & -(uint64_t) (product != 0)) | (uint64_t) number->negative << 63;
    memcpy(&value, &bits, sizeof value);
    return value;
}

void csv_floats_parse(CsvFloatTexts column, double *values)
{
    for (int first = 0; first < column.count; first += NUMBERS_A_STEP) {
        const int count =
            column.count - first < NUMBERS_A_STEP ? column.count - first : NUMBERS_A_STEP;
        Number numbers[NUMBERS_A_STEP];
        size_t widths = 0;

        for (int i = 0; i < count; i++) {
            size_t row = column.rows[first + i];

            find_parts((CsvSpan){column.texts[row], column.sizes[row]}, column.point, &numbers[i]);
            widths |= numbers[i].digits.count - 1;
        }
        if (widths < 16)
            read_magnitudes(numbers, count, 16);
        else
            read_magnitudes(numbers, count, 32);
        for (int i = 0; i < count; i++)
            values[first + i] =
                column.single ? round_to_binary(&numbers[i], 24) : round_to_binary(&numbers[i], 53);
    }
}
