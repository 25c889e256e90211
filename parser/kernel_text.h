/* Part of kernel_body.h: passes over text that take no notice of its fields. */

KERNEL_INLINE uint64_t first_bits(uint32_t count)
{
    return count < CSV_BLOCK ? csv_bits_below(count) : ~UINT64_C(0);
}

KERNEL_FUNCTION uint32_t count_lines(const char *data, uint32_t size, CsvLineEnd line_end)
{
    uint32_t lines = 0;
    uint64_t after_cr = 0;

    for (uint32_t base = 0; base < size; base += CSV_BLOCK) {
        uint64_t lf = equal(data + base, '\n');
        uint64_t cr = line_end == CSV_LINE_END_ANY ? equal(data + base, '\r') : 0;

        lines += count_bits((cr | (lf & ~(cr << 1 | after_cr))) & first_bits(size - base));
        after_cr = cr >> 63;
    }
    return lines;
}

/* The size of the valid character at `at`, or 0. */
KERNEL_INLINE uint32_t character_size(const unsigned char *at, uint32_t room)
{
    uint32_t size = at[0] < 0x80 ? 1 : at[0] < 0xE0 ? 2 : at[0] < 0xF0 ? 3 : 4;
    unsigned low = at[0] == 0xE0 ? 0xA0 : at[0] == 0xF0 ? 0x90 : 0x80;
    unsigned high = at[0] == 0xED ? 0x9F : at[0] == 0xF4 ? 0x8F : 0xBF;

    if (size == 1)
        return at[0] != 0;
    if (at[0] < 0xC2 || at[0] > 0xF4 || size > room || at[1] < low || at[1] > high)
        return 0;
    for (uint32_t i = 2; i < size; i++)
        if ((at[i] & 0xC0) != 0x80)
            return 0;
    return size;
}

/* The same rules for a whole register, each byte judged by the three before it. */
KERNEL_INLINE Vector utf8_faults(const char *at)
{
    /* With the top bit flipped, signed comparisons order the bytes as unsigned. */
#define FLIPPED(byte) ((int8_t) ((byte) -0x80))
    const int8_t top = INT8_MIN;
    Vector byte = load(at);
    Vector own = byte ^ top;
    Vector back = load(at - 1) ^ top;
    Vector expected = (back > FLIPPED(0xBF)) | ((load(at - 2) ^ top) > FLIPPED(0xDF)) |
                      ((load(at - 3) ^ top) > FLIPPED(0xEF));
    /* A comparison gives -1, which picks between two lead bytes that are 13 or 4 apart. */
    Vector three = (back == (FLIPPED(0xE0) + ((own > FLIPPED(0x9F)) & 13)));
    Vector four = (back == (FLIPPED(0xF0) + ((own > FLIPPED(0x8F)) & 4)));

    return (expected ^ (byte < -64)) | three | four | (own > FLIPPED(0xF4)) |
           ((own & ~1) == FLIPPED(0xC0)) | (byte == 0);
#undef FLIPPED
}

/* Steps over whole characters to `limit` or just past it, or stops at a bad one. */
KERNEL_INLINE uint32_t step_characters(const char *data, uint32_t size, uint32_t at, uint32_t limit)
{
    for (uint32_t step = 1; at < limit && step > 0; at += step)
        step = character_size((const unsigned char *) data + at, size - at);
    return at;
}

KERNEL_FUNCTION uint32_t valid_prefix(const char *data, uint32_t size)
{
    enum {
        STRIDE = 4 * CSV_BLOCK
    };
    uint32_t head = size < 3 ? size : 3;
    uint32_t at = step_characters(data, size, 0, head);
    uint32_t first = at;

    if (at < head)
        return at;
    for (; size - at >= STRIDE; at += STRIDE) {
        Vector found = load(data + at - 3) < 1;

        for (int i = 0; i < STRIDE; i += CSV_BLOCK)
            found |= non_ascii(data + at + i);
        if (!any_set(found))
            continue;
        found = (Vector){0};
        for (int i = 0; i < STRIDE; i += VECTOR_SIZE)
            found |= utf8_faults(data + at + i);
        if (any_set(found))
            break;
    }
    /* Back up into the last character, which may be cut short. */
    if (at > first)
        for (at--; (data[at] & 0xC0) == 0x80;)
            at--;
    return step_characters(data, size, at, size);
}

/* Compares the whole needle only where its first and last bytes both match. */
KERNEL_FUNCTION const char *find(CsvSpan text, CsvSpan needle)
{
    uint32_t places = text.size - needle.size + 1;

    if (needle.size == 0 || needle.size > text.size)
        return needle.size == 0 ? text.data : NULL;
    for (uint32_t base = 0; base < places; base += CSV_BLOCK) {
        const char *at = text.data + base;
        uint64_t found = equal(at, needle.data[0]) & first_bits(places - base) &
                         equal(at + needle.size - 1, needle.data[needle.size - 1]);

        for (; found; found &= found - 1)
            if (memcmp(at + lowest_bit(found), needle.data, needle.size) == 0)
                return at + lowest_bit(found);
    }
    return NULL;
}
