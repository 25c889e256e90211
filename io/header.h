/* The fields of one record as text, and how they name a table's columns. */
#ifndef CSV_IO_HEADER_H
#define CSV_IO_HEADER_H

#include "io/reader.h"

#define CSV_MAX_HEADER_FIELDS 100000
#define CSV_NO_FIELD (-1)

typedef struct CsvHeaderField {
    uint32_t start; /* in the reader's text, with quotes and padding */
    uint32_t end;
    CsvSpan text;
    uint64_t key;
    bool taken;
} CsvHeaderField;

/* Zero it before the first use. Its memory is the host's, and each read reuses it. */
typedef struct CsvHeader {
    CsvHost *host;
    CsvRecord record;
    uint32_t start;
    CsvHeaderField *fields;
    uint32_t count; /* at most CSV_MAX_HEADER_FIELDS; 0 for a comment or a broken record */
    uint32_t capacity;
    char *texts;
} CsvHeader;

/* Reads the record at `start` in the reader's dialect. False at the end, or if it is overlong. */
bool csv_header_read(CsvHeader *header, CsvReader *reader, uint32_t start);

/* The number of fields that are not blank. */
uint32_t csv_header_filled(const CsvHeader *header);

typedef struct CsvNaming {
    int named;     /* columns that have a field */
    int ambiguous; /* a column that two different fields name equally well, or -1 */
} CsvNaming;

/* Finds each name's field, or CSV_NO_FIELD. Exact matches go first, and equal names in order. */
CsvNaming csv_header_match(CsvHeader *header, const CsvSpan *names, int count, int32_t *fields);

/* Whether the header holds exactly these names, in this order. */
bool csv_header_is(const CsvHeader *header, const CsvSpan *names, int count);

#endif
