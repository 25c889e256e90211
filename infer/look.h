/*
 * What a cell looks like, judged loosely. Looks weigh dialects and tell a header from data; they
 * never choose a type.
 */
#ifndef CSV_INFER_LOOK_H
#define CSV_INFER_LOOK_H

#include "parser/dialect.h"

typedef enum CsvLook {
    CSV_LOOK_BLANK,
    CSV_LOOK_NULL_MARKER,
    CSV_LOOK_TEXT,
    /* Those from here on are values, which seldom name a column. */
    CSV_LOOK_NUMBER,
    CSV_LOOK_MOMENT,
    CSV_LOOK_BOOLEAN,
    CSV_LOOK_ADDRESS, /* a URL, an e-mail address or a UUID */
    CSV_LOOKS
} CsvLook;

CsvLook csv_look_of(CsvSpan text);

static inline bool csv_look_is_value(CsvLook look)
{
    return look >= CSV_LOOK_NUMBER;
}

/* The usual spelling of a missing value that the text is, or NULL. */
const char *csv_null_marker_find(CsvSpan text);

/* Whether a record starts as the totals under a report do. */
bool csv_looks_like_total(CsvSpan record);

static inline bool csv_is_digit(char byte)
{
    return (unsigned) (byte - '0') <= 9;
}

/* The number of digits from `at` on. */
static inline uint32_t csv_count_digits(const char *at, const char *end)
{
    const char *start = at;

    while (at < end && csv_is_digit(*at))
        at++;
    return (uint32_t) (at - start);
}

/* Whether the text starts with a word that is given in lower-case ASCII, in any case. */
static inline bool csv_starts_with_word(CsvSpan text, const char *word)
{
    for (uint32_t i = 0; word[i]; i++)
        if (i == text.size ||
            (text.data[i] | ((unsigned) (text.data[i] - 'A') < 26 ? 0x20 : 0)) != word[i])
            return false;
    return true;
}

static inline bool csv_is_word(CsvSpan text, const char *word)
{
    return text.size == strlen(word) && csv_starts_with_word(text, word);
}

#define CSV_COUNT_OF(array) ((int) (sizeof(array) / sizeof *(array)))

extern const char *const csv_month_names[12];

#endif
