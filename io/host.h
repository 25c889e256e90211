/*
 * What io/ and infer/ ask of the program that they run in. Any of these calls may leave by longjmp,
 * so the host frees the memory it gave out, and closes the streams that it holds.
 */
#ifndef CSV_IO_HOST_H
#define CSV_IO_HOST_H

#include <stddef.h>

#include "parser/dialect.h"

/* The subject that comes with each fault is named beside it. */
typedef enum CsvFault {
    CSV_FAULT_READ,           /* none; see errno */
    CSV_FAULT_CHANGED,        /* how */
    CSV_FAULT_TRUNCATED,      /* the codec */
    CSV_FAULT_DAMAGED,        /* the codec */
    CSV_FAULT_ZSTD_WINDOW,    /* the limit */
    CSV_FAULT_CONTAINER,      /* what the file is */
    CSV_FAULT_MARK_CONFLICTS, /* the mark's encoding */
    CSV_FAULT_MARK_MISSING,   /* the option's encoding */
    CSV_FAULT_LONG_FOOTER,    /* none */
    CSV_FAULT_NO_MEMORY       /* the library */
} CsvFault;

typedef struct CsvHost CsvHost;
struct CsvHost {
    /* As realloc, but it never returns NULL for a size above 0, and frees for a size of 0. */
    void *(*resize)(CsvHost *host, void *memory, size_t size);
    void (*poll)(void);
    __attribute__((noreturn)) void (*fail)(CsvHost *host, CsvFault fault, const char *subject);
};

static inline void *csv_host_zeroed(CsvHost *host, size_t size)
{
    return memset(host->resize(host, NULL, size ? size : 1), 0, size);
}

static inline void csv_host_free(CsvHost *host, void *memory)
{
    if (memory)
        host->resize(host, memory, 0);
}

#endif
