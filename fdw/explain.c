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

    if (copy && IsA(copy, Param))
        ((Param *) copy)->paramkind = PARAM_EXTERN;
    return copy;
}

static char *deparse(const CsvScan *scan, void *expression)
{
    return deparse_expression(number_parameters(expression, NULL),
                              deparse_context_for(scan->table->name, scan->table->relid), false,
                              false);
}

static void show_clauses(const CsvScan *scan, const char *label, List *clauses, ExplainState *es)
{
    if (clauses != NIL)
        ExplainPropertyText(label, deparse(scan, make_ands_explicit(clauses)), es);
}

static void show_expressions(const CsvScan *scan, const char *label, List *expressions,
                             ExplainState *es)
{
    if (expressions != NIL)
        ExplainPropertyText(label, deparse(scan, expressions), es);
}

static void show_top_n(const CsvScan *scan, ExplainState *es)
{
    const CsvPlan *plan = &scan->plan;
    StringInfoData text;
    ListCell *key, *clause;

    initStringInfo(&text);
    forboth (key, plan->keys, clause, plan->key_clauses)
        appendStringInfo(&text, "%s%s%s", text.len > 0 ? ", " : "", deparse(scan, lfirst(key)),
                         csv_sort_key_descends(lfirst(key), lfirst(clause)) ? " DESC" : "");
    ExplainPropertyText("Pushed Top-N", text.data, es);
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
        sampled.encoding =
            csv_encoding_resolve(options->encoding ? options->encoding : "UTF8").name;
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

    csv_cursor_end_pass(scan->cursor);
    ExplainPropertyUInteger("Bytes Read", NULL, totals[CSV_COUNT_BYTES], es);
    ExplainPropertyUInteger("Files Read", NULL, totals[CSV_COUNT_FILES], es);
    ExplainPropertyUInteger("Files Skipped", NULL, totals[CSV_COUNT_FILES_SKIPPED], es);
    ExplainPropertyUInteger("Rows Filtered", NULL, totals[CSV_COUNT_FILTERED], es);
    ExplainPropertyUInteger("Rows Rejected", NULL, totals[CSV_COUNT_REJECTED], es);
    if (scan->aggregation && csv_aggregation_flushes(scan->aggregation) > 0)
        ExplainPropertyInteger("Spills", NULL, csv_aggregation_flushes(scan->aggregation), es);
}

static void explain_scan(ForeignScanState *node, ExplainState *es)
{
    const CsvScan *scan = node->fdw_state;
    const CsvOptions *options = &scan->table->options;
    const CsvPlan *plan = &scan->plan;

    ExplainPropertyText(options->program ? "Foreign Program" : "Foreign File",
                        options->program ? options->program : options->filename, es);
    show_clauses(scan, "File Filter", plan->file_filter, es);
    show_clauses(scan, "Pushed Filter", plan->filter, es);
    if (plan->mode == CSV_PLAN_AGGREGATE) {
        show_expressions(scan, "Pushed Group Key", plan->keys, es);
        show_expressions(scan, "Pushed Aggregates", plan->aggregates, es);
    } else if (plan->mode != CSV_PLAN_ROWS) {
        show_top_n(scan, es);
    }
    if (es->verbose)
        show_format(scan, es);
    if (es->analyze && scan->cursor)
        show_counters(scan, es);
}

void csv_explain_register(FdwRoutine *routine)
{
    routine->ExplainForeignScan = explain_scan;
}
