#include "parser/number.h"

/* Longer numbers have too many digits, or too many leading zeros to be worth a fast path. */
#define MAX_NUMBER_SIZE 40

#define MAX_POWER 280

typedef unsigned __int128 Uint128;

const int64_t csv_powers_of_ten[] = {1,
                                     10,
                                     100,
                                     1000,
                                     10000,
                                     100000,
                                     1000000,
                                     10000000,
                                     100000000,
                                     1000000000,
                                     10000000000,
                                     100000000000,
                                     1000000000000,
                                     10000000000000,
                                     100000000000000,
                                     1000000000000000,
                                     10000000000000000,
                                     100000000000000000,
                                     1000000000000000000};

#define LAST(count) (~UINT64_C(0) << (64 - 8 * (count)))
#define FOUR_WHOLE LAST(8), LAST(8), LAST(8), LAST(8)
const uint64_t csv_byte_masks[] = {[17] = LAST(1), LAST(2),    LAST(3),    LAST(4),
                                   LAST(5),        LAST(6),    LAST(7),    LAST(8),
                                   FOUR_WHOLE,     FOUR_WHOLE, FOUR_WHOLE, FOUR_WHOLE};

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

/* The offset of the first `byte`, or the text's size. */
CSV_INLINE uint32_t find_byte(CsvSpan text, char byte)
{
    for (uint32_t at = 0; at < text.size; at += 8) {
        uint64_t found = csv_zero_bytes(csv_load_word(text.data + at) ^ CSV_BYTES((uint8_t) byte));

        if (found) {
            at += __builtin_ctzll(found) / 8;
            return at < text.size ? at : text.size;
        }
    }
    return text.size;
}

CSV_INLINE CsvDecimal parse_magnitude(CsvSpan text, char point)
{
    const CsvDecimal declined = {0, -1};
    const char *end = text.data + text.size;
    uint32_t whole_size, scale, significant;
    uint64_t whole, fraction;

    if (text.size > MAX_NUMBER_SIZE)
        return declined;
    whole_size = find_byte(text, point);
    if (!csv_digits_parse(text.data + whole_size, whole_size, &whole))
        return declined;
    significant = scale = text.size - whole_size - (whole_size < text.size);
    if (CSV_UNLIKELY(whole_size + scale > 19)) {
        while (significant > 19 && *(end - significant) == '0')
            significant--;
        if (whole != 0 || significant > 19)
            return declined;
    } else {
        whole *= (uint64_t) csv_powers_of_ten[scale];
    }
    if (!csv_digits_parse_long(end, significant, &fraction))
        return declined;
    return (CsvDecimal){(int64_t) (whole + fraction), (int32_t) scale};
}

CsvDecimal csv_magnitude_parse_long(CsvSpan text, char point)
{
    return parse_magnitude(text, point);
}

/* Letters have this bit, and digits, signs and points do not. */
CSV_INLINE bool may_have_exponent(CsvSpan text)
{
    return csv_load_word(text.data + text.size - 8) & CSV_BYTES(0x40) &
           csv_last_bytes[text.size < 5 ? text.size : 5];
}

/* Removes an exponent of up to three digits from the end of the text. */
CSV_INLINE bool cut_exponent(CsvSpan *text, int *exponent)
{
    const char *end = text->data + text->size;
    const char *at = end;
    uint64_t value;

    while (at > text->data && end - at < 3 && (unsigned) (at[-1] - '0') <= 9)
        at--;
    if (!csv_digits_parse(end, (uint32_t) (end - at), &value) || at - text->data < 2)
        return false;
    *exponent = at[-1] == '-' ? -(int) value : (int) value;
    at -= at[-1] == '-' || at[-1] == '+' ? 2 : 1;
    text->size = (uint32_t) (at - text->data);
    return (*at | 0x20) == 'e';
}

/*
 * Rounds digits * 10^power to `precision` bits (Eisel and Lemire's method, with 64-bit powers). The
 * product is low by under three units, so it declines what lies that close below a halfway point.
 */
CSV_INLINE bool round_to_binary(uint64_t digits, int power, int precision, uint64_t *bits)
{
    int zeros = __builtin_clzll(digits);
    uint64_t product =
        (uint64_t) ((Uint128) (digits << zeros) * powers[MAX_POWER + power].mantissa >> 64);
    int dropped = 63 + (int) (product >> 63) - precision;
    uint64_t half = UINT64_C(1) << (dropped - 1);
    uint64_t rest = product & (2 * half - 1);
    uint64_t mantissa = (product >> dropped) + (rest > half);
    int exponent = powers[MAX_POWER + power].exponent - zeros + 64 + dropped + precision - 1;

    /* The mantissa's leading bit, and any carry out of it, add to the exponent field. */
    *bits = ((uint64_t) (exponent + 1022) << 52) + (mantissa << (53 - precision));
    return half - rest > 3 && (precision == 53 || (exponent > -126 && exponent < 126));
}

bool csv_float_parse(CsvSpan text, char point, bool single, double *value)
{
    uint64_t negative = text.data[0] == '-';
    uint64_t bits = 0;
    CsvDecimal magnitude;
    int power = 0;

    if (may_have_exponent(text) && !cut_exponent(&text, &power))
        return false;
    if (text.size > 10 || !csv_magnitude_parse(text, negative, point,
                                               (uint64_t *) &magnitude.digits, &magnitude.scale))
        magnitude = parse_magnitude(
            (CsvSpan){text.data + negative, text.size - (uint32_t) negative}, point);
    power -= magnitude.scale;
    if (magnitude.scale < 0 || power < -MAX_POWER || power > MAX_POWER ||
        (magnitude.digits != 0 &&
         !round_to_binary(magnitude.digits, power, single ? 24 : 53, &bits)))
        return false;
    bits |= negative << 63;
    memcpy(value, &bits, sizeof bits);
    return true;
}

/* Eight hexadecimal digits as four bytes. */
CSV_INLINE bool hex_word(uint64_t word, unsigned char *out)
{
    uint64_t lower = word | CSV_BYTES(0x20);
    uint64_t digits = (word + CSV_BYTES(0x80 - '0')) & ~(word + CSV_BYTES(0x7F - '9'));
    uint64_t letters = (lower + CSV_BYTES(0x80 - 'a')) & ~(lower + CSV_BYTES(0x7F - 'f'));
    uint64_t nibbles = (word & CSV_BYTES(0x0F)) + (letters >> 7 & CSV_BYTES(1)) * 9;
    uint64_t pairs = nibbles << 4 | nibbles >> 8;

    for (int i = 0; i < 4; i++)
        out[i] = (unsigned char) (pairs >> 16 * i);
    return ((digits | letters) & ~word & CSV_BYTES(0x80)) == CSV_BYTES(0x80);
}

/* Two groups of four digits with a hyphen between them. */
CSV_INLINE uint64_t join_groups(const char *at)
{
    return (uint32_t) csv_load_word(at) | csv_load_word(at + 5) << 32;
}

bool csv_uuid_parse(CsvSpan text, unsigned char value[16])
{
    const char *at = text.data;

    return text.size == 36 && at[8] == '-' && at[13] == '-' && at[18] == '-' && at[23] == '-' &&
           hex_word(csv_load_word(at), value) && hex_word(join_groups(at + 9), value + 4) &&
           hex_word(join_groups(at + 19), value + 8) &&
           hex_word(csv_load_word(at + 28), value + 12);
}

/* The size of the space, no-break space or narrow no-break space at `at`, or 0. */
static uint32_t space_size(const char *at, const char *end)
{
    if (end - at >= 2 && memcmp(at, "\xC2\xA0", 2) == 0)
        return 2;
    if (end - at >= 3 && memcmp(at, "\xE2\x80\xAF", 3) == 0)
        return 3;
    return at < end && *at == ' ';
}

/* Spreadsheets swap the three spaces for one another, so each stands for all. */
static uint32_t separator_size(const CsvMarker *thousands, const char *at, const char *end)
{
    if (space_size(thousands->bytes, thousands->bytes + thousands->size) > 0)
        return space_size(at, end);
    return csv_marker_at(thousands, at, end) ? thousands->size : 0;
}

int32_t csv_number_respell(CsvSpan text, char point, const CsvMarker *thousands, char *out)
{
    CsvSpan bare = csv_span_trim(text);
    const char *at = bare.data;
    const char *end = at + bare.size;
    int32_t size = 0, group = 0, separators = 0;

    if (at < end && (*at == '-' || *at == '+'))
        out[size++] = *at++;
    while (at < end) {
        uint32_t skip;

        if ((unsigned) (*at - '0') <= 9) {
            out[size++] = *at++;
            group++;
            continue;
        }
        if (*at == point || (skip = separator_size(thousands, at, end)) == 0)
            break;
        /* Groups of two are India's: 12,34,567. A number that starts "0," has a decimal comma. */
        if (group > 3 || group < (separators > 0 ? 2 : 1) ||
            (!separators && out[size - group] == '0'))
            return -1;
        separators++;
        group = 0;
        at += skip;
    }
    if (separators > 0 && group != 3)
        return -1;
    for (; at < end; at++) {
        if (*at == '.' && point != '.')
            return -1;
        out[size++] = (char) (*at == point ? '.' : *at);
    }
    return size;
}
