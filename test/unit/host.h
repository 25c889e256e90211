/* A host for io/ and infer/ outside the server, and a stream of bytes in memory. */
#ifndef CSV_TEST_HOST_H
#define CSV_TEST_HOST_H

#include <setjmp.h>

#include "io/reader.h"
#include "test/unit/agree.h"

#define MAX_ALLOCATIONS 64

typedef struct TestHost {
    CsvHost host;
    void *allocations[MAX_ALLOCATIONS];
    jmp_buf on_fault;
} TestHost;

static inline void *test_resize(CsvHost *host, void *memory, size_t size)
{
    void **slot = ((TestHost *) host)->allocations;

    while (*slot != memory)
        slot++;
    if (size == 0)
        free(memory);
    return *slot = size ? realloc(memory, size) : NULL;
}

static inline __attribute__((noreturn)) void test_fail(CsvHost *host, CsvFault fault,
                                                       const char *subject)
{
    (void) fault, (void) subject;
    longjmp(((TestHost *) host)->on_fault, 1);
}

static inline TestHost *test_host_create(void)
{
    TestHost *host = calloc(1, sizeof *host);

    host->host = (CsvHost){test_resize, no_poll, test_fail};
    return host;
}

static inline void test_host_free(TestHost *host)
{
    for (int i = 0; i < MAX_ALLOCATIONS; i++)
        free(host->allocations[i]);
    free(host);
}

typedef struct MemoryStream {
    CsvStream stream;
    CsvSpan bytes;
    size_t offset;
    size_t max_read;
} MemoryStream;

static inline size_t read_memory(CsvStream *stream, char *out, size_t room)
{
    MemoryStream *memory = (MemoryStream *) stream;
    size_t size = memory->bytes.size - memory->offset;

    if (room < CSV_STREAM_MIN_ROOM)
        abort();
    size = size < room ? size : room;
    size = size < memory->max_read ? size : memory->max_read;
    memcpy(out, memory->bytes.data + memory->offset, size);
    memory->offset += size;
    return size;
}

static inline MemoryStream *memory_open(CsvHost *host, CsvSpan bytes, size_t max_read)
{
    MemoryStream *memory = csv_host_zeroed(host, sizeof *memory);

    *memory = (MemoryStream){{.read = read_memory, .host = host}, bytes, 0, max_read};
    return memory;
}

/* A reader of plain CSV, which lasts as long as its host. */
static inline void memory_reader_open(CsvReader *reader, CsvHost *host, CsvSpan bytes)
{
    *reader = (CsvReader){host,
                          csv_kernel_best(),
                          {{",", 1}, .quote = '"', .escape = CSV_NO_BYTE},
                          .read_size = 4096,
                          .horizon = 1 << 22};
    csv_reader_attach(reader, &memory_open(host, bytes, SIZE_MAX)->stream, 0);
}

/* The fewest digits that read back as the value. */
static inline int print_double(double value, char *out)
{
    for (int digits = 0;; digits++) {
        int size = snprintf(out, 32, "%.*e", digits, value);

        if (digits == 16 || strtod(out, NULL) == value)
            return size;
    }
}

#endif
