/* The fast path for floats. Like those in number.h, it declines all but one narrow form. */
#ifndef CSV_PARSER_FLOATS_H
#define CSV_PARSER_FLOATS_H

#include <math.h>

#include "parser/dialect.h"

/* Some rows of a column. The texts must be padded (CSV_PADDING). */
typedef struct CsvFloatTexts {
    const char *const *texts;
    const int32_t *sizes;
    const uint16_t *rows;
    int count;
    char point;
    bool single; /* round to a float, not to a double */
} CsvFloatTexts;

/*
 * -?digits[.digits][e[+-]digits], correctly rounded. Writes a value for each of the rows in turn,
 * which is NaN where it declines.
 */
void csv_floats_parse(CsvFloatTexts column, double *values);

CSV_INLINE bool csv_float_parse(CsvSpan text, char point, bool single, double *value)
{
    const int32_t size = (int32_t) text.size;
    const uint16_t row = 0;

    csv_floats_parse((CsvFloatTexts){&text.data, &size, &row, 1, point, single}, value);
    return !isnan(*value);
}

#endif
