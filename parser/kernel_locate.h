/* Part of kernel_body.h: from the bitmap of separators to ranks and positions. */

KERNEL_FUNCTION void rank(CsvIndex *index, const CsvText *text, uint32_t first)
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
    for (uint32_t last = ends[count - 1] / CSV_BLOCK; block <= last; block++) {
        total += count_bits(separators[block]);
        block_ranks[block + 1] = total;
    }
    for (uint32_t i = first; i < count; i++) {
        uint32_t end = ends[i];
        uint64_t through_end = separators[end / CSV_BLOCK] << (~end % CSV_BLOCK);

        starts[i + 1] = end + 1 + (memcmp(data + end, "\r\n", 2) == 0);
        ranks[i + 1] = block_ranks[end / CSV_BLOCK] + count_bits(through_end);
    }
    if (starts[count] > text->size)
        starts[count] = text->size;
    /* A CRLF may end in a block that nothing has written yet. */
    separators[block] = 0;
}

KERNEL_FUNCTION void flatten(const CsvIndex *index, uint32_t first, uint32_t last,
                             uint32_t *positions)
{
    const uint64_t *separators = index->separators;
    uint32_t typical =
        (index->block_ranks[last + 1] - index->block_ranks[first]) / (last + 1 - first);

    /* Writing past a block's last bit is cheaper than a branch that depends on their number. */
    for (uint32_t block = first; block <= last; block++) {
        uint64_t bits = separators[block];
        uint32_t *out = positions;

        positions += count_bits(bits);
        for (uint32_t planned = 0; planned <= typical + 2; planned += 4, out += 4)
            bits = write_positions(out, block * CSV_BLOCK, bits, 4);
        for (; bits; out += 4)
            bits = write_positions(out, block * CSV_BLOCK, bits, 4);
    }
}

/* The place of the nth set bit. PDEP would do, but takes hundreds of cycles on early Zen. */
KERNEL_INLINE uint32_t nth_bit(uint64_t bits, uint32_t n)
{
    uint32_t place = 0;

    UNROLLED
    for (uint32_t width = 32; width > 0; width /= 2) {
        uint32_t below = count_bits(bits >> place & csv_bits_below(width));
        uint32_t past = -(uint32_t) (n >= below);

        place += width & past;
        n -= below & past;
    }
    return place;
}

/* The 64 separator bits from any position on. */
KERNEL_INLINE uint64_t bits_from(const uint64_t *separators, uint32_t at)
{
    const uint64_t *pair = separators + at / CSV_BLOCK;

    return pair[0] >> (at % CSV_BLOCK) | pair[1] << 1 << (~at % CSV_BLOCK);
}

KERNEL_INLINE uint32_t next_separator(const uint64_t *separators, uint32_t at)
{
    uint64_t bits;

    while (CSV_UNLIKELY((bits = bits_from(separators, at)) == 0))
        at += CSV_BLOCK;
    return at + lowest_bit(bits);
}

KERNEL_INLINE uint32_t nth_separator(const uint64_t *separators, uint32_t at, uint32_t n)
{
    uint64_t bits = bits_from(separators, at);

    /* Near a record's start, n is the same for every record, so this loop is predicted. */
    if (n < count_bits(bits)) {
        for (; n > 0; n--)
            bits &= bits - 1;
        return at + lowest_bit(bits);
    }
    do {
        n -= count_bits(bits);
        at += CSV_BLOCK;
        bits = bits_from(separators, at);
    } while (n >= count_bits(bits));
    return at + nth_bit(bits, n);
}

KERNEL_FUNCTION void locate(const CsvIndex *index, const uint32_t *starts, const uint16_t *records,
                            int count, uint32_t field, uint32_t *befores, uint32_t *ends)
{
    const uint64_t *separators = index->separators;

    for (int i = 0; i < count; i++) {
        uint32_t at = starts[records[i]];

        if (field > 0) {
            befores[i] = nth_separator(separators, at, field - 1);
            at = befores[i] + 1;
        }
        ends[i] = next_separator(separators, at);
    }
}
