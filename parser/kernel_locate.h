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

    if (n == 0)
        return lowest_bit(bits);
    UNROLLED
    for (uint32_t width = 32; width > 0; width /= 2) {
        uint32_t below = count_bits(bits >> place & csv_bits_below(width));
        uint32_t past = -(uint32_t) (n >= below);

        place += width & past;
        n -= below & past;
    }
    return place;
}

KERNEL_FUNCTION void select_separators(const CsvIndex *index, const uint32_t *from, uint32_t *ranks,
                                       int count)
{
    const uint64_t *separators = index->separators;
    const uint32_t *block_ranks = index->block_ranks;

    for (int i = 0; i < count; i++) {
        uint32_t wanted = ranks[i];
        uint32_t block = from[i] / CSV_BLOCK;

        block += block_ranks[block + 1] <= wanted;
        while (block_ranks[block + 1] <= wanted)
            block++;
        ranks[i] = block * CSV_BLOCK + nth_bit(separators[block], wanted - block_ranks[block]);
    }
}
