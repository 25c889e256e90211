/* Encoding names, and the converters behind them. No locale or client setting has a say. */
#ifndef CSV_TABLE_ENCODING_H
#define CSV_TABLE_ENCODING_H

#include "io/decode.h"

typedef enum CsvEncodingKind {
    CSV_ENCODING_UTF8,
    CSV_ENCODING_SINGLE_BYTE,
    CSV_ENCODING_WIDE,      /* UTF-16 and UTF-32 */
    CSV_ENCODING_MULTI_BYTE /* cannot be entered in the middle */
} CsvEncodingKind;

typedef struct CsvEncoding {
    const char *name;
    CsvEncodingKind kind;
    int postgres_id; /* -1 where iconv converts it */
    int unit;        /* bytes in a code unit */
    bool needs_mark; /* the name gives no byte order */
} CsvEncoding;

/* Raises on a name that is unknown or not allowed. */
CsvEncoding csv_encoding_resolve(const char *name);

/* PostgreSQL's own converter between two of its encodings. */
Oid csv_conversion_proc(int from, int to);

/* Opens a converter to UTF-8, which the caller must release. */
void csv_encoding_open(const CsvEncoding *encoding, CsvConverter *converter);

/* For a single-byte encoding. */
void csv_encoding_map(const CsvEncoding *encoding, CsvByteMap *map);

/* Text in the database's encoding as UTF-8. */
const char *csv_to_utf8(const char *text);

/* Whether the database stores UTF-8 as it is. */
bool csv_database_takes_utf8(void);

/*
 * Converts valid UTF-8 to the database's encoding, into `out`, of 4 * text.size + 1 bytes. Returns
 * the number of bytes that it converted, which is short if the database lacks a character.
 */
uint32 csv_from_utf8(CsvSpan text, char *out);

/* Any bytes, taken as UTF-8, as text that the database can hold; the rest are shown as \xNN. */
char *csv_printable(CsvSpan text);

#endif
