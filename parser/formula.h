/* An apostrophe before text that a spreadsheet would run makes it stay text. */
#ifndef CSV_PARSER_FORMULA_H
#define CSV_PARSER_FORMULA_H

#include "parser/dialect.h"

#define CSV_FORMULA_GUARD '\''

/* Text that already looks guarded gets a guard too, so that taking one off is always right. */
static inline bool csv_formula_needs_guard(CsvSpan text)
{
    uint32_t at = 0;

    while (at < text.size && (text.data[at] == CSV_FORMULA_GUARD || text.data[at] == ' '))
        at++;
    return at < text.size && text.data[at] != '\0' && strchr("=+-@\t\r\n", text.data[at]);
}

static inline bool csv_formula_is_guarded(CsvSpan text)
{
    return text.size > 0 && text.data[0] == CSV_FORMULA_GUARD && csv_formula_needs_guard(text);
}

#endif
