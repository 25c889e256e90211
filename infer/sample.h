/* The top of a file, split into cells under one dialect. */
#ifndef CSV_INFER_SAMPLE_H
#define CSV_INFER_SAMPLE_H

#include "infer/look.h"
#include "io/reader.h"

/* The one prefix that is taken for a comment without being asked. */
#define CSV_USUAL_COMMENT "#"

typedef struct CsvSampleCell {
    CsvSpan text; /* without its quotes, but with its escapes */
    CsvLook look;
    bool quoted;
    bool padded; /* a space comes first */
} CsvSampleCell;

typedef struct CsvSampleRecord {
    uint32_t start; /* in the text */
    uint32_t end;
    uint32_t next;
    uint32_t width;
    uint32_t filled;
    uint32_t first_cell;
    uint32_t cell_count; /* fewer than its width if that is huge */
    /* Where a quote is broken, the record is split as if nothing were quoted. */
    CsvRecordKind kind;
    bool remark; /* starts with CSV_USUAL_COMMENT */
} CsvSampleRecord;

/* Zero it and set `host` before the first use. Its memory is the host's, and is reused. */
typedef struct CsvSample {
    CsvHost *host;
    CsvText text;
    uint32_t start;

    CsvDialect dialect;
    CsvSampleRecord *records; /* without blank lines, and the dialect's comments */
    uint32_t count;
    uint32_t remarks;
    uint32_t width; /* the commonest, of records that are not remarks; see csv_sample_split */

    CsvSampleCell *cells;
    uint32_t cell_count;
    uint32_t record_capacity;
    uint32_t cell_capacity;
} CsvSample;

/* Reads enough from the reader's `next` on to judge by. It lasts until the reader reads again. */
void csv_sample_take(CsvSample *sample, CsvReader *reader);

/* Lines of one field may be titles or notes, so they set the width only if they far outnumber. */
void csv_sample_split(CsvSample *sample, const CsvDialect *dialect);

static inline const CsvSampleCell *csv_sample_cells(const CsvSample *sample,
                                                    const CsvSampleRecord *record)
{
    return sample->cells + record->first_cell;
}

static inline CsvSpan csv_sample_line(const CsvSample *sample, const CsvSampleRecord *record)
{
    return (CsvSpan){sample->text.data + record->start, record->end - record->start};
}

#endif
