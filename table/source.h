/*
 * One file of a table at a time, open for reading: its descriptor, its stack of streams, its reader
 * and its layout. All of it is released with the memory context that the source was made in.
 */
#ifndef CSV_TABLE_SOURCE_H
#define CSV_TABLE_SOURCE_H

#include <setjmp.h>

#include "table/encoding.h"
#include "table/files.h"

typedef struct CsvSource {
    CsvHost host;
    MemoryContext memory;
    MemoryContextCallback cleanup;
    const CsvTable *table;
    const char *root;
    uint64 bytes_read;
    sigjmp_buf *on_fault; /* if set, a fault of the file jumps here instead of raising */

    const CsvFile *file;
    int fd;
    CsvStream *stream;
    CsvFileStream *raw; /* NULL for a program */
    CsvBuffer *raw_buffer;
    bool compressed;
    CsvEncoding encoding;
    uint32 mark_size;
    CsvByteMap *byte_map;

    CsvReader reader;
    CsvLayout layout;
    /* Of the first data record, in the decoded text: */
    uint64 data_offset;
    uint64 data_line;
} CsvSource;

CsvSource *csv_source_create(const CsvTable *table, const char *root);

/* Opens an observed file and finds its codec and encoding. The file that is open stays open. */
void csv_source_open(CsvSource *source, const CsvFile *file);

/* Starts the reader at the top of the open file, with a first read of about `size` bytes. */
void csv_source_start(CsvSource *source, uint64 size);

/* Then reads its layout. Returns what is wrong with it; see csv_source_check_layout. */
CsvLayoutProblem csv_source_read_layout(CsvSource *source);

/* Whether the open file can be entered in the middle. */
bool csv_source_can_seek(const CsvSource *source);

/* Starts the reader on the characters between two offsets, and loads them; returns their size. */
uint32 csv_source_load(CsvSource *source, uint64 start, uint64 end);

void csv_source_close(CsvSource *source);

/* After its last record. It keeps its file and its buffers for a rescan, unless many others do. */
void csv_source_rest(CsvSource *source);

/* Where the encoding in force came from: table, server, wrapper, mark or default. */
const char *csv_source_encoding_origin(const CsvSource *source);

/* Whether the options let a record of the open file have this many fields. */
static inline bool csv_source_allows_width(const CsvSource *source, uint32 fields)
{
    const CsvOptions *options = &source->table->options;
    uint32 expected = source->layout.width + source->layout.surplus;

    if (fields > expected)
        return options->long_rows_truncate || source->layout.width == 0;
    return fields == expected || options->short_rows_null;
}

#endif
