/* The type of a column, and the column options that it needs. */
#ifndef CSV_INFER_VERDICT_H
#define CSV_INFER_VERDICT_H

typedef enum CsvInferredType {
    CSV_AS_TEXT,
    CSV_AS_BIGINT,
    CSV_AS_NUMERIC,
    CSV_AS_DOUBLE,
    CSV_AS_BOOLEAN,
    CSV_AS_DATE,
    CSV_AS_TIME,
    CSV_AS_TIMESTAMP,
    CSV_AS_TIMESTAMPTZ,
    CSV_AS_UUID
} CsvInferredType;

/* What keeps a column text, though an option would settle it. */
typedef enum CsvDoubt {
    CSV_DOUBT_NONE,
    CSV_DOUBT_SEPARATOR,
    CSV_DOUBT_DATE_ORDER,
    CSV_DOUBT_TIMEZONE
} CsvDoubt;

/* Options are NULL where the table's own will do. */
typedef struct CsvVerdict {
    CsvInferredType type;
    CsvDoubt doubt;
    const char *null;
    const char *decimal_separator;
    const char *thousands_separator;
    const char *date_order;
    const char *date_format;
} CsvVerdict;

#endif
