/* Letters and case in any script, the same under every locale. */
#ifndef CSV_IO_NAMES_H
#define CSV_IO_NAMES_H

#include <locale.h>

#include "parser/dialect.h"

/* C.UTF-8, or 0 where the system lacks it: then only ASCII letters have case. */
locale_t csv_unicode_locale(void);

/* Decodes the UTF-8 character at *at and steps past it. A bad byte gives U+FFFD. */
uint32_t csv_character_next(const char **at, const char *end);

/* A letter, a digit or a combining mark. */
bool csv_character_in_word(uint32_t character);

uint32_t csv_character_lower(uint32_t character);

/* A hash of a name without its case, spaces and punctuation; 0 if nothing else is in it. */
uint64_t csv_name_key(CsvSpan name);

#endif
