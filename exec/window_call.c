#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_aggregate.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/fmgroids.h"

#include "exec/accumulator.h"
#include "exec/window_call.h"

/* Up to this many rows, adding up a frame anew beats PostgreSQL's taking rows out of it. */
#define MAX_MOVING_ROWS 32

Aggref *csv_window_function_as_aggregate(const WindowFunc *function)
{
    Aggref *aggregate = makeNode(Aggref);
    ListCell *cell;

    aggregate->aggfnoid = function->winfnoid;
    aggregate->aggtype = function->wintype;
    aggregate->aggcollid = function->wincollid;
    aggregate->inputcollid = function->inputcollid;
    aggregate->aggfilter = copyObject(function->aggfilter);
    aggregate->aggstar = function->winstar;
    aggregate->aggkind = AGGKIND_NORMAL;
    aggregate->location = -1;
    foreach (cell, function->args) {
        AttrNumber number = (AttrNumber) (foreach_current_index(cell) + 1);

        aggregate->aggargtypes = lappend_oid(aggregate->aggargtypes, exprType(lfirst(cell)));
        aggregate->args =
            lappend(aggregate->args,
                    makeTargetEntry(copyObject((Expr *) lfirst(cell)), number, NULL, false));
    }
    return aggregate;
}

static bool read_constant(const void *node, int64 least, int64 *value)
{
    const Const *constant = node;

    if (!IsA(constant, Const) || constant->constisnull)
        return false;
    *value = constant->consttype == INT8OID ? DatumGetInt64(constant->constvalue)
                                            : DatumGetInt32(constant->constvalue);
    return *value >= least && *value <= PG_INT32_MAX;
}

static bool read_bound(int options, const Node *offset, bool unbounded, CsvBound *bound)
{
    if (unbounded) {
        bound->rows = CSV_UNBOUNDED;
    } else if (options & FRAMEOPTION_ROWS) {
        if (offset && !read_constant(offset, 0, &bound->rows))
            return false;
    } else if (!offset) {
        bound->kind = CSV_BOUND_PEERS;
    } else {
        if (options & FRAMEOPTION_GROUPS || !IsA(offset, Const) || ((Const *) offset)->constisnull)
            return false;
        bound->kind = CSV_BOUND_VALUE;
        bound->offset = ((Const *) offset)->constvalue;
    }
    bound->rows *= bound->precedes ? -1 : 1;
    return true;
}

static bool read_frame(const WindowClause *window, CsvWindowCall *call)
{
    const int options = window->frameOptions;

    call->first.precedes =
        options & (FRAMEOPTION_START_UNBOUNDED_PRECEDING | FRAMEOPTION_START_OFFSET_PRECEDING);
    call->last.precedes = options & FRAMEOPTION_END_OFFSET_PRECEDING;
    call->first.in_range = window->startInRangeFunc;
    call->last.in_range = window->endInRangeFunc;
    call->frame_has_current_row =
        !(options & (FRAMEOPTION_START_OFFSET_FOLLOWING | FRAMEOPTION_END_OFFSET_PRECEDING));
    return !(options & FRAMEOPTION_EXCLUSION) && call->first.in_range < FirstGenbkiObjectId &&
           call->last.in_range < FirstGenbkiObjectId &&
           read_bound(options, window->startOffset, options & FRAMEOPTION_START_UNBOUNDED_PRECEDING,
                      &call->first) &&
           read_bound(options, window->endOffset, options & FRAMEOPTION_END_UNBOUNDED_FOLLOWING,
                      &call->last);
}

/* Whether the scan moves the frame of an aggregate at least as cheaply as PostgreSQL would. */
static bool moves_cheaply(const CsvWindowCall *call)
{
    bool in_rows = call->first.kind == CSV_BOUND_ROWS && call->last.kind == CSV_BOUND_ROWS;

    return call->first.rows == -CSV_UNBOUNDED ||
           (in_rows && call->last.rows - call->first.rows < MAX_MOVING_ROWS) ||
           csv_aggregate_can_remove(call->function) || !csv_aggregate_has_inverse(call->function);
}

/* An aggregate skips NULLs, so it can be given one for each row that its FILTER refuses. */
static Expr *filtered(Expr *argument, Expr *filter)
{
    CaseExpr *choice = makeNode(CaseExpr);
    CaseWhen *when = makeNode(CaseWhen);

    when->expr = filter;
    when->result = argument;
    choice->casetype = exprType((Node *) argument);
    choice->casecollid = exprCollation((Node *) argument);
    choice->args = list_make1(when);
    choice->defresult = (Expr *) makeNullConst(choice->casetype, -1, choice->casecollid);
    return (Expr *) choice;
}

static bool read_aggregate(const WindowClause *window, CsvWindowCall *call)
{
    const Aggref *function = call->function;

    for (int i = 0; i < list_length(function->args); i++)
        call->inputs = lappend(call->inputs, csv_aggregated(function, i));
    if (function->aggfilter && call->inputs == NIL)
        call->inputs = list_make1(makeBoolConst(true, false));
    for (int i = 0; function->aggfilter && i < list_length(call->inputs); i++)
        lfirst(list_nth_cell(call->inputs, i)) =
            filtered(list_nth(call->inputs, i), function->aggfilter);
    return csv_state_kind_of(function) && read_frame(window, call) && moves_cheaply(call);
}

static bool read_shift(CsvWindowCall *call, int direction)
{
    Expr *offset = csv_aggregated(call->function, 1), *fallback = csv_aggregated(call->function, 2);

    call->inputs = list_make1(csv_aggregated(call->function, 0));
    if (fallback)
        call->inputs = lappend(call->inputs, fallback);
    call->constant = 1;
    if (offset && !read_constant(offset, -PG_INT32_MAX, &call->constant))
        return false;
    call->constant *= direction;
    return true;
}

static bool read_value(const WindowClause *window, CsvWindowCall *call)
{
    Expr *place = csv_aggregated(call->function, 1);

    call->inputs = list_make1(csv_aggregated(call->function, 0));
    if (place && !read_constant(place, 1, &call->constant))
        return false;
    call->constant -= place != NULL;
    return read_frame(window, call);
}

static const struct {
    Oid function;
    CsvWindowKind kind;
    int direction;
} kinds[] = {
    {F_ROW_NUMBER, CSV_WINDOW_ROW_NUMBER},
    {F_RANK_, CSV_WINDOW_RANK},
    {F_DENSE_RANK_, CSV_WINDOW_DENSE_RANK},
    {F_PERCENT_RANK_, CSV_WINDOW_PERCENT_RANK},
    {F_CUME_DIST_, CSV_WINDOW_CUME_DIST},
    {F_NTILE, CSV_WINDOW_NTILE},
    {F_LEAD_ANYELEMENT, CSV_WINDOW_LEAD, 1},
    {F_LEAD_ANYELEMENT_INT4, CSV_WINDOW_LEAD, 1},
    {F_LEAD_ANYCOMPATIBLE_INT4_ANYCOMPATIBLE, CSV_WINDOW_LEAD, 1},
    {F_LAG_ANYELEMENT, CSV_WINDOW_LEAD, -1},
    {F_LAG_ANYELEMENT_INT4, CSV_WINDOW_LEAD, -1},
    {F_LAG_ANYCOMPATIBLE_INT4_ANYCOMPATIBLE, CSV_WINDOW_LEAD, -1},
    {F_FIRST_VALUE, CSV_WINDOW_NTH_VALUE},
    {F_NTH_VALUE, CSV_WINDOW_NTH_VALUE},
    {F_LAST_VALUE, CSV_WINDOW_LAST_VALUE},
};

bool csv_window_call_read(const Aggref *function, const WindowClause *window, CsvWindowCall *call)
{
    const int parts = list_length(window->partitionClause);
    int direction = 0;

    *call = (CsvWindowCall){CSV_WINDOW_AGGREGATE, function, .partition_keys = parts,
                            .peer_keys = parts + list_length(window->orderClause)};
    for (size_t i = 0; i < lengthof(kinds); i++) {
        if (kinds[i].function == function->aggfnoid) {
            call->kind = kinds[i].kind;
            direction = kinds[i].direction;
        }
    }
    /* PostgreSQL refuses a bad offset even where the frame does not matter. */
    if (call->kind < CSV_WINDOW_NTH_VALUE && (window->startOffset || window->endOffset) &&
        !(window->frameOptions & FRAMEOPTION_ROWS && read_frame(window, &(CsvWindowCall){0})))
        return false;
    switch (call->kind) {
    case CSV_WINDOW_NTILE:
        return read_constant(csv_aggregated(function, 0), 1, &call->constant);
    case CSV_WINDOW_LEAD:
        return read_shift(call, direction);
    case CSV_WINDOW_NTH_VALUE:
    case CSV_WINDOW_LAST_VALUE:
        return read_value(window, call);
    case CSV_WINDOW_AGGREGATE:
        return read_aggregate(window, call);
    default:
        return true;
    }
}
