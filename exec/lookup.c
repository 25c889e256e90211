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

struct CsvLookup {
    const CsvFilter *filter;
    CsvFilter conditions;
    PlanState *other;
    CsvVector *columns;
    int column_count;
    Side own, others;
    int key_count;

    bool loaded;
    CsvKeyTable *table;
    CsvArena storage;
    char **states;
    Match **matches; /* by row: the next to join it to */
    CsvRows pending; /* the rows that have one */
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

CsvLookup *csv_lookup_create(CsvEvaluator *evaluator, const CsvFilter *filter, PlanState *other,
                             List *equalities, List *conditions)
{
    CsvBatch *batch = &evaluator->cursor->batch;
    TupleDesc descriptor = ExecGetResultType(other);
    CsvLookup *lookup = palloc0(sizeof *lookup);
    CsvKeySpec *specs = palloc(list_length(equalities) * sizeof *specs);

    lookup->filter = filter;
    lookup->other = other;
    lookup->column_count = descriptor->natts;
    evaluator->joined = lookup->columns = palloc(descriptor->natts * sizeof(CsvVector));
    for (int i = 0; i < descriptor->natts; i++)
        csv_vector_init(&lookup->columns[i], csv_type_of(TupleDescAttr(descriptor, i)->atttypid),
                        batch->capacity);
    lookup->own = compile_side(evaluator, equalities, 0);
    lookup->others = compile_side(evaluator, equalities, 1);
    lookup->conditions = csv_filter_compile(evaluator, conditions);
    for (; lookup->key_count < list_length(equalities); lookup->key_count++) {
        const OpExpr *equality = list_nth(equalities, lookup->key_count);

        specs[lookup->key_count] = (CsvKeySpec){lookup->own.vectors[lookup->key_count]->type,
                                                equality->inputcollid, equality->opno};
    }
    lookup->table = csv_keys_create(specs, lookup->key_count, sizeof(Match *), SIZE_MAX,
                                    batch->capacity, &batch->arena);
    csv_arena_init(&lookup->storage);
    lookup->states = palloc(batch->capacity * sizeof(char *));
    lookup->matches = palloc(batch->capacity * sizeof(Match *));
    lookup->pending = csv_rows_make(batch->capacity);
    return lookup;
}

void csv_lookup_reset(CsvLookup *lookup)
{
    lookup->loaded = false;
    lookup->pending.count = 0;
}

/* Sets the states of the batch's rows, and drops those with a NULL key, which match nothing. */
static void find_keys(CsvLookup *lookup, const Side *side, bool insert)
{
    CsvBatch *batch = &lookup->filter->cursor->batch;
    MemoryContext caller = MemoryContextSwitchTo(batch->arena.memory);

    for (int i = 0; i < lookup->key_count; i++) {
        csv_expr_prepare(side->keys[i]);
        (void) csv_expr_evaluate(side->keys[i], batch->rows);
        batch->rows = csv_rows_not_null(side->vectors[i], batch->rows, batch->rows.ids);
    }
    csv_keys_find(lookup->table, side->vectors, batch->rows, insert, lookup->states);
    MemoryContextSwitchTo(caller);
}

static Match *keep_row(CsvLookup *lookup, TupleTableSlot *slot, int row)
{
    Match *match = (Match *) csv_arena_take(
        &lookup->storage, offsetof(Match, cells) + lookup->column_count * sizeof(CsvCell));
    MemoryContext caller = MemoryContextSwitchTo(lookup->filter->cursor->batch.arena.memory);

    slot_getallattrs(slot);
    for (int i = 0; i < lookup->column_count; i++) {
        match->cells[i] = slot->tts_isnull[i]
                              ? (CsvCell){.extra = CSV_NULL_CELL}
                              : csv_cell_from_datum(&lookup->columns[i].type, slot->tts_values[i],
                                                    &lookup->storage);
        csv_vector_set_stored(&lookup->columns[i], row, match->cells[i]);
    }
    MemoryContextSwitchTo(caller);
    return match;
}

/* The cursor's batch, not yet in use, carries the other table's rows while their keys are computed.
 */
static void load_other_table(CsvLookup *lookup)
{
    CsvBatch *batch = &lookup->filter->cursor->batch;
    /* A plan allocates in the current context, and expects it to be the query's. */
    MemoryContext caller = MemoryContextSwitchTo(lookup->other->state->es_query_cxt);
    int count;

    csv_keys_clear(lookup->table);
    csv_arena_reset(&lookup->storage);
    do {
        TupleTableSlot *slot;

        csv_batch_reset(batch);
        for (count = 0; count < batch->capacity; count++) {
            slot = ExecProcNode(lookup->other);
            if (TupIsNull(slot))
                break;
            lookup->matches[count] = keep_row(lookup, slot, count);
        }
        csv_rows_set_all(&batch->rows, count);
        find_keys(lookup, &lookup->others, true);
        CSV_EACH_ROW (row, batch->rows) {
            lookup->matches[row]->next = *(Match **) lookup->states[row];
            *(Match **) lookup->states[row] = lookup->matches[row];
        }
    } while (count == batch->capacity);
    MemoryContextSwitchTo(caller);
    lookup->loaded = true;
}

static void find_matches(CsvLookup *lookup)
{
    CsvRows pending = {lookup->pending.ids, 0};

    find_keys(lookup, &lookup->own, false);
    CSV_EACH_ROW (row, lookup->filter->cursor->batch.rows) {
        Match *none = NULL;

        lookup->matches[row] = *(lookup->states[row] ? (Match **) lookup->states[row] : &none);
        pending.ids[pending.count] = row;
        pending.count += lookup->matches[row] != NULL;
    }
    lookup->pending = pending;
}

/* Joins each pending row to its next match, and makes those the batch's rows. */
static void join_next_matches(CsvLookup *lookup)
{
    CsvBatch *batch = &lookup->filter->cursor->batch;
    CsvRows further = {lookup->pending.ids, 0};
    Match **matches = lookup->matches;

    batch->rows.count = lookup->pending.count;
    memcpy(batch->rows.ids, lookup->pending.ids, lookup->pending.count * sizeof(uint16));
    for (int i = 0; i < lookup->column_count; i++) {
        CsvVector column = lookup->columns[i];

        CSV_EACH_ROW (row, batch->rows)
            csv_vector_set_stored(&column, row, matches[row]->cells[i]);
        lookup->columns[i] = column;
    }
    CSV_EACH_ROW (row, batch->rows) {
        matches[row] = matches[row]->next;
        further.ids[further.count] = row;
        further.count += matches[row] != NULL;
    }
    lookup->pending = further;
}

bool csv_lookup_next(CsvLookup *lookup)
{
    CsvCursor *cursor = lookup->filter->cursor;

    if (!lookup->loaded)
        load_other_table(lookup);
    do {
        CHECK_FOR_INTERRUPTS();
        if (lookup->pending.count > 0) {
            csv_cursor_repeat_batch(cursor);
        } else {
            if (!csv_filter_next(lookup->filter))
                return false;
            find_matches(lookup);
        }
        join_next_matches(lookup);
        (void) csv_filter_apply(&lookup->conditions);
    } while (cursor->batch.rows.count == 0);
    return true;
}
