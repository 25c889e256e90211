#include "postgres.h"

#include "utils/memutils.h"

#include "exec/accumulator.h"
#include "exec/window.h"

typedef struct Function {
    CsvWindowCall call;
    CsvTie *partition;
    CsvTie *peers;
    CsvEdge first;
    CsvEdge after;
    CsvSpoolReader *reader;
    int columns[CSV_MAX_AGGREGATED];

    /* The last result, which stands for as long as it comes from the same rows: */
    NullableDatum result;
    int64 start;
    int64 end;
    CsvArena arena;

    CsvAccumulator accumulator;
    CsvFinisher finisher;
    CsvSpoolReader *leaving;      /* NULL unless rows can be taken out */
    char *states[CSV_BATCH_ROWS]; /* all the same one */
} Function;

struct CsvWindow {
    CsvSpool *spool;
    const CsvSortKey *keys;
    List *ties;
    List *functions;
    CsvRows all;
    uint16 *scratch;
};

CsvWindow *csv_window_create(CsvSpool *spool, const CsvSortKey *keys)
{
    CsvWindow *window = palloc(sizeof *window);

    *window = (CsvWindow){spool, keys, .all = csv_rows_make(CSV_BATCH_ROWS),
                          .scratch = csv_rows_make(CSV_BATCH_ROWS).ids};
    csv_rows_set_all(&window->all, CSV_BATCH_ROWS);
    return window;
}

static CsvTie *find_tie(CsvWindow *window, int keys)
{
    CsvTie *tie;
    ListCell *cell;

    foreach (cell, window->ties)
        if (((CsvTie *) lfirst(cell))->keys == keys)
            return lfirst(cell);
    tie = palloc(sizeof *tie);
    *tie = (CsvTie){keys, csv_spool_reader(window->spool)};
    window->ties = lappend(window->ties, tie);
    return tie;
}

static void begin_aggregate(Function *function)
{
    function->accumulator = csv_accumulator(function->call.function);
    function->accumulator.memory =
        AllocSetContextCreate(CurrentMemoryContext, "csv_fdw frame", ALLOCSET_SMALL_SIZES);
    function->finisher = csv_finisher(function->call.function, &function->accumulator);
    if (csv_aggregate_can_remove(function->call.function))
        function->leaving = csv_spool_reader(function->reader->spool);
    function->states[0] = palloc(function->accumulator.kind->size);
    for (int row = 1; row < CSV_BATCH_ROWS; row++)
        function->states[row] = function->states[0];
}

void csv_window_add(CsvWindow *window, const CsvWindowCall *call, List *columns)
{
    Function *function = palloc0(sizeof *function);

    csv_check_may_run(call->function, OBJECT_FUNCTION);
    function->call = *call;
    function->partition = find_tie(window, call->partition_keys);
    function->peers = find_tie(window, call->peer_keys);
    function->first =
        csv_edge(call->first, false, function->partition, function->peers, window->keys);
    function->after =
        csv_edge(call->last, true, function->partition, function->peers, window->keys);
    function->reader = csv_spool_reader(window->spool);
    for (int i = 0; i < list_length(columns); i++)
        function->columns[i] = list_nth_int(columns, i);
    csv_arena_init(&function->arena);
    if (call->kind == CSV_WINDOW_AGGREGATE)
        begin_aggregate(function);
    window->functions = lappend(window->functions, function);
}

int64 csv_window_oldest(const CsvWindow *window, int64 position)
{
    int64 oldest = position;
    ListCell *cell;

    foreach (cell, window->functions) {
        const Function *function = lfirst(cell);

        oldest = Min(oldest, position + function->call.constant);
        oldest = Min(oldest, csv_edge_oldest(&function->first, position));
        oldest = Min(oldest, csv_edge_oldest(&function->after, position));
    }
    return oldest;
}

static int64 size_of(CsvTie *tie)
{
    return csv_tie_end(tie, CSV_UNBOUNDED) - tie->start;
}

/* The first tiles have a row more than the others. */
static int32 tile_of(int64 row, int64 rows, int64 tiles)
{
    int64 least = rows / tiles, longer = rows % tiles;

    return (int32) (row < longer * (least + 1) ? row / (least + 1) : (row - longer) / least) + 1;
}

static NullableDatum read_value(Function *function, int input, int64 position)
{
    int row = csv_spool_seek(function->reader, position);
    const CsvVector *vector = &function->reader->block->columns[function->columns[input]];

    if (vector->nulls[row])
        return (NullableDatum){0, true};
    if (!vector->type.by_value)
        csv_arena_reset(&function->arena);
    return (NullableDatum){
        csv_cell_to_datum(&vector->type, csv_vector_cell(vector, row), &function->arena)};
}

static NullableDatum lead(Function *function, int64 position)
{
    int64 wanted = position + function->call.constant;

    if (wanted >= function->partition->start &&
        csv_tie_end(function->partition, wanted + 1) > wanted)
        return read_value(function, 0, wanted);
    return list_length(function->call.inputs) > 1 ? read_value(function, 1, position)
                                                  : (NullableDatum){0, true};
}

/* Reads the arguments of the rows from *start on, as far as one block goes, and skips the NULLs. */
CSV_INLINE CsvRows read_arguments(const CsvWindow *window, const Function *function,
                                  CsvSpoolReader *reader, int64 *start, int64 end,
                                  CsvVector *arguments)
{
    int row = csv_spool_seek(reader, *start);
    CsvRows rows = {window->all.ids + row, (int) Min(end - *start, reader->count - row)};

    *start += rows.count;
    for (int i = 0; i < list_length(function->call.inputs); i++) {
        arguments[i] = reader->block->columns[function->columns[i]];
        if (arguments[i].has_nulls)
            rows = csv_rows_not_null(&arguments[i], rows, window->scratch);
    }
    return rows;
}

/* Makes the state that of the rows from `start` to function->end. */
static void drop_rows_before(const CsvWindow *window, Function *function, int64 start)
{
    const CsvStateKind *kind = function->accumulator.kind;
    bool kept = function->start == start || (function->leaving && start < function->end);
    CsvVector arguments[CSV_MAX_AGGREGATED];

    while (kept && function->start < start) {
        CsvRows rows =
            read_arguments(window, function, function->leaving, &function->start, start, arguments);

        kept = kind->remove(function->states[0], arguments, rows);
    }
    if (kept)
        return;
    MemoryContextReset(function->accumulator.memory);
    memset(function->states[0], 0, kind->size);
    function->end = start;
}

/* Neither edge of a frame moves backwards. */
static NullableDatum aggregate(const CsvWindow *window, Function *function, int64 start, int64 end)
{
    const CsvStateKind *kind = function->accumulator.kind;
    MemoryContext caller = MemoryContextSwitchTo(function->arena.memory);
    CsvVector arguments[CSV_MAX_AGGREGATED];
    NullableDatum result;

    drop_rows_before(window, function, start);
    do {
        if (function->end < end) {
            CsvRows rows =
                read_arguments(window, function, function->reader, &function->end, end, arguments);

            kind->add(&function->accumulator, arguments, rows, function->states);
        }
        csv_arena_reset(&function->arena);
    } while (function->end < end);
    result = kind->finish(&function->finisher, function->states[0], &function->arena);
    MemoryContextSwitchTo(caller);
    return result;
}

static NullableDatum over_frame(const CsvWindow *window, Function *function, int64 position)
{
    const CsvWindowCall *call = &function->call;
    int64 start = csv_edge_find(&function->first, position, CSV_UNBOUNDED) + call->constant;
    int64 end = csv_edge_find(&function->after, position,
                              call->kind == CSV_WINDOW_NTH_VALUE ? start + 1 : CSV_UNBOUNDED);

    end = Max(start, end);
    if (start == function->start && end == function->end)
        return function->result;
    if (call->kind == CSV_WINDOW_AGGREGATE)
        function->result = aggregate(window, function, start, end);
    else
        function->result =
            start < end ? read_value(function, 0, end - 1) : (NullableDatum){0, true};
    function->start = start;
    function->end = end;
    return function->result;
}

static NullableDatum share(int64 part, int64 whole)
{
    return (NullableDatum){Float8GetDatum(whole > 0 ? (double) part / (double) whole : 0)};
}

static NullableDatum evaluate(const CsvWindow *window, Function *function, int64 position)
{
    CsvTie *partition = function->partition, *peers = function->peers;

    switch (function->call.kind) {
    case CSV_WINDOW_ROW_NUMBER:
        return (NullableDatum){Int64GetDatum(position - partition->start + 1)};
    case CSV_WINDOW_RANK:
        return (NullableDatum){Int64GetDatum(peers->start - partition->start + 1)};
    case CSV_WINDOW_DENSE_RANK:
        function->result.value =
            Int64GetDatum(position == partition->start
                              ? 1
                              : DatumGetInt64(function->result.value) + (position == peers->start));
        return function->result;
    case CSV_WINDOW_PERCENT_RANK:
        return share(peers->start - partition->start, size_of(partition) - 1);
    case CSV_WINDOW_CUME_DIST:
        return share(peers->start - partition->start + size_of(peers), size_of(partition));
    case CSV_WINDOW_NTILE:
        return (NullableDatum){Int32GetDatum(
            tile_of(position - partition->start, size_of(partition), function->call.constant))};
    case CSV_WINDOW_LEAD:
        return lead(function, position);
    default:
        return over_frame(window, function, position);
    }
}

void csv_window_move(CsvWindow *window, int64 position, int ties, Datum *values, bool *nulls)
{
    ListCell *cell;

    foreach (cell, window->ties)
        csv_tie_move(lfirst(cell), position, ties);
    foreach (cell, window->functions) {
        Function *function = lfirst(cell);
        NullableDatum value;

        if (position == 0)
            function->start = function->end = -1;
        value = evaluate(window, function, position);
        *values++ = value.value;
        *nulls++ = value.isnull;
    }
}
