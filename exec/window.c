#include "postgres.h"

#include "utils/memutils.h"

#include "exec/accumulator.h"
#include "exec/window.h"

/* The rows that tie with the current one on some first keys: a partition, or a row's peers. */
typedef struct Group {
    int keys;
    CsvSpoolReader *reader;
    int64 start;
    int64 known; /* it has every row before this */
    bool ends;   /* and no other */
} Group;

typedef struct Function {
    CsvWindowCall call;
    Group *partition;
    Group *peers;
    CsvSpoolReader *reader;
    int columns[CSV_MAX_AGGREGATED];

    /* The last result, which stands for as long as it comes from the same rows: */
    NullableDatum result;
    int64 start;
    int64 end;
    CsvArena arena;

    CsvAccumulator accumulator;
    CsvFinisher finisher;
    char *states[CSV_BATCH_ROWS]; /* all the same one */
} Function;

struct CsvWindow {
    CsvSpool *spool;
    List *groups;
    List *functions;
    int64 reach;
    CsvRows all;
    uint16 *scratch;
};

CsvWindow *csv_window_create(CsvSpool *spool)
{
    CsvWindow *window = palloc(sizeof *window);

    *window = (CsvWindow){spool, .all = csv_rows_make(CSV_BATCH_ROWS),
                          .scratch = csv_rows_make(CSV_BATCH_ROWS).ids};
    csv_rows_set_all(&window->all, CSV_BATCH_ROWS);
    return window;
}

static Group *find_group(CsvWindow *window, int keys)
{
    Group *group;
    ListCell *cell;

    foreach (cell, window->groups)
        if (((Group *) lfirst(cell))->keys == keys)
            return lfirst(cell);
    group = palloc(sizeof *group);
    *group = (Group){keys, csv_spool_reader(window->spool)};
    window->groups = lappend(window->groups, group);
    return group;
}

static void begin_aggregate(Function *function)
{
    function->accumulator = csv_accumulator(function->call.function);
    function->accumulator.memory =
        AllocSetContextCreate(CurrentMemoryContext, "csv_fdw frame", ALLOCSET_SMALL_SIZES);
    function->finisher = csv_finisher(function->call.function, &function->accumulator);
    function->states[0] = palloc(function->accumulator.kind->size);
    for (int row = 1; row < CSV_BATCH_ROWS; row++)
        function->states[row] = function->states[0];
}

void csv_window_add(CsvWindow *window, const CsvWindowCall *call, List *columns)
{
    Function *function = palloc0(sizeof *function);

    csv_check_may_run(call->function, OBJECT_FUNCTION);
    function->call = *call;
    function->partition = find_group(window, call->partition_keys);
    function->peers = find_group(window, call->peer_keys);
    function->reader = csv_spool_reader(window->spool);
    for (int i = 0; i < list_length(columns); i++)
        function->columns[i] = list_nth_int(columns, i);
    csv_arena_init(&function->arena);
    if (call->kind == CSV_WINDOW_AGGREGATE)
        begin_aggregate(function);
    window->functions = lappend(window->functions, function);
    window->reach = Max(window->reach, Max(-call->constant, -call->last));
    if (call->first != -CSV_UNBOUNDED)
        window->reach = Max(window->reach, -call->first);
}

int64 csv_window_reach(const CsvWindow *window)
{
    return window->reach;
}

/* The position after the group's last row, or `limit` if that comes first. */
CSV_INLINE int64 end_within(Group *group, int64 limit)
{
    int64 known = group->known;

    for (; known < limit && !group->ends; known += !group->ends) {
        int row = csv_spool_seek(group->reader, known);

        group->ends = row < 0 || group->reader->block->ties[row] < group->keys;
    }
    group->known = known;
    return Min(known, limit);
}

static int64 size_of(Group *group)
{
    return end_within(group, CSV_UNBOUNDED) - group->start;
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
        end_within(function->partition, wanted + 1) > wanted)
        return read_value(function, 0, wanted);
    return list_length(function->call.inputs) > 1 ? read_value(function, 1, position)
                                                  : (NullableDatum){0, true};
}

static void add_rows(const CsvWindow *window, Function *function, int64 start, int64 end)
{
    const CsvAccumulator *accumulator = &function->accumulator;

    while (start < end) {
        int row = csv_spool_seek(function->reader, start);
        const CsvBlock *block = function->reader->block;
        CsvRows rows = {window->all.ids + row, (int) Min(end - start, block->count - row)};
        CsvVector arguments[CSV_MAX_AGGREGATED];

        start += rows.count;
        for (int i = 0; i < list_length(function->call.inputs); i++) {
            arguments[i] = block->columns[function->columns[i]];
            if (arguments[i].has_nulls)
                rows = csv_rows_not_null(&arguments[i], rows, window->scratch);
        }
        accumulator->kind->add(accumulator, arguments, rows, function->states);
        csv_arena_reset(&function->arena);
    }
}

/* A frame that starts where the last did needs only its further rows. */
static NullableDatum aggregate(const CsvWindow *window, Function *function, int64 start, int64 end)
{
    const CsvStateKind *kind = function->accumulator.kind;
    MemoryContext caller = MemoryContextSwitchTo(function->arena.memory);
    NullableDatum result;

    if (start != function->start || end < function->end) {
        MemoryContextReset(function->accumulator.memory);
        memset(function->states[0], 0, kind->size);
        function->end = start;
    }
    if (function->end == end)
        csv_arena_reset(&function->arena);
    add_rows(window, function, function->end, end);
    result = kind->finish(&function->finisher, function->states[0], &function->arena);
    MemoryContextSwitchTo(caller);
    return result;
}

static NullableDatum over_frame(const CsvWindow *window, Function *function, int64 position)
{
    const CsvWindowCall *call = &function->call;
    int64 start = Max(function->partition->start, position + call->first);
    int64 limit = call->with_peers ? CSV_UNBOUNDED : position + call->last + 1;
    int64 end;

    if (call->kind == CSV_WINDOW_NTH_VALUE) {
        start += call->constant;
        limit = Min(limit, start + 1);
    }
    end = end_within(call->with_peers ? function->peers : function->partition, limit);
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
    Group *partition = function->partition, *peers = function->peers;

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

    foreach (cell, window->groups) {
        Group *group = lfirst(cell);

        if (ties < group->keys || position == 0) {
            group->start = position;
            group->ends = false;
            group->known = position;
        }
        group->known = Max(group->known, position + 1);
    }
    foreach (cell, window->functions) {
        Function *function = lfirst(cell);
        NullableDatum value;

        function->start = position == 0 ? -1 : function->start;
        value = evaluate(window, function, position);
        *values++ = value.value;
        *nulls++ = value.isnull;
    }
}
