/* However a text is cut into reads and chunks, it has the same layout, records and lines. */
#ifndef CSV_TEST_READING_H
#define CSV_TEST_READING_H

#include "io/layout.h"
#include "parser/hash.h"
#include "test/unit/host.h"

typedef struct Reading {
    CsvSpan text;
    CsvDialect dialect;
    CsvLayoutRules rules;
    uint32_t footer;
    uint32_t horizon;
    bool strip_nuls;
} Reading;

typedef enum Manner {
    STREAMED,
    EAGER,
    CHUNKED
} Manner;

static inline uint64_t digest_of(uint64_t digest, uint64_t value)
{
    return csv_hash_mix(digest + 1, value);
}

static inline uint64_t digest_records(uint64_t digest, CsvReader *reader)
{
    const CsvIndex *index = &reader->index;

    for (uint32_t i = 0; i < reader->count; i++) {
        CsvSpan record = {reader->text.data + index->starts[i], index->ends[i] - index->starts[i]};

        digest = digest_of(digest, csv_hash_text(record));
        digest = digest_of(digest, csv_index_fields(index, i));
        digest = digest_of(digest, csv_reader_line(reader, i));
        digest = digest_of(
            digest, !(index->saw & CSV_SAW_NON_ASCII) && !csv_reader_is_comment(reader, i) &&
                        reader->kernel->valid_prefix(record.data, record.size) < record.size);
    }
    return digest;
}

/* The steps of a parallel scan, taken in turn. */
static inline uint64_t digest_chunks(uint64_t digest, CsvReader *reader, MemoryStream *memory,
                                     uint32_t fields)
{
    const uint32_t total = memory->bytes.size, chunk = reader->read_size;
    uint64_t start = reader->offset + reader->next, line = reader->line;

    for (uint32_t from = 0; from < total; from += chunk) {
        uint32_t size;

        memory->offset = from;
        memory->bytes.size = total - from < chunk ? total : from + chunk;
        csv_reader_attach(reader, reader->stream, 0);
        size = csv_reader_load_chunk(reader);
        memory->bytes.size = total;
        if (from > 0)
            csv_reader_guess_chunk(reader, size, fields);
        if (start <= size) {
            if (csv_reader_settle_chunk(reader, size, (uint32_t) start, line) == CSV_READ_OVERLONG)
                break;
            digest = digest_records(digest, reader);
            start = reader->next > size ? reader->next : size + 1;
            line = csv_reader_line(reader, reader->owned);
        }
        start -= size;
    }
    return digest;
}

static inline uint64_t digest_reading(const Reading *reading, Manner manner, uint32_t read_size)
{
    TestHost *host = test_host_create();
    MemoryStream *memory = memory_open(&host->host, reading->text, read_size);
    CsvReader reader = {.host = &host->host,
                        .kernel = csv_kernel_best(),
                        .dialect = reading->dialect,
                        .read_size = read_size,
                        .horizon = reading->horizon,
                        .footer = reading->footer,
                        .eager = manner == EAGER};
    CsvLayout layout = {0};
    CsvLayoutProblem problem;
    uint64_t digest;

    csv_reader_attach(&reader,
                      reading->strip_nuls ? csv_strip_nuls_open(&memory->stream) : &memory->stream,
                      reading->text.size + 1);
    problem = csv_layout_read(&layout, &reader, &reading->rules);
    digest = digest_of(digest_of(problem, layout.line), layout.signature);
    digest = digest_of(digest, layout.width * 4 + layout.surplus * 2 + layout.has_header);
    for (int i = 0; i < reading->rules.count; i++)
        digest = digest_of(digest, layout.fields[i]);
    if (problem == CSV_LAYOUT_FINE && manner == CHUNKED)
        digest = digest_chunks(digest, &reader, memory, layout.width + layout.surplus);
    while (problem == CSV_LAYOUT_FINE && manner != CHUNKED &&
           csv_reader_advance(&reader) == CSV_READ_RECORDS)
        digest = digest_records(digest, &reader);
    test_host_free(host);
    return digest;
}

/* How much is held past the horizon depends on the reads, so only a text within it has to agree. */
static inline bool readings_agree(const Reading *reading, uint32_t read_size)
{
    uint64_t whole = digest_reading(reading, STREAMED, reading->text.size + 1);
    bool ok = true;

    for (Manner manner = STREAMED; manner <= CHUNKED; manner++)
        ok &= digest_reading(reading, manner, read_size) == whole;
    return ok || reading->horizon < reading->text.size;
}

#endif
