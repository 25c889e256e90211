/* Part of kernel_body.h: finds the separators of 64 bytes at a time. Bit 0 is the first byte. */

/* What one block tells the next. */
typedef struct Carry {
    uint64_t in_quotes;    /* all ones or all zeros */
    uint64_t field_starts; /* the bits at which a field may start */
    uint64_t in_delimiter; /* the bits that a long delimiter covers */
    uint64_t escaped;      /* bit 0 follows an escape */
    uint64_t after_cr;
    bool doubled; /* bit 0 is the second of a doubled quote */
    bool odd_strays;
} Carry;

typedef struct Block {
    uint64_t delimiters;
    uint64_t line_ends;  /* their first bytes */
    uint64_t line_lasts; /* their last bytes; some may be missing */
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

/* The first bytes of long delimiters. Of those that overlap, as in "|||", the leftmost wins. */
KERNEL_INLINE uint64_t match_long_delimiter(const CsvMarker *delimiter, const char *at,
                                            uint64_t found, Carry *carry)
{
    uint64_t covered = 0;

    found &= ~carry->in_delimiter;
    for (uint32_t i = 1; i < delimiter->size; i++)
        found &= equal(at + i, delimiter->bytes[i]);
    for (uint32_t i = 1; i < delimiter->size; i++)
        covered |= found << i;
    for (uint64_t left = found & covered ? found : 0; left; left &= left - 1) {
        found &= ~((csv_bits_below(delimiter->size) - 1) << lowest_bit(left));
        left &= found;
    }
    carry->in_delimiter = 0;
    for (uint32_t i = 1; i < delimiter->size; i++)
        carry->in_delimiter |= found >> (CSV_BLOCK - i);
    return found;
}

/* Applies what a plain dialect lacks: an escape, a long delimiter, one kind of line end. */
KERNEL_INLINE void apply_dialect(const CsvDialect *dialect, const char *at, uint64_t live,
                                 uint64_t lf, Block *block, Carry *carry, unsigned *saw)
{
    if (dialect->line_end == CSV_LINE_END_LF)
        block->line_ends = lf;
    else if (dialect->line_end == CSV_LINE_END_CRLF)
        block->line_ends = block->breaks & ~lf & equal(at + 1, '\n');
    if (dialect->escape != CSV_NO_BYTE) {
        uint64_t escapes = equal(at, (char) dialect->escape) & live;
        uint64_t escaped = find_escaped(escapes, &carry->escaped);

        *saw |= escapes ? CSV_SAW_ESCAPES : 0;
        block->quotes &= ~escaped;
        if (dialect->escape_unquoted) {
            block->delimiters &= ~escaped;
            block->line_ends &= ~escaped;
        }
    }
    if (dialect->line_end != CSV_LINE_END_ANY || dialect->escape_unquoted) {
        block->line_lasts = (block->line_ends | block->line_ends << 1) & lf;
        *saw |= lf & ~block->line_lasts || (dialect->escape_unquoted && block->breaks & ~lf)
                    ? CSV_SAW_INNER_BREAKS
                    : 0;
    }
    if (dialect->delimiter.size > 1)
        block->delimiters = match_long_delimiter(&dialect->delimiter, at, block->delimiters, carry);
}

KERNEL_INLINE bool separator_at(const CsvIndex *index, uint32_t at)
{
    return index->separators[at / CSV_BLOCK] >> (at % CSV_BLOCK) & 1;
}

/* Whether only padding lies between the start of a field and `at`, which is outside quotes. */
KERNEL_INLINE bool field_starts(const CsvIndex *index, const CsvDialect *dialect, const char *data,
                                uint32_t first, uint32_t at)
{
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
    }
    return true;
}

typedef struct Walked {
    uint64_t quotes; /* those that open or close a field */
    uint64_t sound;  /* the bits before the first broken quote */
    bool doubled;
    bool odd_strays;
} Walked;

/* Decides a block's quotes one by one, where some are stray or padded. */
KERNEL_FUNCTION __attribute__((noinline)) Walked
walk_quotes(const CsvIndex *index, const CsvDialect *dialect, const CsvText *text, uint32_t first,
            uint32_t base, uint64_t quotes, bool inside, bool odd_strays)
{
    Walked walked = {0, ~UINT64_C(0), false, odd_strays};

    for (; quotes; quotes &= quotes - 1) {
        uint32_t bit = lowest_bit(quotes);

        if (!inside) {
            inside = field_starts(index, dialect, text->data, first, base + bit);
            walked.quotes |= (uint64_t) inside << bit;
            continue;
        }
        switch (csv_grammar_quote_role(dialect, text, base + bit, walked.odd_strays)) {
        case CSV_QUOTE_CLOSES:
            walked.quotes |= UINT64_C(1) << bit;
            inside = walked.odd_strays = false;
            break;
        case CSV_QUOTE_DOUBLED:
            walked.doubled = bit == CSV_BLOCK - 1;
            quotes &= quotes - 1;
            break;
        case CSV_QUOTE_STRAY:
            if (!dialect->keep_stray_quotes) {
                walked.sound = csv_bits_below(bit);
                return walked;
            }
            walked.odd_strays = !walked.odd_strays;
        }
    }
    return walked;
}

/*
 * Whether the running parity of the quotes can be trusted: each quote that opens starts a field or
 * follows a closing one, and each that closes ends a field or precedes an opening one.
 *
 *   text     a , " b , " " c " ,
 *   inside   . . 1 1 1 . 1 1 . .
 *   opens    . . 1 . . . 1 . . .
 *   closes   . . . . . 1 . . 1 .
 */
KERNEL_INLINE bool quotes_are_regular(const Block *block, uint64_t inside, uint64_t starts,
                                      bool field_ends_next)
{
    uint64_t closes = block->quotes & ~inside;
    uint64_t may_close = (block->delimiters | block->line_ends | block->quotes) >> 1 |
                         (uint64_t) field_ends_next << 63;

    return !((block->quotes & inside & ~(starts | closes << 1)) | (closes & ~may_close));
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

/* Most blocks end at most two records, so two are written whether they exist or not. */
KERNEL_INLINE uint32_t *write_ends(uint32_t *out, uint32_t base, uint64_t ends)
{
    uint32_t *next = out + count_bits(ends);

    ends = write_positions(out, base, ends, 2);
    for (out += 2; CSV_UNLIKELY(ends); out += 4)
        ends = write_positions(out, base, ends, 4);
    return next;
}

KERNEL_INLINE bool split_blocks(CsvIndex *index, const CsvDialect *dialect, const CsvText *text,
                                uint32_t stop, const bool plain)
{
    const char *const data = text->data;
    const uint32_t first = index->starts[index->count];
    const uint32_t size = text->size;
    const char delimiter = dialect->delimiter.bytes[0];
    const uint32_t delimiter_size = plain ? 1 : dialect->delimiter.size;
    const char quote = (char) dialect->quote;
    const bool has_quote = plain || dialect->quote != CSV_NO_BYTE;
    uint64_t *const separators = index->separators;
    uint32_t *const first_out = index->ends + index->count;
    uint32_t *const last_out = index->ends + index->capacity - CSV_INDEX_SPARE;
    uint32_t *out = first_out;
    uint32_t base = first - first % CSV_BLOCK;
    uint64_t live = ~csv_bits_below(first % CSV_BLOCK);
    uint64_t earlier = separators[base / CSV_BLOCK] & ~live;
    Carry carry = {.field_starts = UINT64_C(1) << (first % CSV_BLOCK)};
    Vector odd_bytes = {0};
    uint64_t doubled = 0, inner_breaks = 0;
    unsigned saw = 0;
    bool needs_grammar = false, walk_next = false;

    while (base < size && !needs_grammar &&
           (out == first_out || (out < last_out && out[-1] < stop))) {
        uint32_t slice_end = size - base > CSV_SLICE ? base + CSV_SLICE : size;

        if (base % CSV_POLL_BYTES >= CSV_POLL_BYTES - CSV_SLICE)
            text->poll();
        for (; base < slice_end; base += CSV_BLOCK, live = ~UINT64_C(0), earlier = 0) {
            const char *at = data + base;
            uint64_t lf = equal(at, '\n') & live;
            uint64_t cr = equal(at, '\r') & live;
            Block block = {.delimiters = equal(at, delimiter) & live,
                           .line_ends = cr | (lf & ~(cr << 1 | carry.after_cr)),
                           .line_lasts = cr | lf,
                           .quotes = has_quote ? equal(at, quote) & live : 0,
                           .breaks = cr | lf};

            odd_bytes |= non_ascii(at);
            carry.after_cr = cr >> 63;
            if (!plain)
                apply_dialect(dialect, at, live, lf, &block, &carry, &saw);

            /* Once a text has shown quotes it stays on this path, which keeps it predictable. */
            if (saw & CSV_SAW_QUOTES || block.quotes) {
                uint64_t inside = prefix_xor(block.quotes) ^ carry.in_quotes;
                uint64_t starts =
                    block.delimiters << delimiter_size | block.line_lasts << 1 | carry.field_starts;
                char next = at[CSV_BLOCK];
                bool field_ends_next = plain & ((next == delimiter) | (next == '\n'));

                saw |= CSV_SAW_QUOTES;
                doubled |= (block.quotes & ~inside) << 1 & block.quotes;
                if (CSV_UNLIKELY(!quotes_are_regular(&block, inside, starts, field_ends_next) ||
                                 walk_next)) {
                    Walked walked;

                    separators[base / CSV_BLOCK] = earlier | block.delimiters | block.line_ends;
                    walked = walk_quotes(index, dialect, text, first, base,
                                         block.quotes & ~(uint64_t) carry.doubled, carry.in_quotes,
                                         carry.odd_strays);
                    inside = (prefix_xor(walked.quotes) ^ carry.in_quotes) | ~walked.sound;
                    carry.doubled = walked.doubled;
                    carry.odd_strays = walked.odd_strays;
                    walk_next = walked.doubled || walked.odd_strays;
                    saw |= CSV_SAW_ESCAPES;
                    if (~walked.sound) {
                        needs_grammar = true;
                        slice_end = base;
                    }
                }
                carry.in_quotes = (uint64_t) ((int64_t) inside >> 63);
                carry.field_starts =
                    block.delimiters >> (CSV_BLOCK - delimiter_size) | block.line_lasts >> 63;
                inner_breaks |= block.breaks & inside;
                block.delimiters &= ~inside;
                block.line_ends &= ~inside;
            } else {
                /* Unknown from here on: a quote in the next block's first bit is walked. */
                carry.field_starts = 0;
            }
            separators[base / CSV_BLOCK] = earlier | block.delimiters | block.line_ends;
            if (!plain && dialect->comment.size > 0 &&
                cut_at_comment(dialect, text, base, &block.line_ends)) {
                needs_grammar = true;
                slice_end = base;
            }
            out = write_ends(out, base, block.line_ends);
        }
    }

    /* Padding ends no record, and a final CR may be half a line end. */
    while (out > first_out && (out[-1] >= size || (out[-1] + 1 == size && data[size - 1] == '\r' &&
                                                   text->end != CSV_TEXT_ENDS)))
        out--;
    index->count = (uint32_t) (out - index->ends);
    index->saw |= saw | (doubled ? CSV_SAW_ESCAPES : 0) |
                  (inner_breaks ? CSV_SAW_INNER_BREAKS : 0) |
                  (any_set(odd_bytes) ? CSV_SAW_NON_ASCII : 0);
    return needs_grammar;
}

KERNEL_FUNCTION bool split(CsvIndex *index, const CsvDialect *dialect, const CsvText *text,
                           uint32_t stop)
{
    const char *first = text->data + index->starts[index->count];

    if (csv_marker_at(&dialect->comment, first, text->data + text->size))
        return true;
    if (dialect->delimiter.size == 1 && dialect->quote != CSV_NO_BYTE &&
        dialect->escape == CSV_NO_BYTE && dialect->line_end == CSV_LINE_END_ANY &&
        dialect->comment.size == 0)
        return split_blocks(index, dialect, text, stop, true);
    return split_blocks(index, dialect, text, stop, false);
}
