/* Every kernel against the grammar, and its passes over text against plain loops. */
#include "test/fuzz/input.h"
#include "test/unit/agree.h"

static uint32_t plain_valid_prefix(CsvSpan text)
{
    static const uint32_t least[] = {1, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *) text.data;
    uint32_t at = 0;

    while (at < text.size) {
        uint32_t more = (bytes[at] >= 0xC0) + (bytes[at] >= 0xE0) + (bytes[at] >= 0xF0);
        uint32_t character = more ? bytes[at] & 0x3F >> more : bytes[at];

        if ((bytes[at] & 0xC0) == 0x80 || bytes[at] >= 0xF8 || more >= text.size - at)
            break;
        for (uint32_t i = 1; i <= more; i++) {
            if ((bytes[at + i] & 0xC0) != 0x80)
                return at;
            character = character << 6 | (bytes[at + i] & 0x3F);
        }
        if (character < least[more] || character > 0x10FFFF || character - 0xD800 < 0x800)
            break;
        at += 1 + more;
    }
    return at;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    CsvSpan input = {(const char *) data, (uint32_t) size};
    CsvDialect dialect = take_dialect(&input);
    uint32_t step = 1 + take_below(&input, 256) + input.size / 8;
    uint32_t needle_size = take_below(&input, 9) % (input.size + 1);
    CsvSpan text = {padded_copy(input.data, input.size, (char) 0xBF), input.size};
    CsvSpan needle = {text.data + text.size - needle_size, needle_size};
    uint32_t valid = plain_valid_prefix(text);

    for (const CsvKernel *const *kernel = csv_kernels; *kernel; kernel++) {
        if (!(*kernel)->supported())
            continue;
        assert(kernel_agrees(*kernel, &dialect, input, step));
        assert((*kernel)->valid_prefix(text.data, text.size) == valid);
        assert((*kernel)->find(text, needle) ==
               memmem(text.data, text.size, needle.data, needle.size));
    }
    padded_free(text.data);
    return 0;
}
