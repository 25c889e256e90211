/* A fast hash for tables in memory. Its values are never stored. */
#ifndef CSV_PARSER_HASH_H
#define CSV_PARSER_HASH_H

#include "parser/bits.h"

CSV_INLINE uint64_t csv_hash_mix(uint64_t hash, uint64_t word)
{
    unsigned __int128 product = (unsigned __int128) (hash ^ word) * UINT64_C(0x9E3779B97F4A7C15);

    return (uint64_t) product ^ (uint64_t) (product >> 64);
}

/* May read up to 8 bytes past the text. */
CSV_INLINE uint64_t csv_hash_text(CsvSpan text)
{
    uint64_t hash = (text.size + 1) * UINT64_C(0xD6E8FEB86659FD93);
    uint32_t at = 0;

    for (; text.size - at >= 8; at += 8)
        hash = csv_hash_mix(hash, csv_load_word(text.data + at));
    return csv_hash_mix(hash, csv_load_word(text.data + at) & csv_bits_below(8 * (text.size - at)));
}

#endif
