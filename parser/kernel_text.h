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

/* All ones where a byte is in low..high: adding makes that range the top of the signed bytes. */
KERNEL_INLINE VectorWords in_range(Vector bytes, int low, int high)
{
    typedef uint8_t Unsigned __attribute__((vector_size(VECTOR_SIZE)));
    int8_t bound = (int8_t) (INT8_MAX - (high - low) - 1);

    __asm__("" : "+r"(bound)); /* or GCC turns this one comparison into three steps */
    return (VectorWords) ((Vector) ((Unsigned) bytes + (uint8_t) (INT8_MAX - high)) > bound);
}

/* The same rules for a whole register, each byte judged by the three before it. */
KERNEL_INLINE VectorWords utf8_faults(const char *at)
{
    Vector byte = load(at), back = load(at - 1);
    VectorWords expected = in_range(back, 0xC0, 0xFF) | in_range(load(at - 2), 0xE0, 0xFF) |
                           in_range(load(at - 3), 0xF0, 0xFF);
    /* A comparison gives -1, which picks between two lead bytes that are 13 or 4 apart. */
    Vector three = back == ((int8_t) 0xE0 + ((byte > (int8_t) 0x9F) & 13));
    Vector four = back == ((int8_t) 0xF0 + ((byte > (int8_t) 0x8F) & 4));

    return (expected ^ in_range(byte, 0x80, 0xBF)) | (VectorWords) three | (VectorWords) four |
           in_range(byte, 0xF5, 0x100) | in_range(byte, 0xC0, 0xC1);
}

/* For text whose characters have at most two bytes, as in most alphabets. It faults all else. */
KERNEL_INLINE VectorWords short_utf8_faults(const char *at)
{
    Vector byte = load(at);

    return (in_range(load(at - 1), 0xC0, 0xFF) ^ in_range(byte, 0x80, 0xBF)) |
           in_range(byte, 0xE0, 0x100) | in_range(byte, 0xC0, 0xC1);
}

/* `longer` is set once a character of three or four bytes has been seen. */
KERNEL_INLINE bool stride_is_valid(const char *at, int size, bool *longer)
{
    Vector found = load(at - 3);
    VectorWords faults = {0};

    UNROLLED
    for (int i = 0; i < size; i += CSV_BLOCK)
        found = least(found, least_of_block(at + i));
    if (!any_below_one(found))
        return true;
    for (int i = 0; i < size && !*longer; i += VECTOR_SIZE)
        faults |= short_utf8_faults(at + i);
    *longer |= any_set((Vector) faults);
    if (!*longer)
        return true;
    faults = (VectorWords){0};
    for (int i = 0; i < size; i += VECTOR_SIZE)
        faults |= utf8_faults(at + i);
    return !any_set((Vector) faults);
}

/* Steps over whole characters to `limit` or just past it, or stops at a bad one. */
KERNEL_INLINE uint32_t step_characters(const char *data, uint32_t size, uint32_t at, uint32_t limit)
{
    for (uint32_t step = 1; at < limit && step > 0; at += step) {
        uint64_t word = csv_load_word(data + at);
        bool ascii = limit - at >= 8 && !(((word - CSV_BYTES(1)) | word) & CSV_BYTES(0x80));

        step = ascii ? 8 : character_size((const unsigned char *) data + at, size - at);
    }
    return at;
}

KERNEL_FUNCTION uint32_t valid_prefix(const char *data, uint32_t size)
{
    enum {
        STRIDE = 8 * CSV_BLOCK
    };
    uint32_t head = size < 3 ? size : 3;
    uint32_t at = step_characters(data, size, 0, head);
    uint32_t first = at;
    bool longer = false;

    if (at < head)
        return at;
    while (size - at >= STRIDE && stride_is_valid(data + at, STRIDE, &longer))
        at += STRIDE;
    /* Back up into the last character, which may be cut short. */
    if (at > first)
        for (at--; (data[at] & 0xC0) == 0x80;)
            at--;
    return step_characters(data, size, at, size);
}

/* Copies up to a block, and whatever follows it to a fixed size. Returns the copy's end. */
KERNEL_INLINE char *copy_run(char *to, const char *from, uint32_t size)
{
    memcpy(to, from, 16);
    if (size > 16)
        memcpy(to + 16, from + 16, CSV_BLOCK - 16);
    return to + size;
}
KERNEL_FUNCTION uint32_t unescape(const CsvDialect *dialect, CsvSpan *rest, uint32_t share,
                                  char *out)
{
    const char quote = (char) dialect->quote;
    const int escape = dialect->escape;
    const char *at = rest->data, *limit = at + share, *end = at + rest->size;
    char *next = out;

    while (at < limit) {
        uint32_t size = end - at < CSV_BLOCK ? (uint32_t) (end - at) : CSV_BLOCK, from = 0;
        uint64_t quotes = equal(at, quote), pairs = quotes & equal(at + 1, quote);

        if (escape != CSV_NO_BYTE)
            pairs |=
                equal(at, (char) escape) & (equal(at + 1, quote) | equal(at + 1, (char) escape));
        /* The first byte of each pair is dropped, and the second starts no pair. */
        for (pairs &= first_bits((uint32_t) (end - at) - 1); pairs;) {
            uint32_t bit = lowest_bit(pairs);

            next = copy_run(next, at + from, bit - from);
            from = bit + 1;
            pairs &= ~(UINT64_C(3) << bit);
        }
        size += from == size;
        next = copy_run(next, at + from, size - from);
        at += size;
    }
    *rest = (CsvSpan){at, (uint32_t) (end - at)};
    return (uint32_t) (next - out);
}

/* Compares the whole needle only where its first, middle and last bytes match. */
KERNEL_FUNCTION const char *find(CsvSpan text, CsvSpan needle)
{
    uint32_t places = text.size - needle.size + 1;

    if (needle.size == 0 || needle.size > text.size)
        return needle.size == 0 ? text.data : NULL;
    for (uint32_t base = 0; base < places; base += CSV_BLOCK) {
        const char *at = text.data + base;
        uint64_t found = equal(at, needle.data[0]) & first_bits(places - base) &
                         equal(at + needle.size / 2, needle.data[needle.size / 2]) &
                         equal(at + needle.size - 1, needle.data[needle.size - 1]);

        for (; found; found &= found - 1)
            if (memcmp(at + lowest_bit(found), needle.data, needle.size) == 0)
                return at + lowest_bit(found);
    }
    return NULL;
}
