#include "io/stream.h"

#define BUFFER_SIZE 65536

/* A look at a file's first bytes should not copy much of it twice. */
#define PEEK_SIZE 4096

void *csv_stream_stage(CsvStream *source, size_t size, size_t (*read)(CsvStream *, char *, size_t))
{
    CsvStream *stage = csv_host_zeroed(source->host, size);

    *stage = (CsvStream){.read = read, .source = source, .host = source->host};
    return stage;
}

void csv_stream_close(CsvStream *stream)
{
    while (stream) {
        CsvStream *source = stream->source;

        if (stream->release)
            stream->release(stream);
        csv_host_free(stream->host, stream);
        stream = source;
    }
}

static size_t read_buffered(CsvStream *stream, char *out, size_t room)
{
    CsvBuffer *buffer = (CsvBuffer *) stream;
    size_t size = buffer->left < room ? buffer->left : room;

    if (size == 0)
        return stream->source->read(stream->source, out, room);
    memcpy(out, buffer->next, size);
    csv_buffer_consume(buffer, size);
    return size;
}

static void release_buffer(CsvStream *stream)
{
    csv_host_free(stream->host, ((CsvBuffer *) stream)->bytes);
}

CsvBuffer *csv_buffer_open(CsvStream *source)
{
    CsvBuffer *buffer = csv_stream_stage(source, sizeof *buffer, read_buffered);

    buffer->stream.release = release_buffer;
    return buffer;
}

bool csv_buffer_fill(CsvBuffer *buffer, size_t wanted)
{
    CsvStream *source = buffer->stream.source;
    size_t capacity = buffer->bytes ? BUFFER_SIZE : PEEK_SIZE;

    if (buffer->left >= wanted)
        return true;
    if (buffer->bytes)
        memmove(buffer->bytes, buffer->next, buffer->left);
    if (buffer->capacity < capacity)
        buffer->bytes = source->host->resize(source->host, buffer->bytes, capacity);
    buffer->capacity = capacity;
    buffer->next = buffer->bytes;
    while (buffer->left < wanted && capacity - buffer->left >= CSV_STREAM_MIN_ROOM) {
        size_t size = source->read(source, buffer->bytes + buffer->left, capacity - buffer->left);

        if (size == 0)
            break;
        buffer->left += size;
    }
    return buffer->left >= wanted;
}

static size_t read_without_nuls(CsvStream *stream, char *out, size_t room)
{
    size_t size;

    while ((size = stream->source->read(stream->source, out, room)) > 0) {
        char *end = out + size;
        char *kept = memchr(out, '\0', size);

        if (!kept)
            break;
        for (char *at = kept + 1; at < end;) {
            size_t run = strnlen(at, end - at);

            memmove(kept, at, run);
            kept += run;
            for (at += run; at < end && *at == '\0';)
                at++;
        }
        if (kept > out)
            return kept - out;
    }
    return size;
}

CsvStream *csv_strip_nuls_open(CsvStream *source)
{
    return csv_stream_stage(source, sizeof(CsvStream), read_without_nuls);
}
