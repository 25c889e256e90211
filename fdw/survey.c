#include "postgres.h"

#include "common/shortest_dec.h"
#include "mb/pg_wchar.h"
#include "utils/memutils.h"

#include "exec/cursor.h"
#include "exec/structure.h"
#include "fdw/survey.h"
#include "infer/frame.h"
#include "parser/field.h"

/* Later bad records are only counted. */
#define STUDIED_REJECTS 1000

typedef struct Pass {
    const CsvDraft *draft;
    CsvSurvey *survey;
    MemoryContext memory; /* the survey's */
    CsvCursor *cursor;
    CsvColumnReader *by_format; /* tries the format that was given */
    uint16 *filled;
    bool checks_comments;
    bool counts_enclosed;

    /* Of the file in hand: */
    int file;
    uint64 bare_run;
    bool ends_badly;
    char total[256];
} Pass;

static bool reads_by_format(void *context, CsvSpan text)
{
    CsvInput *input = &((Pass *) context)->by_format->input;
    const CsvSessionSettings settings = csv_settings_pin(input->column->options, input->traits);
    MemoryContext memory = CurrentMemoryContext;
    ErrorData *volatile error = NULL;

    PG_TRY();
    (void) csv_input_call(input, text);
    PG_CATCH();
    {
        MemoryContextSwitchTo(memory);
        error = CopyErrorData();
        FlushErrorState();
    }
    PG_END_TRY();
    csv_settings_restore(&settings);
    if (error && ERRCODE_TO_CATEGORY(error->sqlerrcode) != ERRCODE_DATA_EXCEPTION)
        ReThrowError(error);
    return !error;
}

/* A path spells its values plainly, whatever the options say of fields. */
static CsvValueRules *value_rules(Pass *pass, bool for_paths)
{
    const CsvOptions *options = &pass->cursor->table->options;
    CsvValueRules *rules = MemoryContextAlloc(pass->memory, sizeof *rules);
    const char *format = for_paths ? NULL : options->date_format;

    rules->numbers = csv_number_rules(for_paths ? "." : options->decimal_separator,
                                      for_paths ? "" : options->thousands_separator,
                                      double_to_shortest_decimal_bufn);
    csv_moment_rules_init(&rules->moments, options->date_order, format, options->timezone != NULL);
    rules->find_null = !for_paths && !options->null;
    if (format) {
        CsvColumn *column = palloc(sizeof *column);

        *column = (CsvColumn){
            "", .type = rules->moments.spellings[0].has_offset ? TIMESTAMPTZOID : TIMESTAMPOID,
            .typmod = -1, .options = options};
        pass->by_format = csv_column_reader_create(column, &pass->cursor->batch);
        rules->moments.check = reads_by_format;
        rules->moments.context = pass;
    }
    return rules;
}

static void begin_findings(Pass *pass)
{
    const CsvTable *table = pass->cursor->table;
    const CsvValueRules *rules[] = {value_rules(pass, false), value_rules(pass, true)};
    CsvFindings *columns =
        MemoryContextAllocZero(pass->memory, table->column_count * sizeof *columns);

    for (int i = 0; i < table->column_count && !pass->draft->request->text_only; i++)
        columns[i].evidence = csv_evidence_begin(rules[table->columns[i].slot == CSV_NO_SLOT]);
    pass->survey->columns = columns;
}

static CsvText text_of(const CsvSource *source, CsvSpan record)
{
    return (CsvText){record.data, record.size, CSV_TEXT_ENDS, source->host.poll};
}

static unsigned clues_in(const CsvSource *source, CsvSpan record)
{
    const CsvDialect *own = &source->reader.dialect;
    CsvDialect escaped = *own, single = *own, unquoted = *own;
    unsigned clues = 0;

    escaped.escape = own->escape == CSV_NO_BYTE ? '\\' : own->escape;
    escaped.escape_unquoted = true;
    single.quote = '\'';
    unquoted.quote = CSV_NO_BYTE;
    if (record.size == 0)
        return 0;
    if (memmem(record.data, record.size, (char[]){'\\', (char) own->quote}, 2))
        clues |= CSV_CLUE_ESCAPE;
    else if (record.data[record.size - 1] == escaped.escape ||
             (memchr(record.data, escaped.escape, record.size) &&
              csv_structure_fits(source, record, &escaped)))
        clues |= CSV_CLUE_ESCAPE_UNQUOTED;
    if (record.data[0] == CSV_USUAL_COMMENT[0])
        clues |= CSV_CLUE_COMMENT;
    if (csv_structure_is_bare(own, record))
        clues |= CSV_CLUE_EMPTY_ROWS;
    if (!csv_structure_fits(source, record, own))
        clues |= (csv_structure_fits(source, record, &unquoted) ? CSV_CLUE_NO_QUOTING
                  : csv_structure_fits(source, record, &single) ? CSV_CLUE_APOSTROPHES
                                                                : 0);
    return clues;
}

static void note_reject(void *context, const CsvProblem *problem, CsvSpan record)
{
    Pass *pass = context;
    CsvSurvey *survey = pass->survey;
    const CsvSource *source = pass->cursor->feed.source;
    CsvText text = text_of(source, record);
    CsvRecordKind kind;

    if (survey->bad_rows++ == 0) {
        MemoryContext caller = MemoryContextSwitchTo(pass->memory);

        survey->first_bad.message =
            psprintf("%s (file \"%s\", line " UINT64_FORMAT ")", problem->reason,
                     csv_file_shown(source->table, source->file), problem->line);
        survey->first_bad.hint = problem->hint && *problem->hint ? pstrdup(problem->hint) : NULL;
        MemoryContextSwitchTo(caller);
    }
    if (survey->bad_rows > STUDIED_REJECTS)
        return;
    survey->clues |= clues_in(source, record);
    kind = csv_grammar_record(&source->reader.dialect, &text, 0, NULL, NULL).kind;
    survey->quotes.stray += kind == CSV_RECORD_STRAY_QUOTE;
    survey->quotes.unclosed += kind == CSV_RECORD_UNCLOSED_QUOTE;
}

static bool has_quoted_marker(Pass *pass, int column, CsvRows rows, CsvSpan marker)
{
    CsvBatch *batch = &pass->cursor->batch;
    const CsvSource *source = batch->source;
    CsvVector *vector = &csv_cursor_column(pass->cursor, column)->vector;

    if (!(source->reader.index.saw & CSV_SAW_QUOTES) || rows.count == 0)
        return false;
    (void) csv_batch_locate(batch, source->layout.fields[source->table->columns[column].slot], rows,
                            vector);
    CSV_EACH_ROW (row, rows) {
        CsvSpan text = csv_vector_text(vector, row);

        if (csv_field_strip(&source->reader.dialect, &text) && csv_span_equal(text, marker))
            return true;
    }
    return false;
}

static void weigh_column(Pass *pass, int column)
{
    CsvFindings *findings = &pass->survey->columns[column];
    CsvEvidence *evidence = &findings->evidence;
    const CsvVector *vector = csv_cursor_convert(pass->cursor, column);
    CsvRows rows = csv_rows_not_null(vector, pass->cursor->batch.rows, pass->filled);

    csv_evidence_add_all(evidence, &vector->values->text, vector->extras, rows.ids, rows.count);
    if (pass->counts_enclosed)
        CSV_EACH_ROW (row, rows)
            pass->survey->quotes.enclosed += csv_is_enclosed(csv_vector_text(vector, row), '"');
    if (evidence->null_marker && !findings->quotes_null)
        findings->quotes_null =
            has_quoted_marker(pass, column, rows, csv_span_of(evidence->null_marker));
}

static void check_comments(Pass *pass)
{
    const CsvBatch *batch = &pass->cursor->batch;
    const CsvSource *source = batch->source;

    for (int row = 0; row < batch->size; row++)
        pass->survey->refutes_comments |=
            csv_reader_is_comment(&source->reader, batch->first + row) &&
            csv_remark_may_be_row(&source->reader.dialect,
                                  text_of(source, csv_batch_record(batch, row)),
                                  source->layout.width + source->layout.surplus,
                                  source->table->options.short_rows_null);
}

static void end_file(Pass *pass)
{
    CsvSurvey *survey = pass->survey;

    survey->last_bare_rows += pass->bare_run;
    survey->ends_badly |= pass->ends_badly;
    if (*pass->total && !survey->total)
        survey->total = MemoryContextStrdup(pass->memory, pass->total);
    pass->bare_run = 0;
    *pass->total = '\0';
}

static void note_total(Pass *pass, int row)
{
    CsvBatch *batch = &pass->cursor->batch;
    CsvSpan record = csv_batch_record(batch, row);
    const char *excerpt = csv_looks_like_total(record) ? csv_excerpt(record) : "";

    strlcpy(pass->total, excerpt,
            pg_mbcliplen(excerpt, (int) strlen(excerpt), sizeof pass->total - 1) + 1);
}

/* Follows what the file in hand would end with, if it ended here. */
static void follow_ending(Pass *pass)
{
    const CsvBatch *batch = &pass->cursor->batch;
    const CsvReader *reader = &batch->source->reader;
    const uint32 *starts = reader->index.starts + batch->first;
    const char delimiter = reader->dialect.delimiter.bytes[0];
    int last = -1;

    if (pass->file != pass->cursor->feed.piece.file)
        end_file(pass);
    pass->file = pass->cursor->feed.piece.file;
    pass->ends_badly = batch->flaws[batch->size - 1] &&
                       csv_index_fields(&reader->index, batch->first + batch->size - 1) == 0;
    CSV_EACH_ROW (row, batch->rows) {
        char first = reader->text.data[starts[row]];

        if (CSV_UNLIKELY(first == delimiter || first == ' ') && batch->source->layout.width > 1 &&
            csv_structure_is_bare(&reader->dialect, csv_batch_record(batch, (int) row))) {
            pass->bare_run++;
            continue;
        }
        pass->survey->inner_bare_rows += pass->bare_run;
        pass->bare_run = 0;
        last = (int) row;
    }
    if (last >= 0)
        note_total(pass, last);
}

static void survey_batch(Pass *pass)
{
    CsvSurvey *survey = pass->survey;
    CsvBatch *batch = &pass->cursor->batch;
    MemoryContext caller = MemoryContextSwitchTo(batch->arena.memory);
    uint64 limit = pass->draft->request->sample_rows;

    if (limit > 0)
        batch->rows.count = (int) Min((uint64) batch->rows.count, limit - survey->rows);
    for (int i = 0; i < pass->cursor->table->column_count; i++)
        if (survey->columns[i].evidence.families != 0 || pass->counts_enclosed)
            weigh_column(pass, i);
    if (pass->checks_comments)
        check_comments(pass);
    follow_ending(pass);
    survey->rows += batch->rows.count;
    MemoryContextSwitchTo(caller);
}

static CsvCursor *open_cursor(const CsvDraft *draft, CsvTable *table)
{
    CsvCursor *cursor;

    table->options.log_verbosity = CSV_LOG_SILENT;
    cursor = csv_cursor_create(table, table->column_count, CSV_BATCH_ROWS);
    csv_cursor_list_files(cursor, draft->statement);
    return cursor;
}

static void run_pass(Pass *pass)
{
    CsvTable *table = csv_draft_table(pass->draft);
    CsvOptions *options = &table->options;
    uint64 limit = pass->draft->request->sample_rows;
    CsvCursor *cursor;

    if (options->on_error == CSV_ON_ERROR_STOP)
        options->on_error = CSV_ON_ERROR_IGNORE;
    options->reject_limit = 0;
    cursor = pass->cursor = open_cursor(pass->draft, table);
    cursor->on_reject = note_reject;
    cursor->context = pass;
    cursor->shows_empty_batches = true;
    pass->filled = csv_rows_make(cursor->batch.capacity).ids;
    pass->checks_comments = options->comment && !csv_draft_is_given(pass->draft, "comment");
    pass->counts_enclosed = *options->quote != '"' && !csv_draft_is_given(pass->draft, "quote");
    begin_findings(pass);
    while ((limit == 0 || pass->survey->rows < limit) && csv_cursor_next(cursor))
        survey_batch(pass);
    pass->survey->complete = limit == 0 || pass->survey->rows < limit;
    if (pass->survey->complete)
        end_file(pass);
    csv_cursor_close(cursor);
}

CsvSurvey *csv_survey_run(const CsvDraft *draft)
{
    Pass pass = {draft, palloc0(sizeof(CsvSurvey)), CurrentMemoryContext};
    MemoryContext buffers =
        AllocSetContextCreate(pass.memory, "csv_fdw survey", ALLOCSET_DEFAULT_SIZES);

    MemoryContextSwitchTo(buffers);
    run_pass(&pass);
    MemoryContextSwitchTo(pass.memory);
    MemoryContextDelete(buffers);
    return pass.survey;
}

void csv_survey_raise(const CsvDraft *draft)
{
    CsvCursor *cursor = open_cursor(draft, csv_draft_table(draft));

    while (csv_cursor_next(cursor))
        for (int i = 0; i < cursor->table->column_count; i++)
            (void) csv_cursor_convert(cursor, i);
    csv_cursor_close(cursor);
}
