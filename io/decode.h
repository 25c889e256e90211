/*
 * From a file's encoding to UTF-8, before parsing, because many encodings use ASCII bytes inside
 * their characters. A byte that cannot be decoded becomes a marker that is invalid UTF-8, so that
 * the one check for bad bytes finds it, with its line and column.
 */
#ifndef CSV_IO_DECODE_H
#define CSV_IO_DECODE_H

#include "io/stream.h"

/* This byte, then the bad byte's two halves, each added to 0x80. */
#define CSV_BAD_BYTE_MARKER 0xFF

typedef struct CsvConversion {
    char *in;
    size_t in_left;
    char *out;
    size_t room;
} CsvConversion;

/* Why a conversion stopped; a result above 0 is the size of the invalid sequence that is next. */
#define CSV_CONVERT_PAUSED 0
#define CSV_CONVERT_INCOMPLETE (-1)

typedef struct CsvConverter CsvConverter;
struct CsvConverter {
    /* With no input, it writes what it held back and returns to its first state. */
    int (*convert)(CsvConverter *converter, CsvConversion *conversion);
    void (*release)(CsvConverter *converter);
    void *handle;
    int unit; /* bytes in a code unit */
};

/* The UTF-8 of each byte of a single-byte encoding. */
typedef struct CsvByteMap {
    char text[256][4];
    uint8_t sizes[256];
    bool keeps_ascii;
} CsvByteMap;

/* False if iconv does not know the pair. */
bool csv_iconv_open(CsvConverter *converter, const char *to, const char *from, int unit);

/* Asks the converter for each byte. False if the encoding has longer characters or shift states. */
bool csv_byte_map_build(CsvByteMap *map, CsvConverter *converter);

/* The caller sets the stage's converter, which the stage then owns. */
CsvStream *csv_decode_open(CsvBuffer *source, CsvConverter **converter);

/* The map must outlive the stage. */
CsvStream *csv_decode_bytes_open(CsvBuffer *source, const CsvByteMap *map);

typedef struct CsvMark {
    const char *encoding;
    CsvSpan bytes;
} CsvMark;

/* The marks of UTF-8, UTF-32 and UTF-16, in the order to try them, then an empty one. */
extern const CsvMark csv_marks[];

#endif
