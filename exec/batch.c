#include "postgres.h"

#include "utils/memutils.h"

#include "exec/batch.h"
#include "exec/structure.h"

/* Flattening a block pays once this many values are wanted from it. */
#define LOCATES_PER_BLOCK 1.5

#define MAX_FLATTENED (512 * 1024)

void csv_batch_init(CsvBatch *batch, CsvSource *source, int capacity)
{
    *batch = (CsvBatch){
        .source = source,
        .capacity = capacity,
        .value_memory =
            AllocSetContextCreate(CurrentMemoryContext, "csv_fdw value", ALLOCSET_DEFAULT_SIZES),
        .rows = csv_rows_make(capacity),
        .flaws = palloc0(capacity * sizeof(CsvFlaw *)),

        .scratch = palloc(capacity * sizeof(uint16)),
    };
    csv_arena_init(&batch->arena);
    csv_batch_reset(batch);
}

void csv_batch_reset(CsvBatch *batch)
{
    csv_arena_reset(&batch->arena);
    if (batch->flaw_count > 0)
        memset(batch->flaws, 0, batch->capacity * sizeof(CsvFlaw *));
    batch->serial++;
    batch->size = batch->rows.count = batch->flaw_count = 0;
    batch->stop_row = batch->capacity;
    batch->ragged = batch->has_bad_bytes = batch->flattened = false;
}

void csv_batch_load(CsvBatch *batch, uint32 first)
{
    /* The last batch is the best guide to how many values this one will need. */
    batch->located_before = batch->size > 0 ? (double) batch->located / batch->size : 0;
    batch->located = 0;
    csv_batch_reset(batch);
    batch->first = first;
    batch->size = (int) Min(batch->source->reader.count - first, (uint32) batch->capacity);
    csv_structure_check(batch);
    csv_batch_drop_flawed(batch, &batch->rows);
}

void csv_batch_flag(CsvBatch *batch, int row, CsvFlaw flaw)
{
    CsvFlaw **known = &batch->flaws[row];

    if (*known && ((*known)->fatal || !flaw.fatal))
        return;
    *known = MemoryContextAlloc(batch->arena.memory, sizeof flaw);
    **known = flaw;
    batch->flaw_count++;
    if (csv_batch_stops(batch))
        batch->stop_row = Min(batch->stop_row, row);
}

void csv_batch_drop_flawed(const CsvBatch *batch, CsvRows *rows)
{
    int count = 0;

    if (batch->flaw_count == 0)
        return;
    CSV_EACH_ROW (row, *rows)
        if ((int) row < batch->stop_row && !(batch->flaws[row] && batch->flaws[row]->fatal))
            rows->ids[count++] = row;
    rows->count = count;
}

CsvSpan csv_batch_record(const CsvBatch *batch, int row)
{
    const CsvReader *reader = &batch->source->reader;
    uint32 start = reader->index.starts[batch->first + row];

    return (CsvSpan){reader->text.data + start, reader->index.ends[batch->first + row] - start};
}

CsvProblem csv_batch_problem(const CsvBatch *batch, int row)
{
    CsvReader *reader = &batch->source->reader;
    const CsvFlaw *flaw = batch->flaws[row];
    CsvProblem problem = flaw->problem;
    uint64 fault_line;

    problem.line = csv_reader_line(reader, batch->first + row);
    fault_line = flaw->at ? csv_reader_line_at(reader, batch->first + row, flaw->at) : problem.line;
    problem.detail = psprintf(
        "%s%s%sThe record is: %s", problem.detail ? problem.detail : "", problem.detail ? " " : "",
        fault_line == problem.line
            ? ""
            : psprintf("The fault is on line " UINT64_FORMAT ". ", fault_line),
        csv_excerpt(csv_batch_record(batch, row)));
    return problem;
}

/* Positions have 16 bits, and are counted from the record's start. */
static bool has_long_record(const CsvBatch *batch)
{
    const uint32 *starts = batch->source->reader.index.starts + batch->first;
    uint32 sizes = 0;

    for (int row = 0, size = batch->size; row < size; row += 8)
        sizes |= starts[Min(row + 8, size)] - starts[row];
    return sizes > PG_UINT16_MAX;
}

/* Lists the position of every separator in the batch, if enough of them will be wanted. */
static void flatten_if_cheaper(CsvBatch *batch, int wanted)
{
    const CsvReader *reader = &batch->source->reader;
    const CsvIndex *index = &reader->index;
    uint32 first = index->starts[batch->first] / CSV_BLOCK;
    uint32 last = index->ends[batch->first + batch->size - 1] / CSV_BLOCK;
    uint32 count = index->block_ranks[last + 1] - index->block_ranks[first];
    double expected = Max(wanted, batch->located_before * batch->size - batch->located);

    if (count > MAX_FLATTENED || (last - first) * LOCATES_PER_BLOCK > expected ||
        has_long_record(batch))
        return;
    count += 8;
    if (count > batch->position_capacity) {
        if (batch->positions)
            pfree(batch->positions);
        batch->position_capacity = count + count / 4;
        batch->positions =
            MemoryContextAlloc(batch->source->memory, batch->position_capacity * sizeof(uint16));
    }
    reader->kernel->flatten(index, first, last, batch->positions);
    batch->position_base = index->block_ranks[first];
    batch->flattened = true;
}

static CsvRows rows_with_field(CsvBatch *batch, uint32 field, CsvRows rows, CsvVector *vector)
{
    CsvRows present = {batch->scratch, 0};

    CSV_EACH_ROW (row, rows) {
        bool has_field = field < csv_index_fields(&batch->source->reader.index, batch->first + row);

        present.ids[present.count] = row;
        present.count += has_field;
        vector->nulls[row] = !has_field;
    }
    vector->has_nulls |= present.count < rows.count;
    return present;
}

bool csv_batch_locate(CsvBatch *batch, uint32 field, CsvRows rows, CsvVector *vector)
{
    const CsvSource *source = batch->source;
    const CsvReader *reader = &source->reader;
    CsvFieldSearch search = {.dialect = &reader->dialect,
                             .data = reader->text.data,
                             .first = batch->first,
                             .field = field,
                             .width =
                                 batch->ragged ? 0 : source->layout.width + source->layout.surplus,
                             .texts = &vector->values->text,
                             .sizes = vector->extras};

    if (batch->ragged)
        rows = rows_with_field(batch, field, rows, vector);
    if (!batch->flattened && field > 0)
        flatten_if_cheaper(batch, rows.count);
    batch->located += field > 0 ? rows.count : 0;
    search.records = rows.ids;
    search.count = rows.count;
    search.positions = batch->flattened ? batch->positions : NULL;
    search.first_rank = batch->position_base;
    return reader->kernel->locate(&reader->index, &search) || batch->ragged;
}
