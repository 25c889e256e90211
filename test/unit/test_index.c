/* The grammar on one-line cases, and every kernel against the grammar. */
#include "test/unit/agree.h"

#define DIALECT(...)                                                                               \
    {                                                                                              \
        .delimiter = {",", 1}, .quote = '"', __VA_ARGS__                                           \
    }

static const CsvDialect plain = DIALECT(.escape = CSV_NO_BYTE);
static const CsvDialect backslash = DIALECT(.escape = '\\');
static const CsvDialect unquoted = DIALECT(.escape = '\\', .escape_unquoted = true);
static const CsvDialect lenient = DIALECT(.escape = CSV_NO_BYTE, .keep_stray_quotes = true);
static const CsvDialect commented = DIALECT(.escape = CSV_NO_BYTE, .comment = {"#", 1});
static const CsvDialect crlf = DIALECT(.escape = CSV_NO_BYTE, .line_end = CSV_LINE_END_CRLF);

/* Each field's text in brackets, a slash after each record, and a letter for other kinds. */
static const struct {
    const CsvDialect *dialect;
    const char *text;
    const char *expected;
} cases[] = {
    {&plain, "a,b\nc,d", "[a][b]/[c][d]/"},
    {&plain, "a\r\nb\rc\n", "[a]/[b]/[c]/"},
    {&plain, "\"a,\n\"\"b\",\n", "[a,\n\"b][]/"},
    {&plain, "3\" pipe,5\"\n", "[3\" pipe][5\"]/"},
    {&plain, " \"a\" , b\n", "[a][ b]/"},
    {&plain, "1,\"a\"b\",c\n2\n", "S/[2]/"},
    {&plain, "1,\"a\n2,b\n3,\"c\"\n", "U/[2][b]/[3][c]/"},
    {&plain, "1,\"a\n2,\"\"\"c\"\n", "U/[2][\"c]/"},
    {&plain, "1,\"a \" b\nc\",d\n2\n", "S/[2]/"},
    {&plain, "1,\"a", "U/"},
    {&backslash, "\"a\\\"b\\\\\",\"c\\d\"\"\"\n", "[a\"b\\][c\\d\"]/"},
    {&backslash, "a\\,b\n", "[a\\][b]/"},
    {&unquoted, "a\\,b\\\r\nc\\\\,d\\x\n", "[a,b\r\nc\\][d\\x]/"},
    {&lenient, "\"say \"hi\"\",\"a\"b\"\n", "[say \"hi\"][a\"b]/"},
    {&commented, "#,\"\na,#\n", "C/[a][#]/"},
    {&crlf, "a\nb\rc\r\nd", "[a\nb\rc]/[d]/"},
};

typedef struct Rendering {
    const CsvDialect *dialect;
    const char *data;
    char *out;
} Rendering;

static void render_field(void *context, uint32_t start, uint32_t end)
{
    Rendering *r = context;
    char scratch[64 + CSV_PADDING];
    CsvSpan text = csv_field_text(csv_kernel_best(), r->dialect,
                                  (CsvSpan){r->data + start, end - start}, scratch);

    r->out += sprintf(r->out, "[%.*s]", (int) text.size, text.data);
}

static bool renders_as(const CsvDialect *dialect, const char *source, const char *expected)
{
    uint32_t size = (uint32_t) strlen(source);
    CsvText text = {padded_copy(source, size, 1), size, CSV_TEXT_ENDS, no_poll};
    char out[256];
    Rendering rendering = {dialect, text.data, out};

    for (uint32_t at = 0; at < text.size;) {
        char *begin = rendering.out;
        CsvRecord record = csv_grammar_record(dialect, &text, at, render_field, &rendering);

        if (record.kind != CSV_RECORD_FIELDS)
            rendering.out = begin + sprintf(begin, "%c", "??CSU"[record.kind]);
        rendering.out += sprintf(rendering.out, "/");
        at = record.next;
    }
    padded_free(text.data);
    return strcmp(out, expected) == 0;
}

static CsvDialect random_dialect(void)
{
    static const char *const delimiters[] = {",", ",", ",", " ", "||", ", ", "|,|", " | "};
    static const char *const comments[] = {"", "", "", "#", "#a"};
    CsvDialect dialect = plain;

    if (random_below(4) == 0)
        return dialect;
    dialect.delimiter = csv_marker_make(PICK(delimiters));
    dialect.comment = csv_marker_make(PICK(comments));
    dialect.quote = random_below(8) ? '"' : CSV_NO_BYTE;
    dialect.escape = random_below(2) ? '\\' : CSV_NO_BYTE;
    dialect.escape_unquoted = dialect.escape == '\\' && random_below(2);
    dialect.keep_stray_quotes = random_below(3) == 0;
    dialect.line_end = random_below(2) ? CSV_LINE_END_ANY : (CsvLineEnd) random_below(3);
    return dialect;
}

/* Mostly sound fields, with noise and rarer fields at a rate that varies from text to text. */
static CsvSpan random_text(const CsvDialect *dialect, char *out)
{
    static const char *const noise[] = {"\"", "\"", "\\", "\r", "\n", " ", "#", "|", ",", "#a"};
    static const char *const fields[] = {"",     "a",        "abcdefghijklmnop", "\"a,\"",
                                         "\"\"", "\"a\nb\"", "\"a\"\"b\"",       "\"a,\n\"\"b\""};
    static const char *const line_ends[] = {"\n", "\n", "\r\n", "\r\n", "\r"};
    static const uint32_t rates[] = {4, 4, 60, 3000}, bare_quoted_or_all[] = {3, 5, COUNT(fields)};
    uint32_t kinds = PICK(bare_quoted_or_all), ends = random_below(2) ? COUNT(line_ends) : 1;
    uint32_t noisy = 1 + random_below(PICK(rates));
    char *at = out;

    for (uint32_t left = random_below(random_below(8) ? 80 : 2000); left > 0; left--) {
        while (random_below(noisy + 1) == 0)
            at = stpcpy(at, PICK(noise));
        at = stpcpy(at, fields[random_below(random_below(noisy) ? kinds : COUNT(fields))]);
        if (random_below(noisy + 1))
            at = stpcpy(at,
                        random_below(3) ? dialect->delimiter.bytes : line_ends[random_below(ends)]);
    }
    return (CsvSpan){out, (uint32_t) (at - out)};
}

static bool splits_random_texts(const CsvKernel *kernel)
{
    static char buffer[1 << 17];

    for (int round = 0; round < 8000; round++) {
        CsvDialect dialect = random_dialect();
        CsvSpan text = random_text(&dialect, buffer);

        if (!kernel_agrees(kernel, &dialect, text,
                           1 + random_below(round % 2 && text.size < 2000 ? 40 : 9000))) {
            printf("round %d: %.*s\n", round, (int) text.size, text.data);
            return false;
        }
    }
    return true;
}

static bool validates_utf8(const CsvKernel *kernel)
{
    static const char *const good[] = {"a",
                                       "abcdefgh",
                                       "\xC2\x80",
                                       "\xE0\xA0\x80",
                                       "\xED\x9F\xBF",
                                       "\xEF\xBF\xBF",
                                       "\xF0\x90\x80\x80",
                                       "\xF4\x8F\xBF\xBF"};
    static const char *const bad[] = {"",
                                      "\x80",
                                      "\xC1\xBF",
                                      "\xC2",
                                      "\xE0\x9F\xBF",
                                      "\xED\xA0\x80",
                                      "\xE1\x80",
                                      "\xF0\x8F\xBF\xBF",
                                      "\xF4\x90\x80\x80",
                                      "\xF1\x80\x80",
                                      "\xF5\x80\x80\x80",
                                      "\xFF"};
    bool ok = true;

    for (int round = 0; ok && round < 6000; round++) {
        char buffer[8192], *at = buffer, *text;
        uint32_t kinds = round % 2 ? 2 + round / 2 % 2 : (int) COUNT(good), valid;

        for (uint32_t left = random_below(300); left > 0; left--)
            at = stpcpy(at, good[random_below(kinds)]);
        valid = (uint32_t) (at - buffer);
        if (round % 5) {
            at = stpcpy(at, PICK(bad));
            at += at == buffer + valid; /* NUL */
            for (uint32_t left = random_below(200); left > 0; left--)
                at = stpcpy(at, good[random_below(kinds)]);
        }
        text = padded_copy(buffer, at - buffer, (char) 0xBF);
        ok = kernel->valid_prefix(text, (uint32_t) (at - buffer)) == valid;
        padded_free(text);
    }
    return ok;
}

static bool finds_needles(const CsvKernel *kernel)
{
    bool ok = true;

    for (int round = 0; ok && round < 4000; round++) {
        char buffer[256];
        CsvSpan text = {NULL, random_below(200)}, needle = {buffer + 200, 1 + random_below(9)};

        for (size_t i = 0; i < sizeof buffer; i++)
            buffer[i] = (char) ('a' + random_below(2));
        text.data = padded_copy(buffer, text.size, 'a');
        ok = kernel->find(text, needle) == memmem(text.data, text.size, needle.data, needle.size);
        padded_free(text.data);
    }
    return ok;
}

int main(void)
{
    for (size_t i = 0; i < COUNT(cases); i++)
        check(renders_as(cases[i].dialect, cases[i].text, cases[i].expected), cases[i].text);
    for (const CsvKernel *const *kernel = csv_kernels; *kernel; kernel++) {
        bool agrees = true;

        printf("kernel %s%s\n", (*kernel)->name, (*kernel)->supported() ? "" : ": not on this CPU");
        if (!(*kernel)->supported())
            continue;
        for (size_t i = 0; i < COUNT(cases); i++)
            agrees &= kernel_agrees(*kernel, cases[i].dialect, csv_span_of(cases[i].text), 1);
        check(agrees, "the cases, a byte at a time");
        check(splits_random_texts(*kernel), "random texts");
        check(validates_utf8(*kernel), "UTF-8");
        check(finds_needles(*kernel), "find");
    }
    return report();
}
