/*
 * Segments of bytes, filed by partition: written by one or several participants, and then read by
 * any of them. A little stays in memory, and the rest goes to temporary files.
 */
#ifndef CSV_EXEC_SPILL_H
#define CSV_EXEC_SPILL_H

#include "lib/stringinfo.h"
#include "nodes/pg_list.h"
#include "storage/sharedfileset.h"

#include "parser/dialect.h"

#define CSV_PARTITION_BITS 6
#define CSV_PARTITIONS (1 << CSV_PARTITION_BITS)
#define CSV_SPILL_HELD 16384

typedef struct CsvSegment {
    int64 offset; /* past CSV_SPILL_HELD, it is in the file */
    int32 size;   /* 0 for none */
    int32 writer;
} CsvSegment;

/* What one participant wrote. It holds no pointers. */
typedef struct CsvRun {
    CsvSegment last[CSV_PARTITIONS]; /* each segment begins with the one before it */
    int64 held_size;
    int64 file_size;
    char held[CSV_SPILL_HELD];
} CsvRun;

typedef struct CsvSpill {
    CsvRun *runs;
    int run_count;
    int own;
    SharedFileSet *file_set; /* NULL for a spill of one participant */
    int id;                  /* within the file set */
    File *files;
    char *buffer;
    size_t buffer_size;
} CsvSpill;

void csv_run_init(CsvRun *run);

CsvSpill *csv_spill_create(void);
CsvSpill *csv_spill_attach(CsvRun *runs, int run_count, int own, SharedFileSet *file_set, int id);

/* Closes the files and frees the spill. */
void csv_spill_close(CsvSpill *spill);

/* Empties a buffer for a segment's bytes to be appended to. */
void csv_segment_begin(StringInfo segment);

/* Files the segment, if it has any bytes, and begins another. */
void csv_spill_write(CsvSpill *spill, int partition, StringInfo segment);

/* Writes a segment that is in no partition, for the caller to keep track of. */
CsvSegment csv_spill_append(CsvSpill *spill, StringInfo segment, CsvSegment earlier);

/* A partition's CsvSegments, each participant's in the order written. */
List *csv_spill_segments(CsvSpill *spill, int partition);

/* The bytes are aligned and padded, may be changed, and last until the next read. */
CsvSpan csv_spill_read(CsvSpill *spill, const CsvSegment *segment);

/* The segment that came before the one whose bytes these are. */
static inline CsvSegment csv_segment_earlier(CsvSpan bytes)
{
    return ((const CsvSegment *) bytes.data)[-1];
}

#endif
