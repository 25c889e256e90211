/* How a file spells its records. All text here and in the rest of parser/ is UTF-8. */
#ifndef CSV_PARSER_DIALECT_H
#define CSV_PARSER_DIALECT_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define CSV_MAX_MARKER 8
#define CSV_NO_BYTE (-1)

/* Readable bytes that must precede and follow any text given to the parser. */
#define CSV_PADDING 128

#define CSV_INLINE static inline __attribute__((always_inline))
#define CSV_LIKELY(x) __builtin_expect(!!(x), 1)
#define CSV_UNLIKELY(x) __builtin_expect(!!(x), 0)

typedef struct CsvSpan {
    const char *data;
    uint32_t size;
} CsvSpan;

typedef struct CsvMarker {
    char bytes[CSV_MAX_MARKER + 1];
    uint32_t size;
} CsvMarker;

typedef enum CsvLineEnd {
    CSV_LINE_END_ANY,
    CSV_LINE_END_LF,
    CSV_LINE_END_CRLF
} CsvLineEnd;

typedef struct CsvDialect {
    CsvMarker delimiter;
    CsvMarker comment; /* empty for none */
    int quote;         /* ASCII, or CSV_NO_BYTE */
    int escape;        /* CSV_NO_BYTE where quotes are only doubled */
    bool escape_unquoted;
    bool keep_stray_quotes;
    bool trim;
    CsvLineEnd line_end;
} CsvDialect;

/* Cuts text that is longer than CSV_MAX_MARKER. */
static inline CsvMarker csv_marker_make(const char *text)
{
    CsvMarker marker = {.size = (uint32_t) strnlen(text, CSV_MAX_MARKER)};

    memcpy(marker.bytes, text, marker.size);
    return marker;
}

/* Whether the marker stands at `at`, wholly before `end`. An empty marker stands nowhere. */
static inline bool csv_marker_at(const CsvMarker *marker, const char *at, const char *end)
{
    return at < end && *at == marker->bytes[0] && marker->size > 0 &&
           (marker->size == 1 ||
            (end - at >= marker->size && memcmp(at, marker->bytes, marker->size) == 0));
}

static inline bool csv_span_equal(CsvSpan a, CsvSpan b)
{
    return a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
}

static inline CsvSpan csv_span_of(const char *text)
{
    return (CsvSpan){text, (uint32_t) strlen(text)};
}

static inline bool csv_ends_with(const char *text, const char *suffix)
{
    size_t size = strlen(text);

    return size >= strlen(suffix) && strcmp(text + size - strlen(suffix), suffix) == 0;
}

/* Strips spaces from both ends. Long runs go a word at a time, since no caller can poll here. */
static inline CsvSpan csv_span_trim(CsvSpan span)
{
    const char *start = span.data, *end = start + span.size;

    while (start < end && *start == ' ')
        start += end - start >= 8 && memcmp(start, "        ", 8) == 0 ? 8 : 1;
    while (start < end && end[-1] == ' ')
        end -= end - start >= 8 && memcmp(end - 8, "        ", 8) == 0 ? 8 : 1;
    return (CsvSpan){start, (uint32_t) (end - start)};
}

#endif
