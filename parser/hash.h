/* Fast hashes for tables in memory. csv_hash_mix must not change: file fingerprints use it. */
#ifndef CSV_PARSER_HASH_H
#define CSV_PARSER_HASH_H

#include "parser/bits.h"

/* Both halves of the product. Taken from one 128-bit variable, GCC would keep them on the stack. */
CSV_INLINE uint64_t csv_fold_product(uint64_t a, uint64_t b)
{
    return a * b ^ (uint64_t) ((unsigned __int128) a * b >> 64);
}

CSV_INLINE uint64_t csv_hash_mix(uint64_t hash, uint64_t word)
{
    return csv_fold_product(hash ^ word, UINT64_C(0x9E3779B97F4A7C15));
}

/* Texts of varying size would defeat the branch predictor, so this much is taken at once. */
#define CSV_TEXT_STEP 32

/* Bytes that keep up to CSV_TEXT_STEP bytes of a text, and clear those that follow it. */
CSV_INLINE const char *csv_step_mask(uint32_t size)
{
    static const uint64_t ones[2 * CSV_TEXT_STEP / 8] = {~UINT64_C(0), ~UINT64_C(0), ~UINT64_C(0),
                                                         ~UINT64_C(0)};

    return (const char *) ones + CSV_TEXT_STEP - (size < CSV_TEXT_STEP ? size : CSV_TEXT_STEP);
}

/* Each constant starts with NUL, so that no text can cancel it and make the product zero. */
CSV_INLINE uint64_t csv_hash_pair(const char *at, const char *mask)
{
    return csv_fold_product(
        (csv_load_word(at) & csv_load_word(mask)) ^ UINT64_C(0xD6E8FEB86659FD00),
        (csv_load_word(at + 8) & csv_load_word(mask + 8)) ^ UINT64_C(0xA0761D6478BD6400));
}

/* These two read up to CSV_TEXT_STEP bytes past a text. */
CSV_INLINE uint64_t csv_hash_text(CsvSpan text)
{
    uint64_t hash = text.size;

    for (;; text.data += CSV_TEXT_STEP, text.size -= CSV_TEXT_STEP) {
        const char *mask = csv_step_mask(text.size);

        hash += csv_hash_pair(text.data, mask) + 3 * csv_hash_pair(text.data + 16, mask + 16);
        if (CSV_LIKELY(text.size <= CSV_TEXT_STEP))
            return hash;
        hash = csv_hash_mix(hash, 0);
    }
}

CSV_INLINE bool csv_texts_equal(CsvSpan a, CsvSpan b)
{
    typedef uint64_t Words __attribute__((vector_size(16), aligned(1), may_alias));
    const Words *left = (const Words *) a.data, *right = (const Words *) b.data;
    const Words *mask = (const Words *) csv_step_mask(a.size);
    Words difference = ((left[0] ^ right[0]) & mask[0]) | ((left[1] ^ right[1]) & mask[1]);

    if (CSV_UNLIKELY(b.size > CSV_TEXT_STEP))
        return csv_span_equal(a, b);
    return (difference[0] | difference[1] | (a.size ^ b.size)) == 0;
}

#endif
