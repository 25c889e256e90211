/* Part of kernel_body.h: finds the separators of 64 bytes at a time. Bit 0 is the first byte. */

/* What a loop has to allow for. Each combination that is used compiles to a loop of its own. */
enum {
    WITH_QUOTES = 1,
    WITH_CR = 2,
    WITH_NESTING = 4, /* doubled quotes and line breaks, inside quotes */
    WITH_DIALECT = 8, /* an escape, a long delimiter, a comment or one kind of line end */
    WITH_EVERYTHING = 15
};

/* What one block tells the next. */
typedef struct Carry {
    uint32_t base;
    uint32_t *out;
    uint64_t in_quotes;    /* all ones or all zeros */
    uint64_t in_delimiter; /* the bits that a long delimiter covers */
    uint64_t escaped;      /* bit 0 follows an escape */
    uint64_t after_cr;
    uint64_t may_quote; /* bit 0 follows no ordinary byte outside quotes */
    bool doubled;       /* bit 0 is the second of a doubled quote */
    bool odd_strays;
    uint32_t doubtful; /* the quotes of the open field, from its first stray one on */
    uint32_t crowd;    /* see write_ends */
    unsigned saw;
} Carry;

typedef struct Block {
    uint64_t delimiters; /* their first bytes */
    uint64_t line_ends;  /* likewise */
    uint64_t separating; /* all bytes of both, but perhaps not at the block's edges */
    uint64_t quotes;
    uint64_t breaks; /* CR and LF, whatever they mean */
} Block;

/*
 * The bytes that follow an odd run of escapes. Adding a run's first bit to it carries to just past
 * the run; doing so for runs that start on odd bits flips which parity counts for them.
 *
 *   text      \ \ \ " a \ \ "
 *   escaped   . 1 . 1 . . 1 .
 */
KERNEL_INLINE uint64_t find_escaped(uint64_t escapes, uint64_t *carry)
{
    const uint64_t even = UINT64_C(0x5555555555555555);
    uint64_t live = escapes & ~*carry;
    uint64_t follows = live << 1 | *carry;
    uint64_t even_runs;

    *carry = __builtin_add_overflow(live & ~even & ~follows, live, &even_runs);
    return (even ^ even_runs << 1) & follows;
}

/* Of long delimiters that overlap, as in "|||", the leftmost wins. */
KERNEL_INLINE void match_long_delimiter(const CsvMarker *delimiter, const char *at, Block *block,
                                        Carry *carry)
{
    uint64_t found = block->delimiters & ~carry->in_delimiter;
    uint64_t covered = 0;

    for (uint32_t i = 1; i < delimiter->size; i++)
        found &= equal(at + i, delimiter->bytes[i]);
    for (uint32_t i = 1; i < delimiter->size; i++)
        covered |= found << i;
    for (uint64_t left = found & covered ? found : 0; left; left &= left - 1) {
        found &= ~((csv_bits_below(delimiter->size) - 1) << lowest_bit(left));
        left &= found;
    }
    block->delimiters = found;
    block->separating |= found * (csv_bits_below(delimiter->size)) | carry->in_delimiter;
    carry->in_delimiter = 0;
    for (uint32_t i = 1; i < delimiter->size; i++)
        carry->in_delimiter |= found >> (CSV_BLOCK - i);
}

KERNEL_INLINE void apply_dialect(const CsvDialect *dialect, const char *at, uint64_t live,
                                 uint64_t lf, Block *block, Carry *carry)
{
    block->separating = block->breaks;
    if (dialect->line_end == CSV_LINE_END_LF)
        block->line_ends = lf;
    else if (dialect->line_end == CSV_LINE_END_CRLF)
        block->line_ends = block->breaks & ~lf & equal(at + 1, '\n');
    if (dialect->escape != CSV_NO_BYTE) {
        uint64_t escapes = equal(at, (char) dialect->escape) & live;
        uint64_t escaped = find_escaped(escapes, &carry->escaped);

        carry->saw |= escapes ? CSV_SAW_ESCAPES : 0;
        block->quotes &= ~escaped;
        if (dialect->escape_unquoted) {
            block->delimiters &= ~escaped;
            block->line_ends &= ~escaped;
        }
    }
    if (dialect->line_end != CSV_LINE_END_ANY || dialect->escape_unquoted) {
        block->separating = block->line_ends | (block->line_ends << 1 & lf);
        carry->saw |= block->breaks & ~block->separating ? CSV_SAW_INNER_BREAKS : 0;
    }
    if (dialect->delimiter.size > 1)
        match_long_delimiter(&dialect->delimiter, at, block, carry);
    block->separating |= block->delimiters;
}

/* `live` leaves out the bytes before the first record. */
KERNEL_INLINE Block classify(const CsvDialect *dialect, const char *at, uint64_t live, Carry *carry,
                             const int with)
{
    bool quotes = with & WITH_DIALECT ? dialect->quote != CSV_NO_BYTE : with & WITH_QUOTES;
    uint64_t lf = equal(at, '\n') & live;
    uint64_t cr = with & WITH_CR ? equal(at, '\r') & live : 0;
    Block block = {.delimiters = equal(at, dialect->delimiter.bytes[0]) & live,
                   .line_ends = with & WITH_CR ? cr | (lf & ~(cr << 1 | carry->after_cr)) : lf,
                   .quotes = quotes ? equal(at, (char) dialect->quote) & live : 0,
                   .breaks = cr | lf};

    block.separating = block.delimiters | block.breaks;
    carry->after_cr = cr >> 63;
    if (with & WITH_DIALECT)
        apply_dialect(dialect, at, live, lf, &block, carry);
    return block;
}

KERNEL_INLINE bool separator_at(const CsvIndex *index, uint32_t at)
{
    return index->separators[at / CSV_BLOCK] >> (at % CSV_BLOCK) & 1;
}

/* Whether only padding lies between the start of a field and `at`, which is outside quotes. */
KERNEL_INLINE bool field_starts(const CsvIndex *index, const CsvDialect *dialect,
                                const CsvText *text, uint32_t first, uint32_t at)
{
    const char *data = text->data;
    uint32_t size = dialect->delimiter.size;

    for (; at > first; at--) {
        if (at - first >= size && separator_at(index, at - size) &&
            data[at - size] == dialect->delimiter.bytes[0])
            return true;
        if (data[at - 1] == '\n' || data[at - 1] == '\r')
            return separator_at(index, at - 1) ||
                   (at - first >= 2 && memcmp(data + at - 2, "\r\n", 2) == 0 &&
                    separator_at(index, at - 2));
        if (data[at - 1] != ' ')
            return false;
        csv_text_poll_at(text, at);
    }
    return true;
}

/* Decides a block's quotes one by one. Returns the bits inside quotes, or past a broken one. */
KERNEL_INLINE uint64_t walk_quotes(const CsvIndex *index, const CsvDialect *dialect,
                                   const CsvText *text, uint32_t first, uint64_t quotes,
                                   Carry *carry, bool *broken)
{
    uint64_t inside = carry->in_quotes;

    quotes &= ~(uint64_t) carry->doubled;
    for (carry->doubled = false; quotes && !*broken; quotes &= quotes - 1) {
        uint32_t bit = lowest_bit(quotes), at = carry->base + bit;
        CsvQuoteRole role = CSV_QUOTE_STRAY;
        unsigned saw;

        if (!(inside >> 63)) {
            bool opens = field_starts(index, dialect, text, first, at);

            inside ^= -(uint64_t) opens << bit;
            saw = opens && text->data[(int64_t) at - 1] == ' ' ? CSV_SAW_PADDING : 0;
        } else {
            role = csv_grammar_quote_role(dialect, text, at, carry->odd_strays);
            saw = role != CSV_QUOTE_CLOSES    ? CSV_SAW_ESCAPES
                  : text->data[at + 1] == ' ' ? CSV_SAW_PADDING
                                              : 0;
            carry->doubtful += role == CSV_QUOTE_STRAY || carry->doubtful > 0;
            *broken = role != CSV_QUOTE_CLOSES &&
                      carry->doubtful > (dialect->keep_stray_quotes ? CSV_MAX_OPENINGS : 0);
            carry->odd_strays ^= role == CSV_QUOTE_STRAY;
        }
        if (role == CSV_QUOTE_CLOSES) {
            inside ^= ~UINT64_C(0) << bit;
            carry->odd_strays = false;
            carry->doubtful = 0;
        } else if (role == CSV_QUOTE_DOUBLED) {
            carry->doubled = bit == CSV_BLOCK - 1;
            quotes &= quotes - 1;
        }
        carry->saw |= CSV_SAW_QUOTES | saw;
    }
    return inside;
}

/* Drops the line ends after the first one that a comment follows; true if there is one. */
KERNEL_INLINE bool cut_at_comment(const CsvDialect *dialect, const CsvText *text, uint32_t base,
                                  uint64_t *ends)
{
    for (uint64_t left = *ends; left; left &= left - 1) {
        uint32_t at = base + lowest_bit(left);

        at += csv_grammar_line_end(dialect->line_end, text, at);
        if (csv_marker_at(&dialect->comment, text->data + at, text->data + text->size)) {
            *ends &= left ^ (left - 1);
            return true;
        }
    }
    return false;
}

/*
 * A branch on the number of ends is often mispredicted, so one is written whether it exists or not.
 * So is a second from `crowd` ends on, which is 0 where records are shorter than a block.
 */
KERNEL_INLINE uint32_t *write_ends(uint32_t *out, uint32_t base, uint64_t ends, uint32_t crowd)
{
    uint32_t *next = out + count_bits(ends);

    out[0] = base + lowest_bit(ends);
    if (CSV_LIKELY(count_bits(ends) < crowd))
        return next;
    ends = write_positions(out + 1, base, ends & (ends - 1), 1);
    for (out += 2; CSV_UNLIKELY(ends); out += 4)
        ends = write_positions(out, base, ends, 4);
    return next;
}

/* Splits any block. Returns false if it stopped at a record that needs the grammar. */
KERNEL_INLINE bool split_carefully(CsvIndex *index, const CsvDialect *dialect, const CsvText *text,
                                   uint32_t first, Carry *carry)
{
    const char *at = text->data + carry->base;
    uint64_t *separators = &index->separators[carry->base / CSV_BLOCK];
    uint64_t live = first > carry->base ? ~csv_bits_below(first - carry->base) : ~UINT64_C(0);
    Block block = classify(dialect, at, live, carry, WITH_EVERYTHING);
    bool stopped = false;
    uint64_t inside;

    *separators = (*separators & ~live) | block.delimiters | block.line_ends;
    inside = walk_quotes(index, dialect, text, first, block.quotes, carry, &stopped);
    *separators &= ~inside;
    block.line_ends &= ~inside;
    stopped |=
        dialect->comment.size > 0 && cut_at_comment(dialect, text, carry->base, &block.line_ends);
    carry->out = write_ends(carry->out, carry->base, block.line_ends, 0);
    carry->in_quotes = -(inside >> 63);
    carry->may_quote = (block.separating | inside) >> 63;
    carry->saw |= (block.breaks & inside ? CSV_SAW_INNER_BREAKS : 0) |
                  (equal(at, '\r') ? CSV_SAW_CR : 0) |
                  (any_below_one(least_of_block(at)) ? CSV_SAW_NON_ASCII : 0);
    carry->base += CSV_BLOCK;
    return !stopped;
}

/* The lanes in which a block has a byte that the loop does not allow for. */
KERNEL_INLINE VectorWords find_unexpected(const CsvDialect *dialect, const char *at, const int with)
{
    VectorWords found = {0};

    UNROLLED
    for (int i = 0; i < CSV_BLOCK; i += VECTOR_SIZE) {
        if (!(with & WITH_CR))
            found |= (VectorWords) (load(at + i) == '\r');
        if (!(with & WITH_QUOTES))
            found |= (VectorWords) (load(at + i) == (int8_t) dialect->quote);
    }
    return found;
}

/*
 * Splits blocks without a branch on their content, by taking the running parity of the quotes for
 * what is inside them. That is right unless a quote touches ordinary data outside quotes:
 *
 *   text     a , " b , " " c " , 3 "
 *   inside   . . 1 1 1 . 1 1 . . . 1
 *   data     1 . . . . . . . . . 1 .     so the last quote is wrong
 *
 * Without WITH_NESTING, a doubled quote or a line break inside quotes is wrong too. Returns false,
 * and leaves the carry alone, if the blocks were not as it assumed.
 */
KERNEL_INLINE bool split_hopefully(CsvIndex *index, const CsvDialect *shared, const CsvText *text,
                                   uint32_t end, Carry *result, const int with)
{
    const CsvDialect own = *shared;
    const CsvDialect *dialect = with & WITH_DIALECT ? shared : &own;
    const char *const data = text->data;
    uint64_t *separators = &index->separators[result->base / CSV_BLOCK];
    uint64_t wrong = 0, doubled = 0, inner_breaks = 0, after_closing = 0, after_break = 1;
    Vector lowest = load(data + result->base);
    VectorWords unexpected = {0}; /* as words, or GCC blends where an OR would do */
    Carry carry = *result;

    /* To the parity, the first of a doubled quote closes the field. */
    carry.in_quotes = carry.doubled ? 0 : carry.in_quotes;
    UNROLLED_TWICE
    for (size_t base = carry.base; base < end; base += CSV_BLOCK) {
        const char *at = data + base;
        Block block = classify(dialect, at, ~UINT64_C(0), &carry, with);
        uint64_t inside = with & WITH_QUOTES ? prefix_xor(block.quotes) ^ carry.in_quotes : 0;
        uint64_t special = block.separating | (with & WITH_NESTING ? block.quotes : 0);
        uint64_t closing = block.quotes & ~inside;

        lowest = least(lowest, least_of_block(at));
        unexpected |= find_unexpected(dialect, at, with);
        after_closing += closing * 2;
        wrong |= block.quotes & ~((special | inside) * 2 + carry.may_quote);
        wrong |= after_closing & ~special;
        if (with & WITH_NESTING) {
            doubled |= after_closing & block.quotes;
            inner_breaks |= block.breaks & inside;
            block.line_ends &= ~inside;
        } else {
            wrong |= block.breaks & inside;
        }
        if (with & WITH_DIALECT && dialect->comment.size > 0) {
            wrong |= (block.breaks * 2 + after_break) & equal(at, dialect->comment.bytes[0]);
            after_break = block.breaks >> 63;
        }
        after_closing = closing >> 63;
        carry.may_quote = (special | inside) >> 63;
        carry.in_quotes = (uint64_t) ((int64_t) inside >> 63);
        *separators++ = (block.delimiters | block.line_ends) & ~inside;
        carry.out = write_ends(carry.out, base, block.line_ends, carry.crowd);
    }
    carry.base = end;
    /* What follows the last byte is the next call's, but may not be looked at again. */
    carry.doubled = after_closing && (unsigned char) data[end] == dialect->quote;
    carry.in_quotes |= -(uint64_t) carry.doubled;
    wrong |= after_closing && !carry.in_quotes &&
             (data[end] == ' ' || !csv_grammar_field_ends(shared, text, end));
    wrong |= with & WITH_DIALECT && dialect->comment.size > 0 && after_break &&
             (data[end] == dialect->comment.bytes[0] || data[end] == '\n');
    if (wrong || any_set((Vector) unexpected))
        return false;
    carry.saw |= (with & WITH_QUOTES ? CSV_SAW_QUOTES : 0) | (with & WITH_CR ? CSV_SAW_CR : 0) |
                 (doubled || carry.doubled ? CSV_SAW_ESCAPES : 0) |
                 (inner_breaks ? CSV_SAW_INNER_BREAKS : 0) |
                 (any_below_one(lowest) ? CSV_SAW_NON_ASCII : 0);
    *result = carry;
    return true;
}

#define HOPEFUL_LOOP(name, with)                                                                   \
    KERNEL_FUNCTION __attribute__((noinline)) bool name(                                           \
        CsvIndex *index, const CsvDialect *dialect, const CsvText *text, uint32_t end,             \
        Carry *carry)                                                                              \
    {                                                                                              \
        return split_hopefully(index, dialect, text, end, carry, with);                            \
    }

HOPEFUL_LOOP(split_bare, 0)
HOPEFUL_LOOP(split_quotes, WITH_QUOTES)
HOPEFUL_LOOP(split_nested, WITH_QUOTES | WITH_NESTING)
HOPEFUL_LOOP(split_bare_cr, WITH_CR)
HOPEFUL_LOOP(split_quotes_cr, WITH_QUOTES | WITH_CR)
HOPEFUL_LOOP(split_nested_cr, WITH_QUOTES | WITH_NESTING | WITH_CR)
HOPEFUL_LOOP(split_dialect, WITH_EVERYTHING)

typedef bool (*HopefulLoop)(CsvIndex *, const CsvDialect *, const CsvText *, uint32_t, Carry *);

/* The leanest loop for a plain dialect that the text so far allows. */
KERNEL_INLINE HopefulLoop choose_loop(unsigned saw)
{
    if (saw & (CSV_SAW_ESCAPES | CSV_SAW_INNER_BREAKS))
        return saw & CSV_SAW_CR ? split_nested_cr : split_nested;
    if (saw & CSV_SAW_QUOTES)
        return saw & CSV_SAW_CR ? split_quotes_cr : split_quotes;
    return saw & CSV_SAW_CR ? split_bare_cr : split_bare;
}

KERNEL_FUNCTION bool split(CsvIndex *index, const CsvDialect *dialect, const CsvText *text,
                           uint32_t stop)
{
    enum {
        MAX_PATIENCE = 16
    };
    const uint32_t first = index->starts[index->count], size = text->size;
    const uint32_t blocks_end = (size + CSV_BLOCK - 1) / CSV_BLOCK * CSV_BLOCK;
    uint32_t *const first_out = index->ends + index->count;
    uint32_t *const last_out = index->ends + index->capacity - CSV_INDEX_SPARE;
    bool plain = dialect->delimiter.size == 1 && dialect->quote != CSV_NO_BYTE &&
                 dialect->escape == CSV_NO_BYTE && dialect->line_end == CSV_LINE_END_ANY &&
                 dialect->comment.size == 0;
    Carry carry = {.base = first - first % CSV_BLOCK, .out = first_out};
    bool going = !csv_marker_at(&dialect->comment, text->data + first, text->data + size) &&
                 split_carefully(index, dialect, text, first, &carry);

    /* After each failure in a row, it waits longer before it hopes again. */
    for (int patience = 0, waiting = 0;
         going && carry.base < size &&
         (carry.out == first_out || (carry.out < last_out && carry.out[-1] < stop));) {
        uint32_t end = blocks_end - carry.base > CSV_SLICE ? carry.base + CSV_SLICE : blocks_end;

        if (carry.base % CSV_POLL_BYTES >= CSV_POLL_BYTES - CSV_SLICE)
            text->poll();
        if (waiting-- <= 0) {
            const uint32_t *before = carry.out;
            HopefulLoop loop = plain ? choose_loop(carry.saw) : split_dialect;
            bool done = carry.doubtful == 0 && loop(index, dialect, text, end, &carry);

            carry.crowd = carry.out - before < CSV_SLICE / CSV_BLOCK ? 2 : 0;
            waiting = done ? 0 : patience;
            patience = done ? 0 : patience + (patience < MAX_PATIENCE);
        }
        /* Something new in the text may call for another loop. */
        for (unsigned saw = carry.saw; going && carry.base < end && carry.saw == saw;)
            going = split_carefully(index, dialect, text, first, &carry);
    }

    /* Padding ends no record, and a final CR may be half a line end. */
    while (carry.out > first_out &&
           (carry.out[-1] >= size || (carry.out[-1] + 1 == size && text->data[size - 1] == '\r' &&
                                      text->end != CSV_TEXT_ENDS)))
        carry.out--;
    index->count = (uint32_t) (carry.out - index->ends);
    index->saw |= carry.saw;
    return !going;
}
