#include "io/names.h"

#include <wctype.h>

#include "parser/hash.h"

#define REPLACEMENT 0xFFFD

locale_t csv_unicode_locale(void)
{
    static locale_t locale;

    if (!locale)
        locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t) 0);
    return locale;
}

uint32_t csv_character_next(const char **at, const char *end)
{
    uint32_t character = (unsigned char) *(*at)++;
    int more = character >= 0xF0 ? 3 : character >= 0xE0 ? 2 : 1;

    if (character < 0x80)
        return character;
    if (character < 0xC2 || character > 0xF4 || end - *at < more)
        return REPLACEMENT;
    for (character &= 0x3F >> more; more > 0; more--) {
        if ((**at & 0xC0) != 0x80)
            return REPLACEMENT;
        character = character << 6 | (*(*at)++ & 0x3F);
    }
    return character;
}

bool csv_character_in_word(uint32_t character)
{
    locale_t locale;

    if (character < 0x80)
        return character - '0' <= 9 || (character | 0x20) - 'a' < 26;
    locale = csv_unicode_locale();
    return !locale || iswalnum_l(character, locale) ||
           iswctype_l(character, wctype_l("combining", locale), locale);
}

uint32_t csv_character_lower(uint32_t character)
{
    if (character < 0x80)
        return character - 'A' < 26 ? character | 0x20 : character;
    return csv_unicode_locale() ? towlower_l(character, csv_unicode_locale()) : character;
}

uint64_t csv_name_key(CsvSpan name)
{
    const char *end = name.data + name.size;
    uint64_t key = 0;

    for (const char *at = name.data; at < end;) {
        uint32_t character = csv_character_next(&at, end);

        if (csv_character_in_word(character))
            key = csv_hash_mix(key, csv_character_lower(character)) | UINT64_C(1) << 63;
    }
    return key;
}
