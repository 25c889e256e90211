/*
 * Turns a fuzzer's bytes into settings and a text. Settings come off the end, so any file is a
 * seed.
 */
#ifndef CSV_TEST_FUZZ_INPUT_H
#define CSV_TEST_FUZZ_INPUT_H

#include <assert.h>

#include "test/unit/check.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline uint32_t take_below(CsvSpan *input, uint32_t limit)
{
    return input->size > 0 ? (unsigned char) input->data[--input->size] % limit : 0;
}

#define TAKE(input, array) ((array)[take_below(input, COUNT(array))])

/* Any dialect that the options allow, and often the default, which has loops of its own. */
static inline CsvDialect take_dialect(CsvSpan *input)
{
    static const char *const delimiters[] = {",",  ",",   " ",   "\t",       "||",   ", ",
                                             " ,", "|,|", " | ", "\xC2\xA7", "\x01", "||||||||"};
    static const char *const comments[] = {"", "", "", "#", "#a", ",", " #", "\""};
    CsvDialect dialect = {.delimiter = {",", 1}, .quote = '"', .escape = CSV_NO_BYTE};
    uint32_t flags = take_below(input, 256);

    dialect.keep_stray_quotes = flags & 1;
    if (flags & 2)
        return dialect;
    dialect.delimiter = csv_marker_make(TAKE(input, delimiters));
    dialect.comment = csv_marker_make(TAKE(input, comments));
    dialect.quote = (flags & 12) == 12 ? CSV_NO_BYTE : '"';
    dialect.escape = flags & 16 ? '\\' : CSV_NO_BYTE;
    dialect.escape_unquoted = (flags & 48) == 48;
    dialect.line_end = (CsvLineEnd) ((flags >> 6) % 3);
    return dialect;
}

#endif
