/*
 * Segments of bytes, filed by partition: written by one or several participants, and then read by
 * any of them. A little stays in memory, and the rest goes to temporary files.
 */
#ifndef CSV_EXEC_SPILL_H
#define CSV_EXEC_SPILL_H

#include "lib/stringinfo.h"
#include "nodes/pg_list.h"
#include "storage/sharedfileset.h"

#include "exec/vector.h"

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

    MemoryContext memory;
    int segment_size;
    StringInfoData open[CSV_PARTITIONS]; /* being filled; the data is NULL until it is */
    List *unread;                        /* the CsvSegments of the partition that is being read */
} CsvSpill;

void csv_run_init(CsvRun *run);

CsvSpill *csv_spill_create(void);
CsvSpill *csv_spill_attach(CsvRun *runs, int run_count, int own, SharedFileSet *file_set, int id);

/* Closes the files and frees the spill. */
void csv_spill_close(CsvSpill *spill);

static inline int csv_partition_of_hash(uint64 hash, int level)
{
    return (int) (hash >> (64 - CSV_PARTITION_BITS * (level + 1)) & (CSV_PARTITIONS - 1));
}

/*
 * A record is written to a partition in parts, each of whole words, and then ended. Once all are,
 * the spill is finished, and can be read a partition at a time.
 */
void csv_spill_enlarge(CsvSpill *spill, int partition, size_t size);
void csv_spill_file(CsvSpill *spill, int partition);

CSV_INLINE char *csv_spill_take(CsvSpill *spill, int partition, size_t size)
{
    StringInfo segment = &spill->open[partition];

    if (CSV_UNLIKELY((size_t) (segment->maxlen - segment->len) <= size))
        csv_spill_enlarge(spill, partition, size);
    segment->len += (int) size;
    return segment->data + segment->len - size;
}

CSV_INLINE void csv_spill_end_record(CsvSpill *spill, int partition)
{
    if (CSV_UNLIKELY(spill->open[partition].len >= spill->segment_size))
        csv_spill_file(spill, partition);
}

void csv_spill_finish(CsvSpill *spill);

/* Each participant's records come in the order written, a segment at a time; false at the end. */
void csv_spill_open(CsvSpill *spill, int partition);
bool csv_spill_next(CsvSpill *spill, CsvSpan *records);

/* These write what a cell points at, and point the cell at it when it is read back. */
CSV_INLINE void csv_spill_put_reference(CsvSpill *spill, int partition, const CsvType *type,
                                        CsvCell cell)
{
    size_t size = csv_cell_size(type, cell);

    (void) csv_copy_words(csv_spill_take(spill, partition, MAXALIGN(size)), cell.value.text, size);
}

CSV_INLINE void csv_spill_link_reference(const CsvType *type, CsvCell *cell, char **at)
{
    cell->value.text = *at;
    *at += MAXALIGN(csv_cell_size(type, *cell));
}

/* For a segment that is in no partition: empties a buffer for its bytes, and then writes it. */
void csv_segment_begin(StringInfo segment);
CsvSegment csv_spill_append(CsvSpill *spill, StringInfo segment, CsvSegment earlier);

/* The bytes are aligned and padded, may be changed, and last until the next read. */
CsvSpan csv_spill_read(CsvSpill *spill, const CsvSegment *segment);

/* The segment that came before the one whose bytes these are. */
static inline CsvSegment csv_segment_earlier(CsvSpan bytes)
{
    return ((const CsvSegment *) bytes.data)[-1];
}

#endif
