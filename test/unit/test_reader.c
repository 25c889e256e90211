/* The reader on texts that are easy to cut in the wrong place. */
#include "io/decompress.h"
#include "test/unit/reading.h"

static const CsvDialect plain = {.delimiter = {",", 1}, .quote = '"', .escape = CSV_NO_BYTE};

static bool reads_alike(CsvDialect dialect, CsvSpan text, uint32_t footer)
{
    static const CsvSpan names[] = {{"a", 1}, {"b", 1}};
    Reading reading = {text, dialect, {.names = names, .count = 2}, footer, 1 << 20};
    bool ok = true;

    for (uint32_t read_size = 1; read_size <= text.size; read_size += 1 + read_size / 8)
        ok &= readings_agree(&reading, read_size);
    return ok;
}

/* A field that runs over so many lines that seem to open another, on either side of the limit. */
static bool gives_up_alike(const char *line, bool keep_stray_quotes)
{
    CsvDialect dialect = plain;
    bool ok = true;

    dialect.keep_stray_quotes = keep_stray_quotes;
    for (int lines = CSV_MAX_OPENINGS - 1; lines <= CSV_MAX_OPENINGS + 1; lines++) {
        char buffer[1024], *at = stpcpy(buffer, "1,\"a\"b\"c\n");
        CsvText text = {buffer, 0, CSV_TEXT_ENDS, no_poll};

        for (int i = 0; i < lines; i++)
            at = stpcpy(at, line);
        text.size = (uint32_t) (stpcpy(at, "z\"\n") - buffer);
        ok &= (csv_grammar_record(&dialect, &text, 0, NULL, NULL).next == text.size) ==
              (lines <= CSV_MAX_OPENINGS);
        ok &= reads_alike(dialect, (CsvSpan){buffer, text.size}, 0);
        for (const CsvKernel *const *kernel = csv_kernels; *kernel; kernel++)
            ok &= !(*kernel)->supported() ||
                  kernel_agrees(*kernel, &dialect, (CsvSpan){buffer, text.size}, 7);
    }
    return ok;
}

/* ISA-L counts more input than there is when it refuses this. */
static bool refuses_bad_distance(void)
{
    static const char bytes[32] =
        "\x1F\x8B\x08\0\0\0\0\0\0\0\xCB\x3D\xD1\x29\xE3\x32\xD4\x49\xC3\xA9\xE4\x32\xD2\x49\x01";
    TestHost *host = test_host_create();
    CsvBuffer *input =
        csv_buffer_open(&memory_open(&host->host, (CsvSpan){bytes, sizeof bytes}, 64)->stream);
    CsvStream *gzip = csv_gzip_open(input);
    volatile bool ok = false;
    char out[8192];

    if (setjmp(host->on_fault) == 0)
        while (gzip->read(gzip, out, sizeof out) > 0)
            continue;
    else
        ok = input->left <= sizeof bytes;
    test_host_free(host);
    return ok;
}

int main(void)
{
    static const char *const texts[] = {"title\r\n\r\na,b\r\n1,\"x\r\n2,y\"\r3,z\r\n\r\n4,\x1A",
                                        "1,\"a\n2,b\n3,\"c\"\n4,\"d\"e\"\n\n\n5,\""};

    for (size_t i = 0; i < COUNT(texts); i++)
        for (uint32_t footer = 0; footer < 3; footer++)
            check(reads_alike(plain, csv_span_of(texts[i]), footer), texts[i]);
    check(gives_up_alike("1,\"\"a\n", false), "doubled quotes after a stray one");
    check(gives_up_alike("1,\"\"a\n", true), "the same, kept");
    check(gives_up_alike("1,\"a\n", true), "kept opening quotes");
    check(refuses_bad_distance(), "damaged gzip data");
    return report();
}
