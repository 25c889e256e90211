/* A run of records in the reader's window, the rows among them, and what is wrong with them. */
#ifndef CSV_EXEC_BATCH_H
#define CSV_EXEC_BATCH_H

#include "exec/vector.h"
#include "table/problem.h"

typedef struct CsvFlaw {
    CsvProblem problem;
    uint32 at;  /* where in the reader's text, if that is known, else 0 */
    bool fatal; /* the record gives no row; otherwise a value became NULL */
} CsvFlaw;

/* A row's id is its record's place in the batch. */
typedef struct CsvBatch {
    CsvSource *source;
    int capacity;
    CsvArena arena;
    MemoryContext value_memory; /* for what one call of an input function leaves behind */
    uint64 serial;              /* differs for each batch, and is never 0 */

    uint32 first; /* in the reader's index */
    int size;
    CsvRows rows; /* those still wanted; the list only shrinks */
    bool ragged;  /* some rows have fewer or more fields than the others */
    bool has_bad_bytes;

    CsvFlaw **flaws; /* by row */
    int flaw_count;
    int stop_row; /* the first row with a flaw that stops the scan, or `capacity` */

    /* For csv_batch_locate: */
    uint16 *positions;
    uint32 position_capacity;
    uint32 position_base;
    bool flattened;
    uint32 located;
    double located_before; /* for each row */

    uint16 *scratch;
} CsvBatch;

void csv_batch_init(CsvBatch *batch, CsvSource *source, int capacity);

/* Starts an empty batch, forgetting the last one's memory and flaws. */
void csv_batch_reset(CsvBatch *batch);

/* Takes the records from `first` on, and checks their structure and their bytes. */
void csv_batch_load(CsvBatch *batch, uint32 first);

/* A row keeps its first flaw, unless a fatal one follows one that is not. */
void csv_batch_flag(CsvBatch *batch, int row, CsvFlaw flaw);

/* Removes the rows that fatal flaws have lost: under on_error 'stop', all from the first on. */
void csv_batch_drop_flawed(const CsvBatch *batch, CsvRows *rows);

/*
 * Points each row of the vector at one field as it is written, and makes NULL those that lack it.
 * Returns whether any field may be empty, missing or quoted.
 */
bool csv_batch_locate(CsvBatch *batch, uint32 field, CsvRows rows, CsvVector *vector);

CsvSpan csv_batch_record(const CsvBatch *batch, int row);

/* A flawed row's problem, with its line. */
CsvProblem csv_batch_problem(const CsvBatch *batch, int row);

static inline bool csv_batch_stops(const CsvBatch *batch)
{
    return batch->source->table->options.on_error == CSV_ON_ERROR_STOP;
}

#endif
