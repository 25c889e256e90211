#include "postgres.h"

#include "exec/stage.h"

/*
 * A function may repeat a long value for every row, so a block of results ends at about this
 * size.
 */
#define MAX_RESULT_BYTES ((size_t) 256 * 1024)

static CsvBlock *next_sorted(void *context)
{
    CsvStage *stage = context;

    for (CsvBlock *block; !stage->filled && (block = stage->source(stage->context));) {
        if (!stage->sorter)
            stage->sorter = csv_sorter_create(stage->keys, stage->key_count, block->width);
        csv_sorter_add(stage->sorter, block);
    }
    stage->filled = true;
    return stage->sorter ? csv_sorter_next(stage->sorter) : NULL;
}

CsvStage *csv_stage_create(CsvBlockSource source, void *context, const CsvSortKey *keys,
                           int key_count)
{
    CsvStage *stage = palloc(sizeof *stage);

    *stage = (CsvStage){source, context, keys, key_count,
                        .spool = key_count > 0 ? csv_spool_create(next_sorted, stage)
                                               : csv_spool_create(source, context)};
    stage->reader = csv_spool_reader(stage->spool);
    stage->window = csv_window_create(stage->spool, keys);
    csv_arena_init(&stage->arena);
    return stage;
}

void csv_stage_add(CsvStage *stage, const CsvWindowCall *call, List *columns)
{
    CsvVector *result = palloc(sizeof *result);

    csv_vector_init(result, csv_type_of(call->function->aggtype), CSV_BATCH_ROWS);
    stage->results = lappend(stage->results, result);
    csv_window_add(stage->window, call, columns);
}

/* Fills the results for further rows of one block, and returns how many. */
static int compute_results(CsvStage *stage, uint32 *ids)
{
    const int width = list_length(stage->results);
    Datum *values = palloc(width * sizeof *values);
    bool *nulls = palloc(width);
    size_t bytes = 0;
    int count = 0, row;

    while ((row = csv_stage_next(stage, values, nulls)) >= 0) {
        for (int i = 0; i < width; i++) {
            CsvVector *result = list_nth(stage->results, i);

            csv_vector_set_datum(result, row, (NullableDatum){values[i], nulls[i]}, &stage->arena);
            if (csv_stored_is_reference(&result->type, csv_vector_stored(result, row)))
                bytes += csv_cell_size(&result->type, csv_vector_cell(result, row));
        }
        ids[count++] = row;
        if (row + 1 == stage->reader->count || bytes > MAX_RESULT_BYTES)
            break;
    }
    return count;
}

CsvBlock *csv_stage_block(void *context)
{
    CsvStage *stage = context;
    uint32 ids[CSV_BATCH_ROWS];
    MemoryContext caller;
    CsvVector *columns;
    int count, width;
    ListCell *cell;

    csv_arena_reset(&stage->arena);
    caller = MemoryContextSwitchTo(stage->arena.memory);
    count = compute_results(stage, ids);
    MemoryContextSwitchTo(caller);
    if (count == 0)
        return NULL;
    width = stage->reader->block->width;
    columns = (CsvVector *) csv_arena_take(&stage->arena,
                                           (width + list_length(stage->results)) * sizeof *columns);
    memcpy(columns, stage->reader->block->columns, width * sizeof *columns);
    foreach (cell, stage->results)
        columns[width++] = *(CsvVector *) lfirst(cell);
    return csv_block_gather(&(const CsvVector *){columns}, width, ids, count, SIZE_MAX);
}

void csv_stage_reset(CsvStage *stage)
{
    csv_spool_reset(stage->spool);
    if (stage->sorter)
        csv_sorter_reset(stage->sorter);
    stage->filled = false;
    stage->position = 0;
}
