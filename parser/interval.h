/* The fast path for intervals. It agrees with PostgreSQL or declines. */
#ifndef CSV_PARSER_INTERVAL_H
#define CSV_PARSER_INTERVAL_H

#include "parser/dialect.h"

typedef struct CsvInterval {
    int64_t micros;
    int32_t days;
    int32_t months;
} CsvInterval;

/*
 * Whole numbers of units from the largest down, then perhaps a clock: "1 year -2 days +03:04:05.6".
 * Or ISO 8601's "P1Y2DT3H4M5.6S". Text must be padded (CSV_PADDING).
 */
bool csv_interval_parse(CsvSpan text, CsvInterval *interval);

#endif
