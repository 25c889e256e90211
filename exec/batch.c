#include "postgres.h"

#include "exec/batch.h"
#include "exec/structure.h"

/* Locating one value costs about as much as flattening this many separators. */
#define SEPARATORS_PER_LOCATE 9

#define MAX_FLATTENED (512 * 1024)

void csv_batch_init(CsvBatch *batch, CsvSource *source, int capacity)
{
    *batch = (CsvBatch){
        .source = source,
        .capacity = capacity,
        .rows = csv_rows_make(capacity),
        .flaws = palloc0(capacity * sizeof(CsvFlaw *)),
        .befores = palloc(capacity * sizeof(uint32)),
        .ends = palloc(capacity * sizeof(uint32)),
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
    batch->located_before = batch->size > 0 ? batch->located / batch->size : 0;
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

/* Lists the position of every separator in the batch, if enough of them will be wanted. */
static void flatten_if_cheaper(CsvBatch *batch, int wanted)
{
    const CsvReader *reader = &batch->source->reader;
    const CsvIndex *index = &reader->index;
    uint32 first = index->starts[batch->first] / CSV_BLOCK;
    uint32 last = index->ends[batch->first + batch->size - 1] / CSV_BLOCK;
    uint32 count = index->block_ranks[last + 1] - index->block_ranks[first];
    uint32 expected = Max(batch->located + wanted, batch->located_before * batch->size);

    if (count > MAX_FLATTENED || count + 2 * (last - first) > expected * SEPARATORS_PER_LOCATE)
        return;
    count += 2 * CSV_BLOCK;
    if (count > batch->position_capacity) {
        if (batch->positions)
            pfree(batch->positions);
        batch->position_capacity = count + count / 4;
        batch->positions =
            MemoryContextAlloc(batch->source->memory, batch->position_capacity * sizeof(uint32));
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

CSV_INLINE bool point_at_fields(const CsvBatch *batch, uint32 field, CsvRows rows, CsvVector vector,
                                const bool flattened, const bool first_field)
{
    const CsvReader *reader = &batch->source->reader;
    const char *data = reader->text.data;
    const uint32 *starts = reader->index.starts + batch->first;
    const uint32 *ranks = reader->index.ranks + batch->first;
    const uint32 *positions = batch->positions;
    const uint32 *befores = batch->befores, *ends = batch->ends;
    const uint32 delimiter_size = reader->dialect.delimiter.size;
    const uint32 shift = field - batch->position_base;
    uint32 empty = 0;

    CSV_EACH_ROW (row, rows) {
        const uint32 *end = flattened ? &positions[ranks[row] + shift] : &ends[row_at];
        uint32 start =
            first_field ? starts[row] : (flattened ? end[-1] : befores[row_at]) + delimiter_size;
        uint32 size = *end - start;

        vector.values[row].text = data + start;
        vector.extras[row] = (int32) size;
        empty |= size - 1;
    }
    return empty >> 31;
}

bool csv_batch_locate(CsvBatch *batch, uint32 field, CsvRows rows, CsvVector *vector)
{
    const CsvReader *reader = &batch->source->reader;
    bool empty;

    if (batch->ragged)
        rows = rows_with_field(batch, field, rows, vector);
    if (!batch->flattened)
        flatten_if_cheaper(batch, rows.count);
    batch->located += rows.count;
    if (batch->flattened) {
        empty = field == 0 ? point_at_fields(batch, field, rows, *vector, true, true)
                           : point_at_fields(batch, field, rows, *vector, true, false);
    } else {
        reader->kernel->locate(&reader->index, reader->index.starts + batch->first, rows.ids,
                               rows.count, field, batch->befores, batch->ends);
        empty = field == 0 ? point_at_fields(batch, field, rows, *vector, false, true)
                           : point_at_fields(batch, field, rows, *vector, false, false);
    }
    return empty || batch->ragged;
}
