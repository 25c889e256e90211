/*
 * Where the records and fields of a text lie. The caller owns every array.
 *
 * A separator is the first byte of a delimiter or of a record's line end, so a record has as many
 * separators as fields. Comments and records with a broken quote have none. A rank is the number of
 * separators before a position.
 */
#ifndef CSV_PARSER_INDEX_H
#define CSV_PARSER_INDEX_H

#include "parser/grammar.h"

#define CSV_BLOCK 64

/* A kernel looks at its limits once a slice, and needs room for a record in each of its bytes. */
#define CSV_SLICE 2048
#define CSV_INDEX_SPARE (CSV_SLICE + 2 * CSV_BLOCK)

/* What the text may hold. Each that is absent lets a later step take a short cut. */
enum {
    CSV_SAW_QUOTES = 1,
    CSV_SAW_ESCAPES = 2, /* or doubled or stray quotes */
    CSV_SAW_INNER_BREAKS = 4,
    CSV_SAW_NON_ASCII = 8, /* or NUL */
    CSV_SAW_PADDING = 16,  /* around quotes */
    CSV_SAW_CR = 32,
    CSV_SAW_EVERYTHING = 63
};

typedef struct CsvIndex {
    /* For each block of text, csv_index_blocks() in all: */
    uint64_t *separators;
    uint32_t *block_ranks;
    /* For each record, and in starts and ranks for the one after the last: */
    uint32_t *starts;
    uint32_t *ends;
    uint32_t *ranks;
    uint32_t count;
    uint32_t capacity;
    unsigned saw;
} CsvIndex;

/* One field of some records, each of which has it. */
typedef struct CsvFieldSearch {
    const CsvDialect *dialect;
    const char *data;
    uint32_t first;          /* the record from which the others are counted */
    const uint16_t *records; /* those to look in */
    int count;
    uint32_t field;
    uint32_t width; /* the fields in each of them, or 0 if that varies */
    /* If the records are flattened and under 64 kB each: the result, and its first rank. */
    const uint16_t *positions;
    uint32_t first_rank;
    /* The fields as they are written, indexed like the records: */
    const char **texts;
    int32_t *sizes;
} CsvFieldSearch;

/* The routines that are compiled once for each instruction set. */
typedef struct CsvKernel {
    const char *name;
    bool (*supported)(void);

    /*
     * Appends records from starts[count], and sets only their separators and ends. Returns true
     * if it stopped at a record that needs the grammar.
     */
    bool (*split)(CsvIndex *index, const CsvDialect *dialect, const CsvText *text, uint32_t stop);
    /* Sets the starts and ranks that follow the records from `first` on. */
    void (*rank)(CsvIndex *index, const CsvText *text, uint32_t first);
    /* Writes the low 16 bits of each separator's position in some blocks, and up to 8 more. */
    void (*flatten)(const CsvIndex *index, uint32_t first, uint32_t last, uint16_t *positions);
    /* Returns whether any of the fields that it found is empty or begins with a quote. */
    bool (*locate)(const CsvIndex *index, const CsvFieldSearch *search);

    /* Counts physical lines ended in a text. */
    uint32_t (*count_lines)(const char *data, uint32_t size, CsvLineEnd line_end);
    /* The size of the longest prefix that is valid UTF-8 without NUL. */
    uint32_t (*valid_prefix)(const char *data, uint32_t size);
    /* As csv_field_unescape_some, for `share` bytes of a quoted field. */
    uint32_t (*unescape)(const CsvDialect *dialect, CsvSpan *rest, uint32_t share, char *out);

    /* Where `needle` first stands in the text, or NULL. */
    const char *(*find)(CsvSpan text, CsvSpan needle);
} CsvKernel;

/* Every kernel of this build, best first, then NULL. */
extern const CsvKernel *const csv_kernels[];

/* The best kernel that this CPU runs. */
const CsvKernel *csv_kernel_best(void);

static inline uint32_t csv_index_blocks(uint32_t text_size)
{
    return text_size / CSV_BLOCK + 2;
}

static inline uint32_t csv_index_fields(const CsvIndex *index, uint32_t record)
{
    return index->ranks[record + 1] - index->ranks[record];
}

/* Empties the index; its first record will begin at `start`. */
void csv_index_reset(CsvIndex *index, uint32_t start);

/*
 * Adds complete records until one would start past `stop` (a few more may come), or the text runs
 * out. Returns false if the record arrays are too small to go on.
 */
bool csv_index_extend(CsvIndex *index, const CsvKernel *kernel, const CsvDialect *dialect,
                      const CsvText *text, uint32_t stop);

#endif
