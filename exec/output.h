/* Turns one column's values into UTF-8 text, in a way that no setting can change. */
#ifndef CSV_EXEC_OUTPUT_H
#define CSV_EXEC_OUTPUT_H

#include "exec/input.h"
#include "exec/zone.h"

/* What a direct format may use of its buffer. */
#define CSV_OUTPUT_ROOM 96

typedef struct CsvOutput CsvOutput;
struct CsvOutput {
    /* Returns the end of what it wrote, or NULL to decline. It may be NULL itself. */
    char *(*format)(const CsvOutput *output, Datum value, char *out);
    const char *alphabet; /* the bytes that it may write */
    bool is_utf8_text;
    char point;
    CsvZone *zone; /* NULL for UTC */
    FmgrInfo function;
    CsvFastPath spelling;
    CsvInput input; /* to read back what a date_format made, or a domain must accept */
    void *domain_cache;
};

void csv_output_init(CsvOutput *output, const CsvTable *table, const CsvColumn *column);

/* The text lies in the value, in `buffer`, of CSV_OUTPUT_ROOM bytes, or in the current context. */
CsvSpan csv_output_text(CsvOutput *output, Datum value, char *buffer);

#endif
