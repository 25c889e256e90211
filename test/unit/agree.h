/* The properties that the unit tests and the fuzzers share. */
#ifndef CSV_TEST_AGREE_H
#define CSV_TEST_AGREE_H

#include <errno.h>

#include "parser/field.h"
#include "parser/floats.h"
#include "parser/index.h"
#include "parser/number.h"
#include "test/unit/check.h"

static inline void no_poll(void)
{
}

typedef struct Fields {
    uint32_t *ends;
    uint32_t count;
    const CsvDialect *dialect;
    const char *data;
    const CsvKernel *kernel;
    unsigned needed; /* the flags without which a field would be misread */
    bool misread;
} Fields;

static inline bool plainly_unescapes_to(const CsvDialect *dialect, CsvSpan field, CsvSpan text)
{
    uint32_t size = 0;

    for (const char *at = field.data, *end = at + field.size; at < end; at++) {
        int byte = (unsigned char) *at;

        at += (byte == dialect->quote || byte == dialect->escape) && at + 1 < end &&
              (at[1] == dialect->quote || at[1] == byte);
        if (size == text.size || text.data[size++] != *at)
            return false;
    }
    return size == text.size;
}

static inline void collect_field(void *context, uint32_t start, uint32_t end)
{
    Fields *fields = context;
    CsvSpan raw = {fields->data + start, end - start}, bare = raw;
    char *scratch = malloc(raw.size + CSV_PADDING);
    bool quoted = csv_field_strip(fields->dialect, &bare);
    CsvSpan text = csv_field_text(fields->kernel, fields->dialect, raw, scratch);

    fields->ends[fields->count++] = end;
    fields->needed |= text.size != bare.size ? CSV_SAW_ESCAPES : 0;
    fields->needed |= quoted && bare.size + 2 != raw.size ? CSV_SAW_PADDING : 0;
    fields->misread |= quoted && !plainly_unescapes_to(fields->dialect, bare, text);
    free(scratch);
}

/* Whether all ways to locate a record's separators give what the grammar found. */
static inline bool locates(const CsvKernel *kernel, const CsvIndex *index, uint32_t record,
                           const Fields *fields)
{
    uint32_t first = index->starts[record] / CSV_BLOCK, last = index->ends[record] / CSV_BLOCK;
    uint16_t *positions =
        malloc(sizeof(uint16_t) * (index->block_ranks[last + 1] - index->block_ranks[first] + 8));
    bool ok = true;

    kernel->flatten(index, first, last, positions);
    for (uint32_t i = 0; i < 3 * fields->count; i++) {
        uint32_t field = i / 3;
        uint32_t start = field ? fields->ends[field - 1] + fields->dialect->delimiter.size
                               : index->starts[record];
        const char *text;
        int32_t size;
        bool flattened = i % 3 == 2 && last - first < UINT16_MAX / CSV_BLOCK;
        bool unusual = kernel->locate(
            index, &(CsvFieldSearch){fields->dialect, fields->data, record, &(uint16_t){0}, 1,
                                     field, i % 3 ? fields->count : 0, flattened ? positions : NULL,
                                     index->block_ranks[first], &text, &size});

        ok &= text == fields->data + start && start + size == fields->ends[field] &&
              (unusual || (size > 0 && (unsigned char) *text != fields->dialect->quote));
    }
    free(positions);
    return ok;
}

/*
 * Indexes the text as it arrives `step` bytes at a time, and compares with the grammar on all
 * of it.
 */
static inline bool kernel_agrees(const CsvKernel *kernel, const CsvDialect *dialect, CsvSpan source,
                                 uint32_t step)
{
    uint32_t blocks = csv_index_blocks(source.size), capacity = source.size + CSV_INDEX_SPARE + 2;
    CsvIndex index = {malloc(8 * (size_t) blocks),   malloc(4 * (size_t) blocks),
                      malloc(4 * (size_t) capacity), malloc(4 * (size_t) capacity),
                      malloc(4 * (size_t) capacity), .capacity = capacity};
    CsvText whole = {padded_copy(source.data, source.size, 1), source.size, CSV_TEXT_ENDS, no_poll};
    Fields fields = {malloc(4 * (size_t) capacity), 0, dialect, whole.data, kernel};
    uint32_t start = 0, record = 0;
    bool ok = true;

    memset(index.separators, 0xA5, 8 * (size_t) blocks);
    csv_index_reset(&index, 0);
    for (uint32_t size = step; size < source.size; size += step) {
        CsvText part = {padded_copy(source.data, size, 1), size, CSV_TEXT_CONTINUES, no_poll};

        ok &= csv_index_extend(&index, kernel, dialect, &part, UINT32_MAX);
        padded_free(part.data);
    }
    ok &= csv_index_extend(&index, kernel, dialect, &whole, UINT32_MAX);
    for (; ok && start < source.size; record++) {
        CsvRecord expected;

        fields.count = fields.needed = 0;
        expected = csv_grammar_record(dialect, &whole, start, collect_field, &fields);
        if (expected.kind != CSV_RECORD_FIELDS)
            fields.count = fields.needed = 0;
        ok = record < index.count && index.starts[record] == start &&
             index.ends[record] == expected.end &&
             csv_index_fields(&index, record) == fields.count &&
             locates(kernel, &index, record, &fields) && !fields.misread &&
             (index.saw & fields.needed) == fields.needed &&
             (index.saw & CSV_SAW_INNER_BREAKS || expected.next == source.size ||
              kernel->count_lines(whole.data + start, expected.next - start, dialect->line_end) ==
                  1);
        start = expected.next;
    }
    ok &= record == index.count;
    padded_free(whole.data);
    free(fields.ends);
    free(index.separators);
    free(index.block_ranks);
    free(index.starts);
    free(index.ends);
    free(index.ranks);
    return ok;
}

/* Whether every number converter that accepts the text gives what libc gives. */
static inline bool numbers_agree(const char *source, int *accepted)
{
    size_t size = strlen(source);
    CsvSpan text = {padded_copy(source, size, size % 2 ? '7' : '.'), (uint32_t) size};
    CsvDecimal decimal;
    int64_t integer;
    double real;
    char *end;
    bool ok = true;

    errno = 0;
    if (csv_integer_parse(text, &integer))
        ok &= strtoll(source, &end, 10) == integer && !*end && !errno && ++*accepted;
    for (int single = 0; single <= 1; single++) {
        if (csv_float_parse(text, '.', single, &real)) {
            double expected = single ? strtof(source, &end) : strtod(source, &end);

            ok &= expected == real && !__builtin_signbit(expected) == !__builtin_signbit(real) &&
                  !*end && !errno && ++*accepted;
        }
    }
    if (csv_decimal_parse(text, '.', &decimal)) {
        const char *point = strchr(source, '.');
        int before = (int) (point ? (size_t) (point - source) : size);
        char digits[64];

        (void) snprintf(digits, sizeof digits, "%.*s%s", before, source, point ? point + 1 : "");
        ok &= strtoll(digits, &end, 10) == decimal.digits && !*end && !errno &&
              decimal.scale == (point ? (int) strlen(point + 1) : 0) && ++*accepted;
    }
    padded_free(text.data);
    return ok;
}

#endif
