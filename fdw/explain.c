#include "postgres.h"

#include "commands/explain.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/ruleutils.h"

#include "fdw/callbacks.h"
#include "fdw/scan.h"
#include "table/compat.h"
#include "table/estimate.h"
#include "table/settings.h"

/* Outside the plan tree a parameter cannot be traced to its source, so it is shown by number. */
static Node *number_parameters(Node *node, void *context)
{
    Node *copy = expression_tree_mutator(node, number_parameters, context);

    if (copy && IsA(copy, FieldSelect) &&
        exprType((Node *) ((FieldSelect *) copy)->arg) == RECORDOID &&
        IsA(((FieldSelect *) copy)->arg, Param))
        return (Node *) ((FieldSelect *) copy)->arg;

    if (copy && IsA(copy, Param))
        ((Param *) copy)->paramkind = PARAM_EXTERN;
    return copy;
}

/* A list of expressions over the table alone, or of entries in the scan's own target list. */
static List *deparse_each(const ForeignScanState *node, List *expressions, ExplainState *es)
{
    const CsvScan *scan = node->fdw_state;
    List *texts = NIL;
    ListCell *cell;

    foreach (cell, expressions) {
        bool in_plan = IsA(lfirst(cell), TargetEntry);
        Node *expression = in_plan ? (Node *) lfirst_node(TargetEntry, cell)->expr : lfirst(cell);
        List *context = in_plan ? set_deparse_context_plan(es->deparse_cxt, node->ss.ps.plan, NIL)
                                : deparse_context_for(scan->table->name, scan->table->relid);

        if (is_andclause(expression) && list_length(((BoolExpr *) expression)->args) == 1)
            expression = linitial(((BoolExpr *) expression)->args);
        texts = lappend(texts, deparse_expression(number_parameters(expression, NULL), context,
                                                  in_plan && outerPlanState(node), false));
    }
    return texts;
}

static char *join_texts(List *texts, const char *separator)
{
    StringInfoData joined;
    ListCell *cell;

    initStringInfo(&joined);
    foreach (cell, texts)
        appendStringInfo(&joined, "%s%s", joined.len > 0 ? separator : "", (char *) lfirst(cell));
    return joined.data;
}

static void show_texts(const char *label, List *texts, ExplainState *es)
{
    if (texts != NIL)
        ExplainPropertyText(label, join_texts(texts, ", "), es);
}

static void show_clauses(const ForeignScanState *node, const char *label, List *clauses,
                         ExplainState *es)
{
    if (clauses != NIL)
        show_texts(label, deparse_each(node, list_make1(make_ands_explicit(clauses)), es), es);
}

static void show_joins(const CsvJoins *joins, List *texts, ExplainState *es)
{
    static const char *const kinds[] = {
        [JOIN_INNER] = "", [JOIN_LEFT] = "LEFT ", [JOIN_SEMI] = "SEMI ", [JOIN_ANTI] = "ANTI "};

    for (int i = 0; i < list_length(texts); i++)
        lfirst(list_nth_cell(texts, i)) =
            psprintf("%s%s", kinds[list_nth_int(joins->types, i)], (char *) list_nth(texts, i));
    show_texts("Pushed Join", texts, es);
}

/* Returns the entries of the scan's target list that are its sort keys. */
static List *show_aggregation(const ForeignScanState *node, const CsvPlan *plan, ExplainState *es)
{
    List *entries = ((ForeignScan *) node->ss.ps.plan)->fdw_scan_tlist;
    int outputs = list_length(plan->grouping.keys) + list_length(plan->grouping.outputs);
    List *texts = deparse_each(node, entries, es);
    List *sort_keys = NIL;
    ListCell *cell;

    show_joins(&plan->joins, list_copy_tail(texts, outputs), es);
    texts = list_truncate(texts, outputs);
    show_texts("Pushed Group Key",
               list_truncate(list_copy(texts), list_length(plan->grouping.keys)), es);
    if (plan->grouping.sets != NIL)
        ExplainPropertyInteger("Pushed Grouping Sets", NULL, list_length(plan->grouping.sets), es);
    show_texts("Pushed Aggregates", list_copy_tail(texts, list_length(plan->grouping.keys)), es);
    foreach (cell, csv_plan_sort_columns(plan))
        sort_keys = lappend(sort_keys, list_nth(entries, lfirst_int(cell)));
    return sort_keys;
}

/* Adds its direction to the text of each key from `first` on. */
static List *with_directions(List *texts, int first, List *keys, List *clauses)
{
    for (int i = first; i < list_length(texts); i++)
        if (csv_sort_key_descends(list_nth(keys, i), list_nth(clauses, i)))
            lfirst(list_nth_cell(texts, i)) = psprintf("%s DESC", (char *) list_nth(texts, i));
    return list_copy_tail(texts, first);
}

static void show_top_n(const CsvSort *sort, List *texts, ExplainState *es)
{
    int parts = sort->partition_count;

    show_texts("Pushed Top-N", with_directions(texts, parts, sort->keys, sort->clauses), es);
    show_texts("Top-N Of Each", list_truncate(texts, parts), es);
}

static void show_order(const ForeignScanState *node, const CsvOrder *order, ExplainState *es)
{
    List *sorts = NIL;

    for (int i = 0; i < list_length(order->keys); i++) {
        List *keys = list_nth(order->keys, i);

        if (keys != NIL)
            sorts = lappend(sorts, join_texts(with_directions(deparse_each(node, keys, es), 0, keys,
                                                              list_nth(order->clauses, i)),
                                              ", "));
    }
    if (sorts != NIL)
        ExplainPropertyText("Pushed Sort", join_texts(sorts, "; then "), es);
    show_texts("Pushed Window Functions", deparse_each(node, csv_order_functions(order), es), es);
}

static const char *show_byte(int byte)
{
    return byte == CSV_NO_BYTE ? "none" : psprintf("'%c'", byte);
}

static void show_format(const CsvScan *scan, ExplainState *es)
{
    const CsvOptions *options = &scan->table->options;
    CsvEstimate sampled = csv_estimate(scan->table, true);
    const CsvDialect *dialect = &sampled.dialect;
    const char *delimiter = csv_printable(csv_span_of(dialect->delimiter.bytes));

    if (!sampled.encoding) {
        sampled.encoding = csv_options_encoding(options).name;
        sampled.encoding_origin =
            options->encoding ? csv_scope_name(options->encoding_scope) : "default";
    }
    ExplainPropertyText("Encoding", psprintf("%s (%s)", sampled.encoding, sampled.encoding_origin),
                        es);
    ExplainPropertyText(
        "Dialect",
        psprintf("delimiter '%s', quote %s, escape %s%s",
                 strcmp(delimiter, "\t") == 0 ? "\\t" : delimiter, show_byte(dialect->quote),
                 show_byte(dialect->escape == CSV_NO_BYTE ? dialect->quote : dialect->escape),
                 dialect->trim ? ", trim" : ""),
        es);
    ExplainPropertyText("Kernel", csv_kernel_in_force()->name, es);
}

static void show_counters(const CsvScan *scan, ExplainState *es)
{
    const uint64 *totals = scan->cursor->totals;
    int64 spills = scan->aggregation ? csv_aggregation_flushes(scan->aggregation)
                   : scan->sorted    ? csv_sorted_spills(scan->sorted)
                                     : 0;

    csv_cursor_end_pass(scan->cursor);
    ExplainPropertyUInteger("Bytes Read", NULL, totals[CSV_COUNT_BYTES], es);
    ExplainPropertyUInteger("Files Read", NULL, totals[CSV_COUNT_FILES], es);
    ExplainPropertyUInteger("Files Skipped", NULL, totals[CSV_COUNT_FILES_SKIPPED], es);
    ExplainPropertyUInteger("Rows Filtered", NULL, totals[CSV_COUNT_FILTERED], es);
    ExplainPropertyUInteger("Rows Rejected", NULL, totals[CSV_COUNT_REJECTED], es);
    if (spills > 0)
        ExplainPropertyInteger("Spills", NULL, spills, es);
}

static void explain_scan(ForeignScanState *node, ExplainState *es)
{
    const CsvScan *scan = node->fdw_state;
    const CsvOptions *options = &scan->table->options;
    const CsvPlan *plan = &scan->plan;
    List *sort_keys = plan->sort.keys;

    ExplainPropertyText(options->program ? "Foreign Program" : "Foreign File",
                        options->program ? options->program : options->filename, es);
    show_clauses(node, "File Filter", plan->file_filter, es);
    show_clauses(node, "Pushed Filter", plan->filter, es);
    if (plan->mode == CSV_PLAN_AGGREGATE)
        sort_keys = show_aggregation(node, plan, es);
    show_top_n(&plan->sort, deparse_each(node, sort_keys, es), es);
    show_order(node, &plan->order, es);
    if (es->verbose)
        show_format(scan, es);
    if (es->analyze && scan->cursor)
        show_counters(scan, es);
}

void csv_explain_register(FdwRoutine *routine)
{
    routine->ExplainForeignScan = explain_scan;
}
