/* The layout and the reader, in tiny reads and in chunks, against one read of the whole text. */
#include "test/fuzz/input.h"
#include "test/unit/reading.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const CsvSpan names[] = {{"a", 1}, {"b", 1}, {"c", 1}};
    static const uint32_t counts[] = {0, 0, 0, 0, 0, 1, 2, 5};
    CsvSpan input = {(const char *) data, (uint32_t) size};
    Reading reading = {.dialect = take_dialect(&input), .rules.names = names};
    uint32_t read_size = 1 + take_below(&input, 256) % (1 + input.size / 2) + input.size / 32;
    uint32_t flags = take_below(&input, 256);

    reading.rules.find_delimiter = flags & 1 && reading.dialect.delimiter.size == 1;
    reading.rules.find_trim = flags & 2;
    reading.rules.find_titles = flags & 4;
    reading.rules.missing_columns = flags & 8;
    reading.rules.long_rows = flags & 16;
    reading.strip_nuls = flags & 32;
    reading.horizon = flags >> 6 == 3 ? 1 + take_below(&input, 256) : 1 << 20;
    reading.rules.header = (CsvHeaderRule) take_below(&input, 4);
    reading.rules.count = (int) take_below(&input, COUNT(names) + 1);
    reading.rules.skip_lines = TAKE(&input, counts);
    reading.footer = TAKE(&input, counts);
    reading.text = input;
    assert(readings_agree(&reading, read_size));
    return 0;
}
