/* Header text as a name that needs no quotes in most scripts. */
#ifndef CSV_INFER_SNAKE_H
#define CSV_INFER_SNAKE_H

#include "parser/dialect.h"

/*
 * Writes the words of a UTF-8 text in lower case, joined by underscores: "Unit Price ($)" and
 * "unitPrice" give unit_price. It writes the characters that fit in `room`, and returns their size.
 */
uint32_t csv_snake_case(CsvSpan text, char *out, uint32_t room);

#endif
