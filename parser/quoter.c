#include "parser/quoter.h"

#include "parser/field.h"
#include "parser/grammar.h"

void csv_quoter_init(CsvQuoter *quoter, const CsvDialect *dialect, bool quote_all)
{
    *quoter = (CsvQuoter){*dialect, quote_all};
    quoter->special['\r'] = quoter->special['\n'] = true;
    quoter->special[(unsigned char) dialect->delimiter.bytes[0]] = true;
    if (dialect->quote != CSV_NO_BYTE)
        quoter->special[dialect->quote] = true;
    if (dialect->escape != CSV_NO_BYTE)
        quoter->special[dialect->escape] = true;
}

static char *write_quoted(const CsvDialect *dialect, CsvSpan text, char *out)
{
    const char quote = (char) dialect->quote;
    const char escape = (char) (dialect->escape == CSV_NO_BYTE ? quote : dialect->escape);

    *out++ = quote;
    for (uint32_t i = 0; i < text.size; i++) {
        char byte = text.data[i];

        *out = escape;
        out += (byte == quote) | (byte == escape);
        *out++ = byte;
    }
    *out++ = quote;
    return out;
}

static void never_poll(void)
{
}

static void note_first_end(void *first_end, uint32_t start, uint32_t end)
{
    if (start == 0)
        *(uint32_t *) first_end = end;
}

/* Asks the grammar, since a long delimiter can begin in a field and end after it. */
static bool is_one_field(const CsvQuoter *quoter, char *start, char *end)
{
    CsvDialect dialect = quoter->dialect;
    uint32_t size = (uint32_t) (end - start), first_end = UINT32_MAX;
    CsvText line = {start, size + dialect.delimiter.size, CSV_TEXT_ENDS, never_poll};

    dialect.comment.size = 0;
    memcpy(end, dialect.delimiter.bytes, dialect.delimiter.size + 1);
    (void) csv_grammar_record(&dialect, &line, 0, note_first_end, &first_end);
    return first_end == size;
}

char *csv_quoter_write_marker(const CsvQuoter *quoter, CsvSpan marker, char *out)
{
    CsvSpan field = {memcpy(out, marker.data, marker.size), marker.size};

    (void) csv_field_strip(&quoter->dialect, &field);
    return field.size == marker.size && is_one_field(quoter, out, out + marker.size)
               ? out + marker.size
               : NULL;
}

static char *write_bare(const CsvQuoter *quoter, CsvSpan text, char *out)
{
    const CsvDialect *dialect = &quoter->dialect;
    const CsvText whole = {.data = text.data, .size = text.size};
    char *end = out;
    CsvSpan read;

    for (uint32_t i = 0; i < text.size; i++) {
        if (dialect->escape_unquoted && csv_grammar_protects(dialect, &whole, i)) {
            *end++ = (char) dialect->escape;
            /* One escape covers both bytes of a CRLF. */
            if (csv_grammar_line_end(dialect->line_end, &whole, i) == 2)
                *end++ = text.data[i++];
        }
        *end++ = text.data[i];
    }
    if (!is_one_field(quoter, out, end))
        return NULL;
    read = csv_field_text(csv_kernel_best(), dialect, (CsvSpan){out, (uint32_t) (end - out)},
                          end + CSV_PADDING);
    return csv_span_equal(read, text) ? end : NULL;
}

char *csv_quoter_write(const CsvQuoter *quoter, CsvSpan text, bool prefer_quotes, char *out)
{
    bool special = quoter->quote_all || prefer_quotes || text.size == 0 || text.data[0] == ' ' ||
                   text.data[text.size - 1] == ' ';

    for (uint32_t i = 0; !special && i < text.size; i++)
        special = quoter->special[(unsigned char) text.data[i]];
    if (!special)
        return (char *) memcpy(out, text.data, text.size) + text.size;
    if (quoter->dialect.quote != CSV_NO_BYTE)
        return write_quoted(&quoter->dialect, text, out);
    return write_bare(quoter, text, out);
}

bool csv_quoter_misleads(const CsvQuoter *quoter, CsvSpan text)
{
    const CsvMarker *comment = &quoter->dialect.comment;

    return (comment->size > 0 &&
            memcmp(text.data, comment->bytes,
                   text.size < comment->size ? text.size : comment->size) == 0) ||
           (text.size >= 3 && memcmp(text.data, "\xEF\xBB\xBF", 3) == 0) ||
           csv_span_equal(text, csv_span_of("\\."));
}

bool csv_quoter_passes(const CsvQuoter *quoter, const char *bytes)
{
    for (; *bytes; bytes++)
        if (quoter->special[(unsigned char) *bytes] || *bytes == quoter->dialect.comment.bytes[0])
            return false;
    return !quoter->quote_all;
}
