/* What a call of a window function asks for, as far as the scan can give it. */
#ifndef CSV_EXEC_WINDOW_CALL_H
#define CSV_EXEC_WINDOW_CALL_H

#include "nodes/parsenodes.h"

typedef enum CsvWindowKind {
    CSV_WINDOW_ROW_NUMBER,
    CSV_WINDOW_RANK,
    CSV_WINDOW_DENSE_RANK,
    CSV_WINDOW_PERCENT_RANK,
    CSV_WINDOW_CUME_DIST,
    CSV_WINDOW_NTILE,
    CSV_WINDOW_LEAD, /* and lag */
    /* These have a frame: */
    CSV_WINDOW_NTH_VALUE,
    CSV_WINDOW_LAST_VALUE,
    CSV_WINDOW_AGGREGATE
} CsvWindowKind;

/* Further than any row, and still safe to add to a position. */
#define CSV_UNBOUNDED (INT64CONST(1) << 62)

typedef enum CsvBoundKind {
    CSV_BOUND_ROWS,
    CSV_BOUND_PEERS,
    CSV_BOUND_VALUE
} CsvBoundKind;

/* A frame's first or last row, as seen from the current one. */
typedef struct CsvBound {
    CsvBoundKind kind;
    bool precedes;
    int64 rows; /* below 0 if it precedes */
    Datum offset;
    Oid in_range; /* the function that applies the offset */
} CsvBound;

typedef struct CsvWindowCall {
    CsvWindowKind kind;
    const Aggref *function;
    List *inputs;   /* the expressions that it needs of each row */
    int64 constant; /* the tiles, the rows to lead by, or the value's place from 0 */
    /* Rows are in one partition, or are peers, if so many keys of the sort tie: */
    int partition_keys;
    int peer_keys;
    CsvBound first;
    CsvBound last;
    bool frame_has_current_row;
} CsvWindowCall;

/* The same call as an aggregate, which is how plans hold it and EXPLAIN shows it. */
Aggref *csv_window_function_as_aggregate(const WindowFunc *function);

/* False if the call has to stay with PostgreSQL. */
bool csv_window_call_read(const Aggref *function, const WindowClause *window, CsvWindowCall *call);

#endif
