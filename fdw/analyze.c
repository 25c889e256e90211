#include "postgres.h"

#include <math.h>

#include "access/htup_details.h"
#include "commands/vacuum.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/sampling.h"

#include "exec/cursor.h"
#include "fdw/callbacks.h"
#include "table/compat.h"
#include "table/estimate.h"

typedef struct Sampler {
    ReservoirStateData reservoir;
    HeapTuple *rows;
    int wanted;
    int taken;
    double seen;
    double to_skip; /* below 0 until drawn */
} Sampler;

/* Keeps only the batch's rows that enter the sample, so that no other is converted. */
static void choose_rows(Sampler *sampler, CsvRows *rows)
{
    int count = 0;

    CSV_EACH_ROW (row, *rows) {
        if (sampler->seen >= sampler->wanted && sampler->to_skip < 0)
            sampler->to_skip =
                reservoir_get_next_S(&sampler->reservoir, sampler->seen, sampler->wanted);
        if (sampler->to_skip <= 0)
            rows->ids[count++] = row;
        sampler->to_skip--;
        sampler->seen++;
    }
    rows->count = count;
}

static void keep_row(Sampler *sampler, HeapTuple row)
{
    int place = sampler->taken;

    if (sampler->taken < sampler->wanted) {
        sampler->taken++;
    } else {
        place = (int) (sampler->wanted * csv_sampler_fraction(&sampler->reservoir));
        heap_freetuple(sampler->rows[place]);
    }
    sampler->rows[place] = row;
}

static void sample_batch(Sampler *sampler, CsvCursor *cursor, TupleDesc descriptor)
{
    CsvBatch *batch = &cursor->batch;
    Datum *values = (Datum *) csv_arena_take(&batch->arena, descriptor->natts * sizeof(Datum));
    bool *nulls = (bool *) csv_arena_take(&batch->arena, descriptor->natts);

    choose_rows(sampler, &batch->rows);
    for (int i = 0; i < descriptor->natts; i++)
        (void) csv_cursor_convert(cursor, i);
    CSV_EACH_ROW (row, batch->rows) {
        for (int i = 0; i < descriptor->natts; i++) {
            NullableDatum value = csv_cursor_value(cursor, i, row);

            values[i] = value.value;
            nulls[i] = value.isnull;
        }
        keep_row(sampler, heap_form_tuple(descriptor, values, nulls));
    }
}

static int acquire_sample(Relation relation, int level, HeapTuple *rows, int wanted, double *total,
                          double *dead)
{
    MemoryContext memory =
        AllocSetContextCreate(CurrentMemoryContext, "csv_fdw analyze", ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(memory);
    Sampler sampler = {.rows = rows, .wanted = wanted, .to_skip = -1};
    CsvTable *table = csv_table_open(relation);
    CsvCursor *cursor;

    table->options.reject_limit = 0;
    cursor = csv_cursor_create(table, table->column_count, CSV_BATCH_ROWS);
    csv_cursor_list_files(cursor, memory);
    MemoryContextSwitchTo(caller);
    reservoir_init_selection_state(&sampler.reservoir, wanted);
    while (csv_cursor_next(cursor)) {
        csv_analyze_delay_point();
        sample_batch(&sampler, cursor, RelationGetDescr(relation));
    }
    csv_cursor_close(cursor);
    MemoryContextDelete(memory);
    *total = sampler.seen;
    *dead = 0;
    ereport(level, errmsg("\"%s\": files contain %.0f rows; %d rows in sample",
                          RelationGetRelationName(relation), sampler.seen, sampler.taken));
    return sampler.taken;
}

static bool analyze_table(Relation relation, AcquireSampleRowsFunc *acquire, BlockNumber *pages)
{
    double bytes = csv_estimate(csv_table_open(relation), false).bytes;

    *pages = (BlockNumber) Min(Max(ceil(bytes / BLCKSZ), 1), PG_INT32_MAX);
    *acquire = acquire_sample;
    return true;
}

void csv_analyze_register(FdwRoutine *routine)
{
    routine->AnalyzeForeignTable = analyze_table;
}
