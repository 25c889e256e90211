#include "postgres.h"

#include "access/transam.h"
#include "executor/executor.h"
#include "executor/nodeHash.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/typcache.h"

#include "exec/keys.h"
#include "exec/lookup.h"
#include "exec/operation.h"
#include "exec/stash.h"

/* In place of a partition's number: */
#define UNREAD (-1)
#define ALL_HELD (-2)

/* A batch of another table's rows ends early at this size, since TOAST hides how long they are. */
#define MAX_BATCH_BYTES ((size_t) 4 * 1024 * 1024)

/* A row of the other table. A key's state is its first one. */
typedef struct Match {
    struct Match *next;
    CsvCell cells[FLEXIBLE_ARRAY_MEMBER];
} Match;

typedef struct Side {
    CsvExpr **keys;
    const CsvVector **vectors;
    CsvStash stash; /* empty while all of the other table is held */
} Side;

/* The join to one table. */
typedef struct Step {
    JoinType type;
    Side own, other;
    CsvFilter conditions;
    int first_column;
    int column_count;
    int partition; /* the one in the table */
    CsvKeyTable *table;
    CsvArena storage;
    size_t stored_bytes;
    Match *unmatched; /* all NULL */
    Match **matches;  /* by row: the next to join it to */
    CsvRows pending;  /* the rows that have one */
} Step;

struct CsvLookup {
    const CsvFilter *filter;
    PlanState *others;
    List *own_columns;
    CsvVector *columns;
    Step *steps;
    int step_count;

    bool loaded;
    char **states;
    uint64 *hashes;
    uint16 *keyed;
};

bool csv_lookup_can_hash(const OpExpr *equality)
{
    Oid left = exprType(linitial(equality->args)), right = exprType(lsecond(equality->args));
    CsvType left_type = csv_type_of(left), right_type = csv_type_of(right);

    if (!op_hashjoinable(equality->opno, left) ||
        (left_type.kind == CSV_KIND_TEXT && !OidIsValid(equality->inputcollid)))
        return false;
    if (left == right)
        return left != RECORDOID &&
               equality->opno == lookup_type_cache(left, TYPECACHE_EQ_OPR)->eq_opr;
    return equality->opno < FirstGenbkiObjectId &&
           csv_types_compare_directly(&left_type, &right_type);
}

static Side compile_side(CsvEvaluator *evaluator, List *equalities, int operand)
{
    int count = list_length(equalities);
    Side side = {palloc(count * sizeof(CsvExpr *)), palloc(count * sizeof(CsvVector *))};

    for (int i = 0; i < count; i++) {
        side.keys[i] = csv_expr_compile(
            evaluator, list_nth(list_nth_node(OpExpr, equalities, i)->args, operand));
        side.vectors[i] = &side.keys[i]->result;
    }
    return side;
}

static size_t match_size(const Step *step)
{
    return offsetof(Match, cells) + step->column_count * sizeof(CsvCell);
}

static void compile_step(Step *step, CsvEvaluator *evaluator, List *equalities, List *conditions)
{
    CsvBatch *batch = &evaluator->cursor->batch;
    int count = list_length(equalities);
    CsvKeySpec *specs = palloc(count * sizeof *specs);

    step->own = compile_side(evaluator, equalities, 0);
    step->other = compile_side(evaluator, equalities, 1);
    step->conditions = csv_filter_compile(evaluator, conditions);
    for (int i = 0; i < count; i++) {
        const OpExpr *equality = list_nth(equalities, i);

        specs[i] = (CsvKeySpec){step->own.vectors[i]->type, equality->inputcollid, equality->opno};
    }
    step->table = csv_keys_create(specs, count, sizeof(Match *), get_hash_memory_limit(),
                                  batch->capacity, &batch->arena);
    step->unmatched = palloc0(match_size(step));
    for (int i = 0; i < step->column_count; i++)
        step->unmatched->cells[i].extra = CSV_NULL_CELL;
    step->matches = palloc(batch->capacity * sizeof(Match *));
    step->pending = csv_rows_make(batch->capacity);
    csv_arena_init(&step->storage);
}

/* A row that waits for a step's partition keeps all that it has been joined to. */
static void make_stashes(CsvLookup *lookup, Step *step)
{
    List *own = NIL, *other = NIL;
    ListCell *cell;

    foreach (cell, lookup->own_columns)
        own = lappend(own, &csv_cursor_column(lookup->filter->cursor, lfirst_int(cell))->vector);
    for (int i = 0; i < step->first_column; i++)
        own = lappend(own, &lookup->columns[i]);
    for (int i = 0; i < step->column_count; i++)
        other = lappend(other, &lookup->columns[step->first_column + i]);
    step->own.stash = csv_stash_make(own);
    step->other.stash = csv_stash_make(other);
}

CsvLookup *csv_lookup_create(CsvEvaluator *evaluator, const CsvFilter *filter, PlanState *others,
                             const CsvJoins *joins, List *columns)
{
    const int capacity = evaluator->cursor->batch.capacity, count = list_length(joins->types);
    TupleDesc descriptor = ExecGetResultType(others);
    CsvLookup *lookup = palloc(sizeof *lookup);

    *lookup = (CsvLookup){filter,
                          others,
                          columns,
                          palloc(descriptor->natts * sizeof(CsvVector)),
                          palloc(count * sizeof(Step)),
                          count,
                          .states = palloc(capacity * sizeof(char *)),
                          .hashes = palloc0(capacity * sizeof(uint64)),
                          .keyed = csv_rows_make(capacity).ids};
    evaluator->joined = lookup->columns;
    for (int i = 0; i < descriptor->natts; i++)
        csv_vector_init(&lookup->columns[i], csv_type_of(TupleDescAttr(descriptor, i)->atttypid),
                        capacity);
    for (int i = 0, column = 0; i < count; column += lookup->steps[i++].column_count) {
        lookup->steps[i] = (Step){list_nth_int(joins->types, i), .first_column = column,
                                  .column_count = list_nth_int(joins->widths, i)};
        compile_step(&lookup->steps[i], evaluator, list_nth(joins->equalities, i),
                     list_nth(joins->conditions, i));
        make_stashes(lookup, &lookup->steps[i]);
    }
    return lookup;
}

void csv_lookup_reset(CsvLookup *lookup)
{
    lookup->loaded = false;
    for (Step *step = lookup->steps; step < lookup->steps + lookup->step_count; step++) {
        step->pending.count = 0;
        csv_stash_clear(&step->own.stash);
        csv_stash_clear(&step->other.stash);
    }
}

typedef enum KeyUse {
    FIND,
    INSERT,
    HASH
} KeyUse;

/* Sets the states or hashes of the rows that it returns. Those with a NULL key match nothing. */
static CsvRows use_keys(CsvLookup *lookup, const Step *step, const Side *side, KeyUse use)
{
    CsvBatch *batch = &lookup->filter->cursor->batch;
    MemoryContext caller = MemoryContextSwitchTo(batch->arena.memory);
    CsvRows rows;

    for (int i = 0; i < step->table->key_count; i++)
        csv_expr_prepare(side->keys[i]);
    rows = batch->rows;
    for (int i = 0; i < step->table->key_count; i++) {
        (void) csv_expr_evaluate(side->keys[i], rows);
        rows = csv_rows_not_null(side->vectors[i], rows, lookup->keyed);
    }
    if (use == HASH)
        csv_keys_hash_rows(step->table, side->vectors, rows, lookup->hashes);
    else
        csv_keys_find(step->table, side->vectors, rows, use == INSERT, lookup->states);
    MemoryContextSwitchTo(caller);
    return rows;
}

/* The cursor's batch, while it is not in use, carries the rows of another table. */
static void index_rows(CsvLookup *lookup, Step *step, int count)
{
    CsvBatch *batch = &lookup->filter->cursor->batch;
    const CsvVector *columns = lookup->columns + step->first_column;
    CsvRows rows;

    csv_rows_set_all(&batch->rows, count);
    rows = use_keys(lookup, step, &step->other, INSERT);
    CSV_EACH_ROW (row, rows) {
        Match **first = (Match **) lookup->states[row], *match;

        if (*first && (step->type == JOIN_SEMI || step->type == JOIN_ANTI))
            continue;
        match = (Match *) csv_arena_take(&step->storage, match_size(step));
        step->stored_bytes += match_size(step);
        for (int i = 0; i < step->column_count; i++)
            match->cells[i] =
                csv_vector_keep(&columns[i], row, &step->storage, &step->stored_bytes);
        match->next = *first;
        *first = match;
    }
    csv_batch_reset(batch);
}

static void index_partition(CsvLookup *lookup, Step *step, int partition)
{
    CsvBatch *batch = &lookup->filter->cursor->batch;

    csv_batch_reset(batch);
    csv_stash_open(&step->other.stash, partition);
    for (int count; (count = csv_stash_read(&step->other.stash, batch->capacity)) > 0;)
        index_rows(lookup, step, count);
}

static void clear_table(Step *step)
{
    csv_keys_clear(step->table);
    csv_arena_reset(&step->storage);
    step->stored_bytes = 0;
}

static void stash_other_rows(CsvLookup *lookup, Step *step, int count)
{
    CsvBatch *batch = &lookup->filter->cursor->batch;

    csv_rows_set_all(&batch->rows, count);
    csv_stash_add(&step->other.stash, use_keys(lookup, step, &step->other, HASH), lookup->hashes);
    csv_batch_reset(batch);
}

static void stash_table(CsvLookup *lookup, Step *step)
{
    CsvVector *columns = lookup->columns + step->first_column;
    int count = 0;

    for (uint32 entry = 0; entry < step->table->count; entry++) {
        for (const Match *match = *(Match **) csv_keys_state(step->table, entry); match;
             match = match->next) {
            for (int i = 0; i < step->column_count; i++)
                csv_vector_set_stored(&columns[i], count, match->cells[i]);
            if (++count == lookup->filter->cursor->batch.capacity) {
                stash_other_rows(lookup, step, count);
                count = 0;
            }
        }
    }
    stash_other_rows(lookup, step, count);
    clear_table(step);
    step->partition = UNREAD;
}

static void take_rows(CsvLookup *lookup, Step *step, int count)
{
    if (step->partition != ALL_HELD) {
        stash_other_rows(lookup, step, count);
        return;
    }
    index_rows(lookup, step, count);
    if (csv_keys_full(step->table, 0, step->stored_bytes))
        stash_table(lookup, step);
}

static void take_slot(CsvLookup *lookup, const Step *step, const TupleTableSlot *slot, int row)
{
    CsvArena *arena = &lookup->filter->cursor->batch.arena;
    MemoryContext caller = MemoryContextSwitchTo(arena->memory);

    for (int i = step->first_column; i < step->first_column + step->column_count; i++)
        csv_vector_set_datum(&lookup->columns[i], row,
                             (NullableDatum){slot->tts_values[i], slot->tts_isnull[i]}, arena);
    MemoryContextSwitchTo(caller);
}

static void load_tables(CsvLookup *lookup)
{
    CsvBatch *batch = &lookup->filter->cursor->batch;
    /* A plan allocates in the current context, and expects it to be the query's. */
    MemoryContext caller = MemoryContextSwitchTo(lookup->others->state->es_query_cxt);
    Step *step = lookup->steps;
    int count = 0;

    for (int i = 0; i < lookup->step_count; i++) {
        clear_table(&lookup->steps[i]);
        lookup->steps[i].partition = ALL_HELD;
    }
    csv_batch_reset(batch);
    for (TupleTableSlot *slot; (slot = ExecProcNode(lookup->others)) && !TTS_EMPTY(slot); count++) {
        Step *own = lookup->steps;

        slot_getallattrs(slot);
        if (lookup->step_count > 1)
            own += DatumGetInt32(slot->tts_values[slot->tts_nvalid - 1]);
        if (own != step || count == batch->capacity ||
            MemoryContextMemAllocated(batch->arena.memory, false) > MAX_BATCH_BYTES) {
            take_rows(lookup, step, count);
            step = own;
            count = 0;
        }
        take_slot(lookup, step, slot, count);
    }
    take_rows(lookup, step, count);
    MemoryContextSwitchTo(caller);
    lookup->loaded = true;
}

static bool keeps_unmatched(const Step *step)
{
    return step->type == JOIN_LEFT || step->type == JOIN_ANTI;
}

static void find_matches(CsvLookup *lookup, Step *step)
{
    const CsvRows keyed = use_keys(lookup, step, &step->own, FIND);
    const CsvRows rows = lookup->filter->cursor->batch.rows;
    Match *const unmatched = keeps_unmatched(step) ? step->unmatched : NULL;
    CsvRows pending = {step->pending.ids, 0};
    Match **matches = step->matches;

    if (keyed.count < rows.count)
        CSV_EACH_ROW (row, rows)
            matches[row] = unmatched;
    CSV_EACH_ROW (row, keyed)
        matches[row] = *(lookup->states[row] ? (Match **) lookup->states[row] : &unmatched);
    CSV_EACH_ROW (row, rows) {
        pending.ids[pending.count] = row;
        pending.count += step->type == JOIN_ANTI ? matches[row] == unmatched : matches[row] != NULL;
    }
    step->pending = pending;
}

/* Joins each pending row to its next match, and makes those the batch's rows. */
static void join_next_matches(CsvLookup *lookup, Step *step)
{
    CsvBatch *batch = &lookup->filter->cursor->batch;
    CsvRows further = {step->pending.ids, 0};
    Match **matches = step->matches;

    batch->rows.count = step->pending.count;
    memcpy(batch->rows.ids, step->pending.ids, step->pending.count * sizeof(uint16));
    for (int i = 0; i < step->column_count; i++) {
        CsvVector column = lookup->columns[step->first_column + i];

        CSV_EACH_ROW (row, batch->rows)
            csv_vector_set_stored(&column, row, matches[row]->cells[i]);
        lookup->columns[step->first_column + i] = column;
    }
    CSV_EACH_ROW (row, batch->rows) {
        matches[row] = matches[row]->next;
        further.ids[further.count] = row;
        further.count += matches[row] != NULL;
    }
    step->pending = further;
}

static bool next_after(CsvLookup *lookup, int steps);

/* Any partition will do for a row with a NULL key. */
static void stash_own_rows(CsvLookup *lookup, Step *step)
{
    CsvCursor *cursor = lookup->filter->cursor;
    ListCell *cell;

    while (next_after(lookup, (int) (step - lookup->steps))) {
        CsvRows keyed;

        foreach (cell, lookup->own_columns)
            (void) csv_cursor_convert(cursor, lfirst_int(cell));
        keyed = use_keys(lookup, step, &step->own, HASH);
        csv_stash_add(&step->own.stash, keeps_unmatched(step) ? cursor->batch.rows : keyed,
                      lookup->hashes);
    }
}

/* Moves to the next batch that goes into a step, with the table holding all that it can match. */
static bool next_into(CsvLookup *lookup, Step *step)
{
    CsvCursor *cursor = lookup->filter->cursor;
    int count = 0;

    if (step->partition == ALL_HELD)
        return next_after(lookup, (int) (step - lookup->steps));
    if (step->partition == UNREAD)
        stash_own_rows(lookup, step);
    while ((count = csv_stash_read(&step->own.stash, cursor->batch.capacity)) == 0) {
        if (step->partition == CSV_PARTITIONS - 1)
            return false;
        clear_table(step);
        index_partition(lookup, step, ++step->partition);
        csv_stash_open(&step->own.stash, step->partition);
    }
    csv_cursor_replay(cursor, count);
    return true;
}

/* Moves to the next batch that comes out of the first so many steps. */
static bool next_after(CsvLookup *lookup, int steps)
{
    CsvCursor *cursor = lookup->filter->cursor;
    Step *step;

    if (steps == 0)
        return csv_filter_next(lookup->filter);
    step = &lookup->steps[steps - 1];
    do {
        CHECK_FOR_INTERRUPTS();
        if (step->pending.count > 0)
            csv_cursor_repeat_batch(cursor);
        else if (next_into(lookup, step))
            find_matches(lookup, step);
        else
            return false;
        join_next_matches(lookup, step);
        (void) csv_filter_apply(&step->conditions);
    } while (cursor->batch.rows.count == 0);
    return true;
}

bool csv_lookup_next(CsvLookup *lookup)
{
    if (!lookup->loaded)
        load_tables(lookup);
    return next_after(lookup, lookup->step_count);
}
