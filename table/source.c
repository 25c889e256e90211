#include "postgres.h"

#include <fcntl.h>
#include <unistd.h>

#include "miscadmin.h"
#include "storage/fd.h"
#include "utils/memutils.h"

#include "io/container.h"
#include "table/access.h"
#include "table/problem.h"
#include "table/program.h"
#include "table/settings.h"
#include "table/source.h"

/* How far a tolerant scan looks for a record's end, so that it can skip a long record whole. */
#define TOLERANT_HORIZON (64 * 1024 * 1024)

/* The owner of each chunk reads a footer's worth of records past it, while the others wait. */
#define MAX_SPLIT_FOOTER 1000

/* Past this many open files, as with a table of many partitions, a finished scan keeps nothing. */
#define MAX_IDLE_FILES 32

static int open_files;

static void *host_resize(CsvHost *host, void *memory, size_t size)
{
    if (size == 0) {
        pfree(memory);
        return NULL;
    }
    return memory ? repalloc_huge(memory, size)
                  : MemoryContextAllocHuge(((CsvSource *) host)->memory, size);
}

static void host_poll(void)
{
    CHECK_FOR_INTERRUPTS();
}

static __attribute__((noreturn)) void host_fail(CsvHost *host, CsvFault fault, const char *subject)
{
    CsvSource *source = (CsvSource *) host;

    if (source->on_fault)
        siglongjmp(*source->on_fault, 1);
    csv_fault_raise(source, fault, subject);
}

static void close_streams(CsvSource *source)
{
    csv_stream_close(source->stream);
    source->stream = NULL;
    source->raw = NULL;
}

void csv_source_close(CsvSource *source)
{
    close_streams(source);
    if (source->fd >= 0) {
        close(source->fd);
        ReleaseExternalFD();
        open_files--;
    }
    source->fd = -1;
    source->file = NULL;
}

void csv_source_rest(CsvSource *source)
{
    if (open_files <= MAX_IDLE_FILES)
        return;
    csv_source_close(source);
    csv_reader_release(&source->reader);
}

static void clean_up(void *source)
{
    csv_source_close(source);
}

CsvSource *csv_source_create(const CsvTable *table, const char *root)
{
    const CsvOptions *options = &table->options;
    CsvSource *source = palloc0(sizeof *source);

    source->host = (CsvHost){host_resize, host_poll, host_fail};
    source->memory = CurrentMemoryContext;
    source->table = table;
    source->root = root;
    source->fd = -1;
    source->reader = (CsvReader){
        .host = &source->host,
        .kernel = csv_kernel_in_force(),
        .read_size = csv_chunk_size,
        .horizon = options->on_error == CSV_ON_ERROR_STOP
                       ? options->max_record_size
                       : Max(options->max_record_size, TOLERANT_HORIZON),
        .footer = options->skip_footer,
        .eager = options->program != NULL,
    };
    /* PostgreSQL's own descriptors close with a savepoint, or reopen by name. */
    source->cleanup = (MemoryContextCallback){clean_up, source};
    MemoryContextRegisterResetCallback(source->memory, &source->cleanup);
    return source;
}

static void open_descriptor(CsvSource *source)
{
    if (AcquireExternalFD()) {
        source->fd = csv_file_open(source->root, source->file);
        open_files += source->fd >= 0;
        if (source->fd >= 0)
            return;
        ReleaseExternalFD();
    }
    host_fail(&source->host, CSV_FAULT_READ, NULL);
}

static CsvBuffer *push_buffer(CsvSource *source)
{
    CsvBuffer *buffer = csv_buffer_open(source->stream);

    source->stream = &buffer->stream;
    return buffer;
}

/* Returns the buffer from which the file's text comes, still in its encoding. */
static CsvBuffer *push_codec(CsvSource *source)
{
    CsvBuffer *buffer = source->raw_buffer = push_buffer(source);
    const CsvContainer *container = csv_container_detect(buffer, source->file->path);

    source->compressed = container && container->open;
    if (source->compressed) {
        source->stream = container->open(buffer);
        buffer = push_buffer(source);
        container = csv_container_detect(buffer, "");
    }
    if (container)
        host_fail(&source->host, CSV_FAULT_CONTAINER, container->description);
    return buffer;
}

/* Whether a mark fits the table's encoding. "UTF-16" takes either order. */
static bool mark_fits(const CsvMark *mark, const CsvEncoding *encoding)
{
    return encoding->needs_mark ? (int) mark->bytes.size == encoding->unit
                                : strcmp(mark->encoding, encoding->name) == 0;
}

static void settle_encoding(CsvSource *source, CsvBuffer *buffer)
{
    const char *option = source->table->options.encoding;
    const CsvMark *conflicting = NULL;

    /* A single-byte encoding has no mark that could have changed it. */
    if (!source->byte_map)
        source->encoding = csv_options_encoding(&source->table->options);
    source->mark_size = 0;
    for (const CsvMark *mark = csv_marks; mark->encoding; mark++) {
        if (buffer->left < mark->bytes.size ||
            memcmp(buffer->next, mark->bytes.data, mark->bytes.size) != 0)
            continue;
        if (!option || mark_fits(mark, &source->encoding)) {
            source->encoding = csv_encoding_resolve(mark->encoding);
            source->mark_size = mark->bytes.size;
            csv_buffer_consume(buffer, source->mark_size);
            return;
        }
        conflicting = conflicting ? conflicting : mark;
    }
    if (conflicting)
        host_fail(&source->host, CSV_FAULT_MARK_CONFLICTS, conflicting->encoding);
    if (source->encoding.needs_mark && buffer->left > 0)
        host_fail(&source->host, CSV_FAULT_MARK_MISSING, source->encoding.name);
}

static void push_decoder(CsvSource *source, CsvBuffer *buffer)
{
    CsvConverter *converter;

    if (source->encoding.kind == CSV_ENCODING_SINGLE_BYTE) {
        if (!source->byte_map) {
            source->byte_map = MemoryContextAlloc(source->memory, sizeof *source->byte_map);
            csv_encoding_map(&source->encoding, source->byte_map);
        }
        source->stream = csv_decode_bytes_open(buffer, source->byte_map);
    } else if (source->encoding.kind != CSV_ENCODING_UTF8) {
        source->stream = csv_decode_open(buffer, &converter);
        csv_encoding_open(&source->encoding, converter);
    }
    if (source->table->options.strip_nuls)
        source->stream = csv_strip_nuls_open(source->stream);
}

void csv_source_open(CsvSource *source, const CsvFile *file)
{
    CsvBuffer *buffer;

    if (source->file != file)
        csv_source_close(source);
    close_streams(source);
    source->file = file;
    if (source->table->options.program) {
        source->stream = csv_program_open(&source->host, file->path, &source->bytes_read);
    } else {
        if (source->fd < 0)
            open_descriptor(source);
        source->raw = csv_file_stream_open(&source->host, source->fd, &file->state,
                                           (size_t) source->reader.read_size + CSV_STREAM_MIN_ROOM,
                                           &source->bytes_read);
        source->stream = &source->raw->stream;
    }
    buffer = push_codec(source);
    settle_encoding(source, buffer);
    push_decoder(source, buffer);
}

void csv_source_start(CsvSource *source, uint64 size)
{
    CsvReader *reader = &source->reader;
    const CsvSpan *mark = &csv_marks[0].bytes;

    reader->dialect = csv_options_dialect(&source->table->options);
    csv_reader_attach(reader, source->stream, size + 1);
    /* GB18030 and UTF-7 have marks too, which show only once decoded. */
    if (source->mark_size == 0 && reader->text.size >= mark->size &&
        memcmp(reader->text.data, mark->data, mark->size) == 0)
        reader->next = mark->size;
}

CsvLayoutProblem csv_source_read_layout(CsvSource *source)
{
    CsvReader *reader = &source->reader;
    CsvLayoutProblem problem = csv_layout_read(&source->layout, reader, &source->table->rules);

    source->data_offset = reader->offset + reader->next;
    source->data_line = reader->line;
    return problem;
}

bool csv_source_can_seek(const CsvSource *source)
{
    return source->raw && !source->compressed && source->encoding.kind != CSV_ENCODING_MULTI_BYTE &&
           source->table->options.skip_footer <= MAX_SPLIT_FOOTER;
}

/*
 * The first edge between two characters at or after an offset. UTF-8 is not decoded, so any
 * will do.
 */
static uint64 character_edge(CsvSource *source, uint64 offset)
{
    int unit = source->encoding.unit;
    unsigned char bytes[2];

    offset = Max(TYPEALIGN64(unit, offset), source->mark_size);
    if (unit == 2 && offset > source->mark_size &&
        pread(source->fd, bytes, 2, (off_t) offset) == 2 &&
        (bytes[strcmp(source->encoding.name, "UTF-16LE") == 0] & 0xFC) == 0xDC)
        offset += 2; /* the second half of a surrogate pair */
    return Min(offset, source->file->state.size);
}

uint32 csv_source_load(CsvSource *source, uint64 start, uint64 end)
{
    uint32 size;

    csv_buffer_consume(source->raw_buffer, source->raw_buffer->left);
    source->raw->offset = character_edge(source, start);
    source->raw->limit = character_edge(source, end);
    csv_reader_attach(&source->reader, source->stream, 0);
    size = csv_reader_load_chunk(&source->reader);
    source->raw->limit = source->file->state.size;
    return size;
}

const char *csv_source_encoding_origin(const CsvSource *source)
{
    const CsvOptions *options = &source->table->options;

    if (options->encoding)
        return csv_scope_name(options->encoding_scope);
    return source->mark_size > 0 ? "mark" : "default";
}
