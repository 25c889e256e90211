#include "parser/number.h"

const int64_t csv_powers_of_ten[] = {1,
                                     10,
                                     100,
                                     1000,
                                     10000,
                                     100000,
                                     1000000,
                                     10000000,
                                     100000000,
                                     1000000000,
                                     10000000000,
                                     100000000000,
                                     1000000000000,
                                     10000000000000,
                                     100000000000000,
                                     1000000000000000,
                                     10000000000000000,
                                     100000000000000000,
                                     1000000000000000000};

const char csv_byte_masks[64] __attribute__((aligned(64))) = {[32 ... 63] = (char) 0xFF};

/* Eight hexadecimal digits as four bytes. */
CSV_INLINE bool hex_word(uint64_t word, unsigned char *out)
{
    uint64_t lower = word | CSV_BYTES(0x20);
    uint64_t digits = (word + CSV_BYTES(0x80 - '0')) & ~(word + CSV_BYTES(0x7F - '9'));
    uint64_t letters = (lower + CSV_BYTES(0x80 - 'a')) & ~(lower + CSV_BYTES(0x7F - 'f'));
    uint64_t nibbles = (word & CSV_BYTES(0x0F)) + (letters >> 7 & CSV_BYTES(1)) * 9;
    uint64_t pairs = nibbles << 4 | nibbles >> 8;

    for (int i = 0; i < 4; i++)
        out[i] = (unsigned char) (pairs >> 16 * i);
    return ((digits | letters) & ~word & CSV_BYTES(0x80)) == CSV_BYTES(0x80);
}

/* Two groups of four digits with a hyphen between them. */
CSV_INLINE uint64_t join_groups(const char *at)
{
    return (uint32_t) csv_load_word(at) | csv_load_word(at + 5) << 32;
}

bool csv_uuid_parse(CsvSpan text, unsigned char value[16])
{
    const char *at = text.data;

    return text.size == 36 && at[8] == '-' && at[13] == '-' && at[18] == '-' && at[23] == '-' &&
           hex_word(csv_load_word(at), value) && hex_word(join_groups(at + 9), value + 4) &&
           hex_word(join_groups(at + 19), value + 8) &&
           hex_word(csv_load_word(at + 28), value + 12);
}

/* The size of the space, no-break space or narrow no-break space at `at`, or 0. */
static uint32_t space_size(const char *at, const char *end)
{
    if (end - at >= 2 && memcmp(at, "\xC2\xA0", 2) == 0)
        return 2;
    if (end - at >= 3 && memcmp(at, "\xE2\x80\xAF", 3) == 0)
        return 3;
    return at < end && *at == ' ';
}

/* Spreadsheets swap the three spaces for one another, so each stands for all. */
uint32_t csv_thousands_size(const CsvMarker *thousands, const char *at, const char *end)
{
    if (space_size(thousands->bytes, thousands->bytes + thousands->size) > 0)
        return space_size(at, end);
    return csv_marker_at(thousands, at, end) ? thousands->size : 0;
}

int32_t csv_number_respell(CsvSpan text, char point, const CsvMarker *thousands, char *out)
{
    CsvSpan bare = csv_span_trim(text);
    const char *at = bare.data;
    const char *end = at + bare.size;
    int32_t size = 0, group = 0, separators = 0;

    if (at < end && (*at == '-' || *at == '+'))
        out[size++] = *at++;
    while (at < end) {
        uint32_t skip;

        if ((unsigned) (*at - '0') <= 9) {
            out[size++] = *at++;
            group++;
            continue;
        }
        if (*at == point || (skip = csv_thousands_size(thousands, at, end)) == 0)
            break;
        /* Groups of two are India's: 12,34,567. A number that starts "0," has a decimal comma. */
        if (group > 3 || group < (separators > 0 ? 2 : 1) ||
            (!separators && out[size - group] == '0'))
            return -1;
        separators++;
        group = 0;
        at += skip;
    }
    if (separators > 0 && group != 3)
        return -1;
    for (; at < end; at++) {
        if (*at == '.' && point != '.')
            return -1;
        out[size++] = (char) (*at == point ? '.' : *at);
    }
    return size;
}
