/* Bit and word tricks. */
#ifndef CSV_PARSER_BITS_H
#define CSV_PARSER_BITS_H

#include "parser/dialect.h"

#define CSV_BYTES(byte) (UINT64_C(0x0101010101010101) * (byte))

/* For bit < 64. */
CSV_INLINE uint64_t csv_bits_below(uint32_t bit)
{
    return (UINT64_C(1) << bit) - 1;
}

/* Each bit becomes the parity of the bits up to it, for CPUs without a carry-less multiply. */
CSV_INLINE uint64_t csv_prefix_xor_by_shifts(uint64_t bits)
{
    bits ^= bits << 1;
    bits ^= bits << 2;
    bits ^= bits << 4;
    bits ^= bits << 8;
    bits ^= bits << 16;
    return bits ^ bits << 32;
}

/* Eight bytes, the first in the lowest place. */
CSV_INLINE uint64_t csv_load_word(const char *at)
{
    uint64_t word;

    memcpy(&word, at, sizeof word);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    word = __builtin_bswap64(word);
#endif
    return word;
}

/* The top bit of each byte that is zero. */
CSV_INLINE uint64_t csv_zero_bytes(uint64_t word)
{
    return ~(((word & CSV_BYTES(0x7F)) + CSV_BYTES(0x7F)) | word) & CSV_BYTES(0x80);
}

/* Gathers the top bit of each byte. */
CSV_INLINE uint32_t csv_top_bits(uint64_t word)
{
    return (uint32_t) ((word & CSV_BYTES(0x80)) * UINT64_C(0x0002040810204081) >> 56);
}

/* 1 in each byte that continues a character of UTF-8. */
CSV_INLINE uint64_t csv_continuations(uint64_t word)
{
    return (word & ~(word << 1)) >> 7 & CSV_BYTES(1);
}

/* The characters in valid UTF-8. */
CSV_INLINE uint32_t csv_count_characters(CsvSpan text)
{
    uint32_t count = text.size;

    /* Each byte of `sums` counts up to 31 words, so that all eight add up within a byte. */
    for (uint32_t at = 0; at < text.size;) {
        uint32_t words = (text.size - at) / 8 < 31 ? (text.size - at) / 8 : 31;
        uint64_t sums = 0;

        for (uint32_t i = 0; i < words; i++, at += 8)
            sums += csv_continuations(csv_load_word(text.data + at));
        if (words < 31) {
            sums += csv_continuations(csv_load_word(text.data + at) &
                                      csv_bits_below(8 * (text.size - at)));
            at = text.size;
        }
        count -= (uint32_t) (sums * CSV_BYTES(1) >> 56);
    }
    return count;
}

#endif
