/* Part of kernel_body.h: from the bitmap of separators to ranks and positions. */

KERNEL_INLINE void rank_records(CsvIndex *index, const CsvText *text, uint32_t first,
                                const bool has_cr)
{
    uint64_t *restrict separators = index->separators;
    const uint32_t *restrict ends = index->ends;
    uint32_t *restrict block_ranks = index->block_ranks;
    uint32_t *restrict starts = index->starts;
    uint32_t *restrict ranks = index->ranks;
    const char *data = text->data;
    uint32_t count = index->count;
    uint32_t block = starts[first] / CSV_BLOCK;
    uint32_t total = block_ranks[block];

    if (first == count)
        return;
    UNROLLED
    for (uint32_t last = ends[count - 1] / CSV_BLOCK; block <= last; block++) {
        total += count_bits(separators[block]);
        block_ranks[block + 1] = total;
    }
    UNROLLED_TWICE
    for (size_t i = first; i < count; i++) {
        uint32_t end = ends[i];
        uint64_t through_end = separators[end / CSV_BLOCK] << (~end % CSV_BLOCK);

        starts[i + 1] = end + 1 + (has_cr && memcmp(data + end, "\r\n", 2) == 0);
        ranks[i + 1] = block_ranks[end / CSV_BLOCK] + count_bits(through_end);
    }
    if (starts[count] > text->size)
        starts[count] = text->size;
    /* A CRLF may end in a block that nothing has written yet. */
    separators[block] = 0;
}

KERNEL_FUNCTION void rank(CsvIndex *index, const CsvText *text, uint32_t first)
{
    if (index->saw & CSV_SAW_CR)
        rank_records(index, text, first, true);
    else
        rank_records(index, text, first, false);
}

/* Takes eight bits at a time, and writes eight positions however many of them are set. */
KERNEL_FUNCTION void flatten(const CsvIndex *index, uint32_t first, uint32_t last,
                             uint16_t *positions)
{
    const uint64_t *separators = index->separators;
    CsvPlaces base = (CsvPlaces){0} + (uint16_t) (first * CSV_BLOCK);

    for (uint32_t block = first; block <= last; block++) {
        const uint8_t *bytes = (const uint8_t *) &separators[block];

        UNROLLED
        for (int i = 0; i < 8; i++, base += 8) {
            uint64_t bits = bytes[__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 7 - i : i];
            CsvPlaces places = csv_bit_places[bits] + base;

            memcpy(positions, &places, sizeof places);
            positions += count_bits(bits);
        }
    }
}

/* The place of the nth set bit. PDEP would do, but takes hundreds of cycles on early Zen. */
KERNEL_INLINE uint32_t nth_bit(uint64_t bits, uint32_t n)
{
    uint32_t place = 0;

    UNROLLED
    for (uint32_t width = 32; width >= 8; width /= 2) {
        uint32_t below = count_bits(bits >> place & csv_bits_below(width));
        uint32_t past = -(uint32_t) (n >= below);

        place += width & past;
        n -= below & past;
    }
    return place + ((const uint16_t *) csv_bit_places)[(bits >> place & 0xFF) * 8 + n];
}

/* The 64 separator bits from a multiple of 8 on. */
KERNEL_INLINE uint64_t bits_at(const uint64_t *separators, uint32_t at)
{
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
    return csv_load_word((const char *) separators + at / 8);
#else
    const uint64_t *pair = separators + at / CSV_BLOCK;

    return pair[0] >> (at % CSV_BLOCK) | pair[1] << 1 << (~at % CSV_BLOCK);
#endif
}

typedef struct Bounds {
    uint32_t start;
    uint32_t end;
} Bounds;

KERNEL_INLINE Bounds search_forwards(const uint64_t *separators, uint32_t start, uint32_t field,
                                     uint32_t delimiter_size)
{
    uint32_t at = start & ~7u;
    uint64_t bits = bits_at(separators, at) & ~csv_bits_below(start & 7);

    if (field > 0) {
        uint32_t n = field - 1, place;

        for (; n >= count_bits(bits); bits = bits_at(separators, at += CSV_BLOCK))
            n -= count_bits(bits);
        if (field <= 4) {
            for (; n > 0; n--)
                bits &= bits - 1;
            place = lowest_bit(bits);
        } else {
            place = nth_bit(bits, n);
        }
        start = at + place + delimiter_size;
        at = start & ~7u;
        bits = bits_at(separators, at) & ~csv_bits_below(start & 7);
    }
    while (CSV_UNLIKELY(bits == 0))
        bits = bits_at(separators, at += CSV_BLOCK);
    return (Bounds){start, at + lowest_bit(bits)};
}

/* The last separator before a position. There must be one. */
KERNEL_INLINE uint32_t previous_separator(const uint64_t *separators, uint32_t before)
{
    for (;;) {
        uint32_t at = before > 56 ? (before - 56) & ~7u : 0;
        uint64_t bits = bits_at(separators, at) & csv_bits_below(before - at);

        if (CSV_LIKELY(bits))
            return at + 63 - __builtin_clzll(bits);
        before = at;
    }
}

KERNEL_INLINE Bounds search_backwards(const uint64_t *separators, uint32_t end,
                                      uint32_t later_fields, uint32_t delimiter_size)
{
    for (; later_fields > 0; later_fields--)
        end = previous_separator(separators, end);
    return (Bounds){previous_separator(separators, end) + delimiter_size, end};
}

typedef enum Method {
    FIRST_FIELD,
    FORWARDS,
    BACKWARDS,
    FLATTENED
} Method;

KERNEL_INLINE bool locate_by(const CsvIndex *index, const CsvFieldSearch *shared,
                             const Method method)
{
    const CsvFieldSearch search = *shared;
    const uint64_t *separators = index->separators;
    const uint32_t *starts = (method == BACKWARDS ? index->ends : index->starts) + search.first;
    const uint32_t *ranks = index->ranks + search.first;
    const uint32_t delimiter_size = search.dialect->delimiter.size;
    const uint32_t quote = (uint8_t) search.dialect->quote;
    const uint32_t shift = search.field - search.first_rank;
    uint32_t unusual = 0;

    for (const uint16_t *record = search.records, *last = record + search.count; record < last;
         record++) {
        size_t row = *record;
        Bounds field = {starts[row], 0};

        if (method == FLATTENED) {
            const uint16_t *end = &search.positions[ranks[row] + shift];

            field.start += (uint16_t) (end[-1] - field.start) + delimiter_size;
            field.end = field.start + (uint16_t) (*end - field.start);
        } else if (method == BACKWARDS) {
            field = search_backwards(separators, field.start, search.width - 1 - search.field,
                                     delimiter_size);
        } else {
            field = search_forwards(separators, field.start, method == FORWARDS ? search.field : 0,
                                    delimiter_size);
        }
        search.texts[row] = search.data + field.start;
        search.sizes[row] = (int32_t) (field.end - field.start);
        unusual |=
            (field.end - field.start - 1) | (((uint8_t) search.data[field.start] ^ quote) - 1);
    }
    return unusual >> 31;
}

KERNEL_FUNCTION bool locate(const CsvIndex *index, const CsvFieldSearch *search)
{
    uint32_t later_fields = search->width - 1 - search->field;

    if (search->field == 0)
        return locate_by(index, search, FIRST_FIELD);
    if (search->positions)
        return locate_by(index, search, FLATTENED);
    if (search->width > 0 && (later_fields + 1) * 3 < search->field + 1 &&
        later_fields < 3 + search->field / 16)
        return locate_by(index, search, BACKWARDS);
    return locate_by(index, search, FORWARDS);
}
