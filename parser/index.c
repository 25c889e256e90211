#include "parser/index.h"

#include "parser/kernels.h"

const CsvKernel *const csv_kernels[] = {
#if defined(__x86_64__)
    &csv_kernel_avx512, &csv_kernel_avx2, &csv_kernel_sse2,
#elif defined(__aarch64__)
    &csv_kernel_neon,
#endif
    &csv_kernel_portable, NULL};

CsvPlaces csv_bit_places[256];

__attribute__((constructor)) static void list_bit_places(void)
{
    for (int byte = 0; byte < 256; byte++)
        for (int bits = byte, count = 0; bits; bits &= bits - 1)
            csv_bit_places[byte][count++] = (uint16_t) __builtin_ctz(bits);
}

const CsvKernel *csv_kernel_best(void)
{
    const CsvKernel *const *kernel = csv_kernels;

    while (kernel[1] && !(*kernel)->supported())
        kernel++;
    return *kernel;
}

void csv_index_reset(CsvIndex *index, uint32_t start)
{
    index->count = 0;
    index->saw = 0;
    index->starts[0] = start;
    index->ranks[0] = 0;
    index->separators[start / CSV_BLOCK] = 0;
    index->block_ranks[start / CSV_BLOCK] = 0;
}

/* Writes separators over whatever a kernel left past its last record. */
typedef struct Marks {
    uint64_t *separators;
    uint32_t block; /* the last one cleared */
} Marks;

static Marks marks_begin(const CsvIndex *index, uint32_t start)
{
    index->separators[start / CSV_BLOCK] &= csv_bits_below(start % CSV_BLOCK);
    return (Marks){index->separators, start / CSV_BLOCK};
}

static void marks_clear_to(Marks *marks, uint32_t at)
{
    while (marks->block < at / CSV_BLOCK)
        marks->separators[++marks->block] = 0;
}

static void mark_field(void *context, uint32_t start, uint32_t end)
{
    Marks *marks = context;

    (void) start;
    marks_clear_to(marks, end);
    marks->separators[end / CSV_BLOCK] |= UINT64_C(1) << (end % CSV_BLOCK);
}

/* Adds one record by the grammar; false if it is incomplete. */
static bool add_by_grammar(CsvIndex *index, const CsvKernel *kernel, const CsvDialect *dialect,
                           const CsvText *text)
{
    uint32_t start = index->starts[index->count];
    Marks marks = marks_begin(index, start);
    CsvRecord record = csv_grammar_record(dialect, text, start, mark_field, &marks);

    text->poll();
    if (record.kind == CSV_RECORD_INCOMPLETE)
        return false;
    if (record.kind != CSV_RECORD_FIELDS)
        marks = marks_begin(index, start);
    marks_clear_to(&marks, record.end);
    index->saw |= record.kind == CSV_RECORD_COMMENT ? CSV_SAW_CR : CSV_SAW_EVERYTHING;
    /* A lone LF in a comment counts as a line. */
    index->saw |= dialect->line_end == CSV_LINE_END_CRLF ? CSV_SAW_INNER_BREAKS : 0;
    index->ends[index->count++] = record.end;
    kernel->rank(index, text, index->count - 1);
    return true;
}

bool csv_index_extend(CsvIndex *index, const CsvKernel *kernel, const CsvDialect *dialect,
                      const CsvText *text, uint32_t stop)
{
    while (index->starts[index->count] <= stop && index->starts[index->count] < text->size) {
        uint32_t first = index->count;
        bool needs_grammar;

        if (index->capacity - index->count <= CSV_INDEX_SPARE)
            return false;
        needs_grammar = kernel->split(index, dialect, text, stop);
        kernel->rank(index, text, first);
        if (!needs_grammar && index->count > first) {
            if (text->end == CSV_TEXT_CONTINUES && index->capacity - index->count > CSV_INDEX_SPARE)
                break;
            continue;
        }
        if (!needs_grammar && text->end == CSV_TEXT_CONTINUES)
            break;
        if (!add_by_grammar(index, kernel, dialect, text) || text->end == CSV_TEXT_ABANDONED)
            break;
    }
    return true;
}
