/* A host on malloc and a stream over memory, with which inference runs outside a server. */
#ifndef CSV_TEST_PLAIN_HOST_H
#define CSV_TEST_PLAIN_HOST_H

#include <stdio.h>
#include <stdlib.h>

#include "io/reader.h"

static inline void *plain_resize(CsvHost *host, void *memory, size_t size)
{
    (void) host;
    if (size > 0)
        return realloc(memory, size);
    free(memory);
    return NULL;
}

static inline void plain_poll(void)
{
}

static inline __attribute__((noreturn)) void plain_fail(CsvHost *host, CsvFault fault,
                                                        const char *subject)
{
    (void) host;
    fprintf(stderr, "fault %d: %s\n", fault, subject);
    abort();
}

static CsvHost plain_host = {plain_resize, plain_poll, plain_fail};

typedef struct PlainFile {
    CsvStream stream;
    CsvSpan rest;
    CsvReader reader;
} PlainFile;

static inline size_t plain_read(CsvStream *stream, char *out, size_t room)
{
    CsvSpan *rest = &((PlainFile *) stream)->rest;
    size_t size = rest->size < room ? rest->size : room;

    memcpy(out, rest->data, size);
    *rest = (CsvSpan){rest->data + size, rest->size - (uint32_t) size};
    return size;
}

static inline void plain_open(PlainFile *file, CsvSpan content)
{
    *file = (PlainFile){
        {plain_read, .host = &plain_host},
        content,
        {&plain_host,
         csv_kernel_best(),
         {{",", 1}, .quote = '"', .escape = CSV_NO_BYTE},
         .read_size = 4096,
         .horizon = 1 << 22},
    };
    csv_reader_attach(&file->reader, &file->stream, 0);
}

static inline void plain_close(PlainFile *file)
{
    CsvIndex *index = &file->reader.index;

    free(file->reader.buffer);
    free(index->separators);
    free(index->block_ranks);
    free(index->starts);
    free(index->ends);
    free(index->ranks);
}

/* The fewest digits that read back as the value. */
static inline int plain_print_double(double value, char *out)
{
    for (int digits = 0;; digits++) {
        int size = snprintf(out, 32, "%.*e", digits, value);

        if (digits == 16 || strtod(out, NULL) == value)
            return size;
    }
}

#endif
