/* How a file spells its records, as far as a writer has to follow it. */
#ifndef CSV_TABLE_SHAPE_H
#define CSV_TABLE_SHAPE_H

#include "table/source.h"

typedef struct CsvShape {
    CsvEncoding encoding;
    CsvSpan mark;
    CsvDialect dialect;
    const char *line_end;
    int32 *fields; /* as in CsvLayout */
    uint32 width;
    bool surplus;
    bool compressed;
    bool has_header;
    bool lacks_header; /* it has no rows either, and the table allows one */
    bool has_rows;
    bool misfits;       /* a scan would stop at its first row, for the number of fields */
    bool by_position;   /* its header does not name every column */
    uint64 header_hash; /* of the names */
    uint64 top_size;    /* of the decoded text above the rows */
} CsvShape;

/* That of a file yet to be made. */
CsvShape csv_shape_fresh(const CsvTable *table);

/* Raises as a scan would. It leaves the file open in the source, for the two calls below. */
CsvShape csv_shape_read(CsvSource *source, const CsvFile *file);

/* The decoded text above the rows. */
CsvSpan csv_shape_top(CsvSource *source, const CsvShape *shape);

/* Whether a text is empty, or ends with a line end. */
bool csv_shape_ends_line(const CsvShape *shape, CsvSpan text);

/* Raises unless a record can follow the file's end. True if a line end must come first. */
bool csv_shape_check_end(CsvSource *source, const CsvShape *shape);

/* Whether the rows of one file mean the same at the end of another. */
bool csv_shape_continues(const CsvShape *file, const CsvShape *rows);

#endif
