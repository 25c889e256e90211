#include "infer/snake.h"

#include <wctype.h>

#include "io/names.h"

static bool is_upper(uint32_t character)
{
    return csv_character_lower(character) != character;
}

static bool is_lower(uint32_t character)
{
    if (character < 0x80)
        return character - 'a' < 26;
    return csv_unicode_locale() && iswlower_l(character, csv_unicode_locale());
}

static bool two_lower_follow(const char *at, const char *end)
{
    for (int i = 0; i < 2; i++)
        if (at == end || !is_lower(csv_character_next(&at, end)))
            return false;
    return true;
}

static uint32_t encode(uint32_t character, char *out)
{
    uint32_t size = character < 0x80 ? 1 : character < 0x800 ? 2 : character < 0x10000 ? 3 : 4;

    for (uint32_t i = size - 1; i > 0; i--, character >>= 6)
        out[i] = (char) (0x80 | (character & 0x3F));
    out[0] = (char) (size == 1 ? character : 0xF00 >> size | character);
    return size;
}

uint32_t csv_snake_case(CsvSpan text, char *out, uint32_t room)
{
    const char *end = text.data + text.size;
    uint32_t size = 0;
    uint32_t word = 0; /* characters in the word so far */
    bool after_lower = false;

    for (const char *at = text.data; at < end && size + 5 <= room;) {
        uint32_t character = csv_character_next(&at, end);

        if (!csv_character_in_word(character)) {
            word = 0;
            continue;
        }
        /* A capital starts a word in userID and HTTPStatus, but not in pH or IDs. */
        if (is_upper(character) && word >= 2 && (after_lower || two_lower_follow(at, end)))
            word = 0;
        if (word++ == 0 && size > 0)
            out[size++] = '_';
        after_lower = is_lower(character);
        size += encode(csv_character_lower(character), out + size);
    }
    return size;
}
