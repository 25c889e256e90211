#include "postgres.h"

#include "access/transam.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "exec/keys.h"
#include "exec/lookup.h"
#include "exec/operation.h"

/* A row of the other table. A key's state is its first one. */
typedef struct Match {
    struct Match *next;
    CsvCell cells[FLEXIBLE_ARRAY_MEMBER];
} Match;

typedef struct Side {
    CsvExpr **keys;
    const CsvVector **vectors;
} Side;

/* The join to one table. */
typedef struct Step {
    JoinType type;
    Side own, other;
    CsvFilter conditions;
    int first_column;
    int column_count;
    CsvKeyTable *table;
    Match *unmatched; /* all NULL */
    Match **matches;  /* by row: the next to join it to */
    CsvRows pending;  /* the rows that have one */
} Step;

struct CsvLookup {
    const CsvFilter *filter;
    PlanState *others;
    CsvVector *columns;
    Step *steps;
    int step_count;

    bool loaded;
    CsvArena storage;
    char **states;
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
    step->table =
        csv_keys_create(specs, count, sizeof(Match *), SIZE_MAX, batch->capacity, &batch->arena);
    step->unmatched = palloc0(match_size(step));
    for (int i = 0; i < step->column_count; i++)
        step->unmatched->cells[i].extra = CSV_NULL_CELL;
    step->matches = palloc(batch->capacity * sizeof(Match *));
    step->pending = csv_rows_make(batch->capacity);
}

CsvLookup *csv_lookup_create(CsvEvaluator *evaluator, const CsvFilter *filter, PlanState *others,
                             const CsvJoins *joins)
{
    const int capacity = evaluator->cursor->batch.capacity, count = list_length(joins->types);
    TupleDesc descriptor = ExecGetResultType(others);
    CsvLookup *lookup = palloc(sizeof *lookup);

    *lookup = (CsvLookup){filter,
                          others,
                          palloc(descriptor->natts * sizeof(CsvVector)),
                          palloc(count * sizeof(Step)),
                          count,
                          .states = palloc(capacity * sizeof(char *)),
                          .keyed = csv_rows_make(capacity).ids};
    csv_arena_init(&lookup->storage);
    evaluator->joined = lookup->columns;
    for (int i = 0; i < descriptor->natts; i++)
        csv_vector_init(&lookup->columns[i], csv_type_of(TupleDescAttr(descriptor, i)->atttypid),
                        capacity);
    for (int i = 0, column = 0; i < count; column += lookup->steps[i++].column_count) {
        lookup->steps[i] = (Step){list_nth_int(joins->types, i), .first_column = column,
                                  .column_count = list_nth_int(joins->widths, i)};
        compile_step(&lookup->steps[i], evaluator, list_nth(joins->equalities, i),
                     list_nth(joins->conditions, i));
    }
    return lookup;
}

void csv_lookup_reset(CsvLookup *lookup)
{
    lookup->loaded = false;
    for (int i = 0; i < lookup->step_count; i++)
        lookup->steps[i].pending.count = 0;
}

/* Sets the states of the batch's rows that it returns. Those with a NULL key match nothing. */
static CsvRows find_keys(CsvLookup *lookup, const Step *step, const Side *side, bool insert)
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
    csv_keys_find(step->table, side->vectors, rows, insert, lookup->states);
    MemoryContextSwitchTo(caller);
    return rows;
}

static Match *keep_row(CsvLookup *lookup, const Step *step, const TupleTableSlot *slot, int row)
{
    Match *match = (Match *) csv_arena_take(&lookup->storage, match_size(step));
    MemoryContext caller = MemoryContextSwitchTo(lookup->filter->cursor->batch.arena.memory);

    for (int i = 0, at = step->first_column; i < step->column_count; i++, at++) {
        CsvVector *column = &lookup->columns[at];

        match->cells[i] =
            slot->tts_isnull[at]
                ? (CsvCell){.extra = CSV_NULL_CELL}
                : csv_cell_from_datum(&column->type, slot->tts_values[at], &lookup->storage);
        csv_vector_set_stored(column, row, match->cells[i]);
    }
    MemoryContextSwitchTo(caller);
    return match;
}

static void index_rows(CsvLookup *lookup, const Step *step, int count)
{
    CsvBatch *batch = &lookup->filter->cursor->batch;
    CsvRows rows;

    csv_rows_set_all(&batch->rows, count);
    rows = find_keys(lookup, step, &step->other, true);
    CSV_EACH_ROW (row, rows) {
        Match **first = (Match **) lookup->states[row];

        step->matches[row]->next = step->type == JOIN_SEMI ? NULL : *first;
        *first = step->matches[row];
    }
    csv_batch_reset(batch);
}

/* The cursor's batch, not yet in use, carries a table's rows while their keys are computed. */
static void load_tables(CsvLookup *lookup)
{
    CsvBatch *batch = &lookup->filter->cursor->batch;
    /* A plan allocates in the current context, and expects it to be the query's. */
    MemoryContext caller = MemoryContextSwitchTo(lookup->others->state->es_query_cxt);
    const Step *step = lookup->steps;
    int count = 0;

    for (int i = 0; i < lookup->step_count; i++)
        csv_keys_clear(lookup->steps[i].table);
    csv_arena_reset(&lookup->storage);
    csv_batch_reset(batch);
    for (TupleTableSlot *slot; (slot = ExecProcNode(lookup->others)) && !TTS_EMPTY(slot); count++) {
        const Step *own = lookup->steps;

        slot_getallattrs(slot);
        if (lookup->step_count > 1)
            own += DatumGetInt32(slot->tts_values[slot->tts_nvalid - 1]);
        if (own != step || count == batch->capacity) {
            index_rows(lookup, step, count);
            step = own;
            count = 0;
        }
        step->matches[count] = keep_row(lookup, step, slot, count);
    }
    index_rows(lookup, step, count);
    MemoryContextSwitchTo(caller);
    lookup->loaded = true;
}

static void find_matches(CsvLookup *lookup, Step *step)
{
    const CsvRows keyed = find_keys(lookup, step, &step->own, false);
    const CsvRows rows = lookup->filter->cursor->batch.rows;
    Match *const unmatched =
        step->type == JOIN_LEFT || step->type == JOIN_ANTI ? step->unmatched : NULL;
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
        else if (next_after(lookup, steps - 1))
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
