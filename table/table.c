#include "postgres.h"

#include "access/sysattr.h"
#include "access/table.h"
#include "foreign/foreign.h"
#include "miscadmin.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteHandler.h"
#include "utils/acl.h"
#include "utils/rel.h"

#include "table/encoding.h"
#include "table/table.h"

CsvOptions csv_server_options(Oid server)
{
    ForeignServer *found = GetForeignServer(server);
    CsvOptions options = csv_default_options;

    csv_options_apply(&options, GetForeignDataWrapper(found->fdwid)->options, CSV_SCOPE_WRAPPER);
    csv_options_apply(&options, found->options, CSV_SCOPE_SERVER);
    return options;
}

static CsvColumn read_column(const CsvTable *table, Relation relation, Form_pg_attribute attribute)
{
    bool generated = attribute->attgenerated == ATTRIBUTE_GENERATED_STORED;
    CsvColumn column = {
        .name = pstrdup(NameStr(attribute->attname)),
        .type = attribute->atttypid,
        .typmod = attribute->atttypmod,
        .not_null = attribute->attnotnull,
        .generated = generated,
        .absent = attribute->attisdropped || (attribute->attgenerated && !generated),
        .options = &table->options,
    };
    List *own =
        column.absent || generated ? NIL : GetForeignColumnOptions(table->relid, attribute->attnum);

    if (own != NIL) {
        CsvOptions *options = palloc(sizeof *options);

        *options = table->options;
        csv_options_apply(options, own, CSV_SCOPE_COLUMN);
        if (options->source != CSV_FROM_FIELD) {
            /* A path does not spell numbers as the file's fields do. */
            options->decimal_separator = options->thousands_separator = NULL;
            csv_options_apply(options, own, CSV_SCOPE_COLUMN);
        }
        csv_options_check(options, true);
        column.options = options;
    }
    if (generated || (column.options->default_marker && !column.absent)) {
        Node *value = build_column_default(relation, attribute->attnum);

        column.default_value = value ? expression_planner((Expr *) value) : NULL;
    }
    return column;
}

CsvTable *csv_table_open(Relation relation)
{
    ForeignTable *foreign = GetForeignTable(RelationGetRelid(relation));
    TupleDesc descriptor = RelationGetDescr(relation);
    CsvTable *table = palloc0(sizeof *table);

    table->relid = foreign->relid;
    table->name = pstrdup(RelationGetRelationName(relation));
    table->options = csv_server_options(foreign->serverid);
    csv_options_apply(&table->options, foreign->options, CSV_SCOPE_TABLE);
    table->column_count = descriptor->natts;
    table->columns = palloc(descriptor->natts * sizeof *table->columns);
    for (int i = 0; i < descriptor->natts; i++)
        table->columns[i] = read_column(table, relation, TupleDescAttr(descriptor, i));
    if (descriptor->constr && descriptor->constr->has_generated_stored)
        table->descriptor = CreateTupleDescCopy(descriptor);
    csv_table_finish(table);
    return table;
}

CsvTable *csv_table_lookup(Oid relid)
{
    Relation relation = table_open(relid, NoLock);
    CsvTable *table = csv_table_open(relation);

    table_close(relation, NoLock);
    return table;
}

void csv_table_finish(CsvTable *table)
{
    const CsvOptions *options = &table->options;
    CsvSpan *names = palloc(table->column_count * sizeof *names);
    int slots = 0;

    csv_options_check(options, true);
    table->slot_columns = palloc(table->column_count * sizeof *table->slot_columns);
    for (int i = 0; i < table->column_count; i++) {
        CsvColumn *column = &table->columns[i];
        const char *field = column->options->field;

        column->label = csv_span_of(field ? field : csv_to_utf8(column->name));
        column->slot = CSV_NO_SLOT;
        if (column->absent || column->generated || column->options->source != CSV_FROM_FIELD)
            continue;
        table->slot_columns[slots] = i;
        names[slots] = column->label;
        column->slot = slots++;
    }
    table->rules = (CsvLayoutRules){
        .header = options->header,
        .skip_lines = options->skip_lines,
        .find_delimiter = !options->delimiter,
        .find_trim = options->trim == CSV_UNSET,
        .find_titles = options->skip_lines == 0,
        .missing_columns = options->missing_columns_null,
        .long_rows = options->long_rows_truncate,
        .names = names,
        .count = slots,
    };
}

static bool may_select_all(Oid relid, Oid role)
{
    return pg_class_aclcheck(relid, role, ACL_SELECT) == ACLCHECK_OK;
}

/* Inside a SECURITY DEFINER function, the message still goes to its caller. */
bool csv_table_shows_content(const CsvTable *table)
{
    return !OidIsValid(table->relid) || (may_select_all(table->relid, GetUserId()) &&
                                         may_select_all(table->relid, GetOuterUserId()));
}

List *csv_columns_of(Node *expressions, Index varno, int column_count)
{
    Bitmapset *used = NULL;
    List *columns = NIL;
    bool whole_row;

    pull_varattnos(expressions, varno, &used);
    whole_row = bms_is_member(-FirstLowInvalidHeapAttributeNumber, used);
    for (int i = 0; used && i < column_count; i++)
        if (whole_row || bms_is_member(i + 1 - FirstLowInvalidHeapAttributeNumber, used))
            columns = lappend_int(columns, i);
    return columns;
}
