/* Reads runs of digits from their end, 8, 16 or 32 bytes at a time. Text must be padded. */
#ifndef CSV_PARSER_DIGITS_H
#define CSV_PARSER_DIGITS_H

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "parser/bits.h"

#define CSV_EIGHT_DIGITS UINT64_C(100000000)

/* 32 bytes of zeros, then 32 of ones: a load from the right place keeps a text's last bytes. */
extern const char csv_byte_masks[64];

CSV_INLINE uint64_t csv_last_bytes(size_t count)
{
    return csv_load_word(csv_byte_masks + 24 + count);
}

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

typedef uint8_t CsvLanes __attribute__((vector_size(16)));

CSV_INLINE CsvLanes csv_lanes_before(const char *end)
{
    CsvLanes lanes;

    memcpy(&lanes, end - sizeof lanes, sizeof lanes);
    return lanes;
}

/* A bit for the top bit of each lane. */
CSV_INLINE uint32_t csv_lanes_signs(CsvLanes lanes)
{
#ifdef __SSE2__
    return (uint32_t) _mm_movemask_epi8((__m128i) lanes);
#else
    return csv_top_bits(csv_load_word((const char *) &lanes)) |
           csv_top_bits(csv_load_word((const char *) &lanes + 8)) << 8;
#endif
}

/* csv_digits_value of the first eight lanes in the low half, and of the others in the high half. */
CSV_INLINE uint64_t csv_lanes_values(CsvLanes digits)
{
#ifdef __SSE2__
    __m128i early = _mm_and_si128((__m128i) digits, _mm_set1_epi16(0xFF));
    __m128i late = _mm_srli_epi16((__m128i) digits, 8);
    __m128i fours = _mm_add_epi32(_mm_madd_epi16(early, _mm_set1_epi32(10 << 16 | 1000)),
                                  _mm_madd_epi16(late, _mm_set1_epi32(1 << 16 | 100)));

    return (uint64_t) _mm_cvtsi128_si64(
        _mm_madd_epi16(_mm_packs_epi32(fours, fours), _mm_set1_epi32(1 << 16 | 10000)));
#else
    return csv_digits_value(csv_load_word((const char *) &digits)) |
           csv_digits_value(csv_load_word((const char *) &digits + 8)) << 32;
#endif
}

/* Where a number's digits stand: the `count` before `end`, with a point before the last `after`. */
typedef struct CsvDigits {
    const char *end;
    size_t count;
    size_t after; /* CSV_NO_POINT if there is none */
} CsvDigits;

#define CSV_NO_POINT 32

/* Sixteen digits, less '0', that end `back` before the last. Those before the point close up. */
CSV_INLINE CsvLanes csv_digit_lanes(CsvDigits digits, const size_t back, const bool may_have_point)
{
    const char *masks = csv_byte_masks + 32 - back;
    CsvLanes lanes = csv_lanes_before(digits.end - back);

    if (may_have_point) {
        CsvLanes after = csv_lanes_before(masks + digits.after);

        lanes = (lanes & after) | (csv_lanes_before(digits.end - back - 1) & ~after);
    }
    return (lanes ^ '0') & csv_lanes_before(masks + digits.count);
}

/*
 * Reads 1 to `width` digits, which is 8, 16 or 32, in the same steps however many they are. At
 * most 19 may be significant.
 */
CSV_INLINE bool csv_digits_read(CsvDigits digits, const size_t width, const bool may_have_point,
                                uint64_t *value)
{
    CsvLanes low, high = {0};
    uint64_t values, top = 0;

    if (digits.count - 1 >= width)
        return false;
    if (width == 8) {
        uint64_t word = csv_load_word(digits.end - 8);

        if (may_have_point)
            word = (word & csv_last_bytes(digits.after)) |
                   (csv_load_word(digits.end - 9) & ~csv_last_bytes(digits.after));
        word = (word ^ CSV_BYTES('0')) & csv_last_bytes(digits.count);
        *value = csv_digits_value(word);
        return csv_digits_valid(word);
    }
    low = csv_digit_lanes(digits, 0, may_have_point);
    values = csv_lanes_values(low);
    if (width == 32) {
        high = csv_digit_lanes(digits, 16, may_have_point);
        top = csv_lanes_values(high);
        top = top >> 32 | top << 32;
    }
    *value = top * (CSV_EIGHT_DIGITS * CSV_EIGHT_DIGITS) + (uint32_t) values * CSV_EIGHT_DIGITS +
             (values >> 32);
    return top < 1000 && csv_lanes_signs(low | high | (low + 0x76) | (high + 0x76)) == 0;
}

CSV_INLINE uint64_t csv_is_negative(CsvSpan text)
{
    return text.data[0] == '-';
}

/* Finds the digits of -?digits[.digits]: none if it passes `width` bytes, which is 16 or 32. */
CSV_INLINE CsvDigits csv_digits_find(CsvSpan text, char point, const size_t width)
{
    uint64_t points;
    size_t after;

    if (CSV_UNLIKELY(text.size > width))
        return (CsvDigits){text.data};
    points = UINT64_C(1) << text.size;
    for (size_t at = 0; at < width; at += 16)
        points |= (uint64_t) csv_lanes_signs(
                      (CsvLanes) (csv_lanes_before(text.data + at + 16) == (uint8_t) point))
                  << at;
    after = (size_t) text.size - 1 - __builtin_ctzll(points);
    /* Without a point, that has wrapped. */
    return (CsvDigits){text.data + text.size, text.size - csv_is_negative(text) + (after >> 63) - 1,
                       after < CSV_NO_POINT ? after : CSV_NO_POINT};
}

CSV_INLINE int32_t csv_digits_scale(CsvDigits digits)
{
    return (int32_t) (digits.after % CSV_NO_POINT);
}

#endif
