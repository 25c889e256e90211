/* Evidence for a column of numbers: which separators fit, and which type holds every value. */
#ifndef CSV_INFER_NUMBERS_H
#define CSV_INFER_NUMBERS_H

#include "infer/verdict.h"
#include "parser/number.h"

#define CSV_NUMBER_STYLES 8

/* A double keeps any number of this many digits. */
#define CSV_DOUBLE_DIGITS 15

typedef struct CsvNumberStyle {
    const char *point;
    CsvMarker thousands;
} CsvNumberStyle;

/* Prints a double as a query would, in its shortest exact form and 32 bytes; returns the size. */
typedef int (*CsvDoublePrinter)(double value, char *out);

typedef struct CsvNumberRules {
    CsvNumberStyle styles[CSV_NUMBER_STYLES]; /* the plainest first */
    int count;
    bool point_given;
    bool thousands_given;
    CsvDoublePrinter print;
} CsvNumberRules;

/* Either separator is NULL where it is left to inference. */
CsvNumberRules csv_number_rules(const char *point, const char *thousands, CsvDoublePrinter print);

typedef struct CsvNumberEvidence {
    unsigned styles; /* a bit for each that is left */
    uint16_t traits[CSV_NUMBER_STYLES];
    bool has_digits;
} CsvNumberEvidence;

CsvNumberEvidence csv_numbers_begin(const CsvNumberRules *rules);

/* False if no style is left. */
bool csv_numbers_add(CsvNumberEvidence *evidence, const CsvNumberRules *rules, CsvSpan text);

CsvVerdict csv_numbers_verdict(const CsvNumberEvidence *evidence, const CsvNumberRules *rules,
                               bool comma_is_likely);

/* The decimal separator that the values prove, or 0. */
char csv_numbers_point(const CsvNumberEvidence *evidence, const CsvNumberRules *rules);

/* An integer that every type and style holds, and prints as it is written. */
CSV_INLINE bool csv_is_short_integer(CsvSpan text)
{
    int64_t value;

    return text.size <= CSV_DOUBLE_DIGITS && csv_integer_parse(text, &value) &&
           ((text.data[csv_is_negative(text)] != '0') | (text.size == 1));
}

/* Likewise, perhaps with a decimal point. */
CSV_INLINE bool csv_is_short_decimal(CsvSpan text)
{
    bool negative = csv_is_negative(text);
    const char *digits = text.data + negative;
    CsvDecimal value;

    return text.size <= CSV_DOUBLE_DIGITS && csv_decimal_parse(text, '.', &value) &&
           ((digits[0] != '0') | (digits[1] == '.') | (text.size == 1)) &
               (!negative | (value.digits != 0));
}

#endif
