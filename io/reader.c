#include "io/reader.h"

#define CTRL_Z '\x1A'

/* ASCII that ends no line, so that the padding raises no flag in a kernel. */
#define FILLER '\x01'

/* Read past a chunk to finish its last record, at first. */
#define OVERREAD 2048

#define GUESSES 32

/* A footer is held until the text ends, with any blank lines and comments in and after it. */
#define MAX_FOOTER_RECORDS (1u << 20)
#define MAX_FOOTER_STEP (2u << 20)

/* Text offsets are 32 bits. */
#define MAX_WINDOW (UINT32_C(3) << 30)

static void *resize_array(CsvHost *host, void *array, size_t count, size_t size)
{
    return host->resize(host, array, count * size);
}

static void reserve_records(CsvReader *reader, uint32_t capacity)
{
    CsvIndex *index = &reader->index;

    index->starts = resize_array(reader->host, index->starts, capacity, sizeof(uint32_t));
    index->ends = resize_array(reader->host, index->ends, capacity, sizeof(uint32_t));
    index->ranks = resize_array(reader->host, index->ranks, capacity, sizeof(uint32_t));
    index->capacity = capacity;
}

static void reserve_text(CsvReader *reader, uint64_t size)
{
    CsvHost *host = reader->host;
    CsvIndex *index = &reader->index;
    size_t blocks;

    if (size <= reader->capacity)
        return;
    if (size > MAX_WINDOW)
        host->fail(host, CSV_FAULT_LONG_FOOTER, NULL);
    size += size / 16; /* the tail of the last window will need room too */
    blocks = csv_index_blocks((uint32_t) size);
    reader->buffer =
        host->resize(host, reader->buffer, size + 2 * (size_t) CSV_PADDING + CSV_BLOCK);
    index->separators = resize_array(host, index->separators, blocks, sizeof(uint64_t));
    index->block_ranks = resize_array(host, index->block_ranks, blocks, sizeof(uint32_t));
    reader->capacity = (uint32_t) size;
}

/* Makes room for the text, and aligns it so that no block spans two cache lines. */
static char *reserve(CsvReader *reader, uint64_t size)
{
    size_t old_shift = reader->buffer ? reader->text.data - reader->buffer : 0;
    size_t shift;

    reserve_text(reader, size);
    shift = CSV_PADDING + -(uintptr_t) reader->buffer % CSV_BLOCK;
    if (shift != old_shift) {
        memmove(reader->buffer + shift, reader->buffer + old_shift, reader->text.size);
        memset(reader->buffer, FILLER, shift);
    }
    reader->text.data = reader->buffer + shift;
    return reader->buffer + shift;
}

/* Appends about `wanted` bytes, and at least `least`; false if the stream ended first. */
static bool append(CsvReader *reader, uint32_t least, uint32_t wanted)
{
    CsvText *text = &reader->text;
    uint64_t enough = (uint64_t) text->size + least;
    uint64_t full = (uint64_t) text->size + wanted + CSV_STREAM_MIN_ROOM;
    char *data = reserve(reader, full);
    size_t size = 1;

    while (text->size < enough && size > 0) {
        size = reader->stream->read(reader->stream, data + text->size, full - text->size);
        text->size += (uint32_t) size;
    }
    memset(data + text->size, FILLER, CSV_PADDING);
    return size > 0;
}

static void fill(CsvReader *reader, uint32_t least, uint32_t wanted)
{
    CsvText *text = &reader->text;

    if (append(reader, least, wanted))
        return;
    text->end = CSV_TEXT_ENDS;
    if (text->size > 0 && text->data[text->size - 1] == CTRL_Z)
        text->size--;
}

static void restart_index(CsvReader *reader, uint32_t start)
{
    csv_index_reset(&reader->index, start);
    reader->count = 0;
    reader->next = reader->known_at = start;
    reader->known_lines = 0;
    reader->abandoned = false;
}

void csv_reader_attach(CsvReader *reader, CsvStream *stream, uint64_t size_hint)
{
    reader->stream = stream;
    reader->text = (CsvText){reader->text.data, 0, CSV_TEXT_CONTINUES, reader->host->poll};
    reader->offset = 0;
    reader->line = 1;
    if (!reader->index.starts)
        reserve_records(reader, CSV_INDEX_SPARE + 256);
    reserve(reader, CSV_STREAM_MIN_ROOM);
    restart_index(reader, 0);
    if (size_hint > 0) {
        uint32_t wanted = size_hint < reader->read_size ? size_hint + 1 : reader->read_size;

        fill(reader, reader->eager ? 1 : wanted, wanted);
    }
}

void csv_reader_release(CsvReader *reader)
{
    const CsvIndex *index = &reader->index;
    void *arrays[] = {reader->buffer, index->separators, index->block_ranks,
                      index->starts,  index->ends,       index->ranks};

    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        csv_host_free(reader->host, arrays[i]);
    reader->index = (CsvIndex){NULL};
    reader->buffer = NULL;
    reader->text.size = reader->capacity = reader->count = 0;
}

static bool grow_by(CsvReader *reader, uint32_t from, uint32_t step)
{
    uint32_t held = reader->text.size - from;
    uint32_t wanted = held > step ? held : step;

    /* A record of just the horizon's size is whole once its CRLF and another byte are in. */
    if (reader->text.end == CSV_TEXT_ENDS || held >= reader->horizon + 3)
        return false;
    if (wanted > reader->horizon + 3 - held && wanted > step)
        wanted = reader->horizon + 3 - held;
    fill(reader, reader->eager && held < step ? 1 : wanted, wanted);
    return true;
}

bool csv_reader_grow(CsvReader *reader, uint32_t from)
{
    return grow_by(reader, from, reader->read_size);
}

/* Whole blocks go, so that the text stays aligned with its file, which makes reads faster. */
void csv_reader_discard(CsvReader *reader)
{
    CsvText *text = &reader->text;
    uint32_t dropped = reader->next < 2 ? 0 : (reader->next - 2) / CSV_BLOCK * CSV_BLOCK;

    text->size -= dropped;
    memmove((char *) text->data, text->data + dropped, text->size + CSV_PADDING);
    reader->offset += dropped;
    restart_index(reader, reader->next - dropped);
}

/* Stops before a record that passes the horizon, even where the window happens to hold it all. */
static void index_to(CsvReader *reader, uint32_t stop)
{
    CsvIndex *index = &reader->index;
    uint32_t record = index->count;

    while (!csv_index_extend(index, reader->kernel, &reader->dialect, &reader->text, stop))
        reserve_records(reader, index->capacity * 2);
    for (; reader->text.size > reader->horizon && record < index->count; record++)
        if (index->ends[record] - index->starts[record] > reader->horizon)
            index->count = record;
}

bool csv_reader_is_comment(const CsvReader *reader, uint32_t record)
{
    return csv_marker_at(&reader->dialect.comment, reader->text.data + reader->index.starts[record],
                         reader->text.data + reader->index.ends[record]);
}

bool csv_reader_is_blank(const CsvReader *reader, uint32_t record)
{
    uint32_t start = reader->index.starts[record];

    return csv_span_trim((CsvSpan){reader->text.data + start, reader->index.ends[record] - start})
               .size == 0;
}

/* The number of indexed records that have a whole footer's worth of records after them. */
static uint32_t before_footer(const CsvReader *reader)
{
    uint32_t count = reader->index.count;

    for (uint32_t left = reader->footer; left > 0 && count > 0;) {
        if (reader->index.count - --count > MAX_FOOTER_RECORDS)
            reader->host->fail(reader->host, CSV_FAULT_LONG_FOOTER, NULL);
        left -= !csv_reader_is_blank(reader, count) && !csv_reader_is_comment(reader, count);
    }
    return count;
}

/* As much again as the records from `first` on, so that a footer is not indexed many times over. */
static uint32_t footer_step(const CsvReader *reader, uint32_t first, uint32_t least)
{
    const CsvIndex *index = &reader->index;
    uint32_t held = index->starts[index->count] - index->starts[first];

    held = held < MAX_FOOTER_STEP ? held : MAX_FOOTER_STEP;
    return held > least ? held : least;
}

/* Indexes at least one more record, reading `step` bytes or more if it must. */
static CsvReadResult index_more(CsvReader *reader, uint32_t step)
{
    CsvIndex *index = &reader->index;
    uint32_t count = index->count;
    uint32_t start = index->starts[count];
    uint32_t stop = start + step + step / 16;

    do {
        index_to(reader, stop);
        if (index->count > count)
            return CSV_READ_RECORDS;
    } while (grow_by(reader, start, step));
    if (reader->text.end == CSV_TEXT_ENDS)
        return start < reader->text.size ? CSV_READ_OVERLONG : CSV_READ_END;
    reader->text.end = CSV_TEXT_ABANDONED;
    index_to(reader, start);
    reader->text.end = CSV_TEXT_CONTINUES;
    reader->abandoned = true;
    return index->count > count ? CSV_READ_RECORDS : CSV_READ_OVERLONG;
}

CsvReadResult csv_reader_advance(CsvReader *reader)
{
    CsvReadResult result = CSV_READ_RECORDS;
    bool drained = reader->count > 0 && reader->text.size - reader->next < reader->read_size / 2;

    reader->line = csv_reader_line(reader, reader->count);
    /* What is left of a window that a long record enlarged is read where it lies. */
    if (reader->next >= reader->text.size - reader->next)
        csv_reader_discard(reader);
    else
        restart_index(reader, reader->next);
    if (drained && !reader->eager)
        csv_reader_grow(reader, reader->next);
    while (result == CSV_READ_RECORDS && (reader->count = before_footer(reader)) == 0)
        result = index_more(reader, footer_step(reader, 0, reader->read_size));
    reader->next = reader->index.starts[reader->count];
    return result;
}

static uint32_t lines_between(const CsvReader *reader, uint32_t from, uint32_t to)
{
    return reader->kernel->count_lines(reader->text.data + from, to - from,
                                       reader->index.saw & CSV_SAW_CR ? reader->dialect.line_end
                                                                      : CSV_LINE_END_LF);
}

uint64_t csv_reader_line(CsvReader *reader, uint32_t record)
{
    uint32_t at = reader->index.starts[record];

    if (!(reader->index.saw & CSV_SAW_INNER_BREAKS))
        return reader->line + record;
    if (at < reader->known_at)
        reader->known_lines -= lines_between(reader, at, reader->known_at);
    else
        reader->known_lines += lines_between(reader, reader->known_at, at);
    reader->known_at = at;
    return reader->line + reader->known_lines;
}

uint64_t csv_reader_line_at(CsvReader *reader, uint32_t record, uint32_t at)
{
    return csv_reader_line(reader, record) +
           lines_between(reader, reader->index.starts[record], at);
}

uint32_t csv_reader_load_chunk(CsvReader *reader)
{
    uint32_t wanted = reader->read_size + CSV_STREAM_MIN_ROOM;

    while (append(reader, wanted, wanted))
        wanted = reader->read_size / 4 + 1;
    return reader->text.size;
}

/* Whether the two records at `start` are sound. Text inside quotes seldom looks so. */
static bool looks_like_records(const CsvReader *reader, const CsvText *text, uint32_t start,
                               uint32_t fields)
{
    for (int i = 0; i < 2; i++) {
        CsvRecord record = csv_grammar_record(&reader->dialect, text, start, NULL, NULL);

        if (record.kind == CSV_RECORD_INCOMPLETE)
            return true;
        if (record.kind != CSV_RECORD_FIELDS || record.fields != fields)
            return false;
        start = record.next;
    }
    return true;
}

void csv_reader_guess_chunk(CsvReader *reader, uint32_t size, uint32_t fields)
{
    CsvRecord first = csv_grammar_line(reader->dialect.line_end, &reader->text, 0);
    CsvRecord line = first;
    int tries = 0;

    if (first.kind == CSV_RECORD_INCOMPLETE)
        return;
    while (line.kind != CSV_RECORD_INCOMPLETE && ++tries < GUESSES) {
        CsvText near = reader->text;

        if (near.size - line.next > 4 * OVERREAD)
            near.size = line.next + 4 * OVERREAD;
        if (looks_like_records(reader, &near, line.next, fields)) {
            first = line;
            break;
        }
        line = csv_grammar_line(reader->dialect.line_end, &reader->text, line.next);
    }
    restart_index(reader, first.next);
    index_to(reader, size);
}

CsvReadResult csv_reader_settle_chunk(CsvReader *reader, uint32_t size, uint32_t start,
                                      uint64_t line)
{
    CsvIndex *index = &reader->index;
    CsvReadResult result = CSV_READ_RECORDS;
    uint32_t owned;

    if (index->starts[0] != start)
        restart_index(reader, start);
    reader->line = line;
    index_to(reader, size);
    while (result == CSV_READ_RECORDS && index->starts[index->count] <= size)
        result = index_more(reader, OVERREAD);
    for (owned = index->count; owned > 0 && index->starts[owned - 1] > size;)
        owned--;
    while (result == CSV_READ_RECORDS && before_footer(reader) < owned)
        result = index_more(reader, footer_step(reader, owned, OVERREAD));
    reader->count = before_footer(reader) < owned ? before_footer(reader) : owned;
    reader->owned = owned;
    reader->next = index->starts[owned];
    return result == CSV_READ_OVERLONG ? result : CSV_READ_RECORDS;
}
