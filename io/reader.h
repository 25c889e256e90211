/*
 * The one refill loop: a window of text from a stream, and an index of its records. The reader owns
 * both, and each call that reads may move them. It does not own the stream.
 */
#ifndef CSV_IO_READER_H
#define CSV_IO_READER_H

#include "io/stream.h"
#include "parser/index.h"

typedef struct CsvReader {
    /* Set by the caller: */
    CsvHost *host;
    const CsvKernel *kernel;
    CsvDialect dialect;
    uint32_t read_size;
    uint32_t horizon; /* the most that is held of one record */
    uint32_t footer;  /* records at the end that are not handed out */
    bool eager;       /* the stream is slow: take what it has */

    CsvStream *stream;
    CsvText text;
    CsvIndex index;
    uint32_t count;  /* the index's records that are the caller's */
    uint32_t owned;  /* those of a chunk, with any that are in the footer */
    uint32_t next;   /* where the records after them begin */
    uint64_t offset; /* of the text within the stream */
    bool abandoned;  /* a quote was taken as unclosed because the horizon was reached */

    /* The physical line on which the first record starts. */
    uint64_t line;
    uint32_t known_at;
    uint64_t known_lines;

    char *buffer;
    uint32_t capacity;
} CsvReader;

/* Starts on a stream, at line 1, with an empty window. `size_hint` spares a small file's memory. */
void csv_reader_attach(CsvReader *reader, CsvStream *stream, uint64_t size_hint);

/* Frees its text and its index, until it is attached again. */
void csv_reader_release(CsvReader *reader);

/* Reads more, at least doubling the text after `from`. False at the end, or at the horizon. */
bool csv_reader_grow(CsvReader *reader, uint32_t from);

/* Takes a record at `start` that passes the horizon as incomplete, however much of it is held. */
static inline CsvRecord csv_reader_limit(const CsvReader *reader, uint32_t start, CsvRecord record)
{
    if (record.end > start && record.end - start > reader->horizon)
        record.kind = CSV_RECORD_INCOMPLETE;
    return record;
}

/* Drops the text before `next`, all but the last line end and up to a block more. */
void csv_reader_discard(CsvReader *reader);

typedef enum CsvReadResult {
    CSV_READ_RECORDS,
    CSV_READ_END,
    CSV_READ_OVERLONG /* the record at index.starts[index.count] passes the horizon */
} CsvReadResult;

/* Moves on to the records at `next`. */
CsvReadResult csv_reader_advance(CsvReader *reader);

/* The line on which an indexed record, or the one after the last, starts. */
uint64_t csv_reader_line(CsvReader *reader, uint32_t record);

/* The line of any position in a record. */
uint64_t csv_reader_line_at(CsvReader *reader, uint32_t record, uint32_t at);

/* Whether a record is a comment, or holds only spaces. */
bool csv_reader_is_comment(const CsvReader *reader, uint32_t record);
bool csv_reader_is_blank(const CsvReader *reader, uint32_t record);

/*
 * One chunk of a file that several processes share. Its records are those that start in it, or just
 * at its end. In this order:
 *
 *   load      reads until the stream reports the chunk's end, and returns the text's size;
 *   guess     indexes from a likely first record, reading nothing;
 *   settle    takes the true start and, once the stream runs on, completes the last record.
 */
uint32_t csv_reader_load_chunk(CsvReader *reader);
void csv_reader_guess_chunk(CsvReader *reader, uint32_t size, uint32_t fields);
CsvReadResult csv_reader_settle_chunk(CsvReader *reader, uint32_t size, uint32_t start,
                                      uint64_t line);

#endif
