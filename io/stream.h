/* Stackable sources of bytes. A stage owns the stream below it. */
#ifndef CSV_IO_STREAM_H
#define CSV_IO_STREAM_H

#include "io/host.h"

/* The least room that a read may offer. */
#define CSV_STREAM_MIN_ROOM 64

typedef struct CsvStream CsvStream;
struct CsvStream {
    /* Returns 0 only at the end. */
    size_t (*read)(CsvStream *stream, char *out, size_t room);
    /* Frees what the host did not allocate, and never fails. May be NULL. */
    void (*release)(CsvStream *stream);
    CsvStream *source;
    CsvHost *host;
};

/* A stream whose next bytes can be looked at. */
typedef struct CsvBuffer {
    CsvStream stream;
    char *next;
    size_t left;
    char *bytes;
    size_t capacity;
} CsvBuffer;

/* Allocates `size` zeroed bytes, which begin with a stage above `source`. */
void *csv_stream_stage(CsvStream *source, size_t size, size_t (*read)(CsvStream *, char *, size_t));

/* Releases and frees every stage. */
void csv_stream_close(CsvStream *stream);

CsvBuffer *csv_buffer_open(CsvStream *source);

/* Reads until `wanted` bytes are at hand or the source ends; true if they are. */
bool csv_buffer_fill(CsvBuffer *buffer, size_t wanted);

static inline void csv_buffer_consume(CsvBuffer *buffer, size_t size)
{
    buffer->next += size;
    buffer->left -= size;
}

/* Drops every NUL byte. */
CsvStream *csv_strip_nuls_open(CsvStream *source);

#endif
