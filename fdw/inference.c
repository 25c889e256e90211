#include "postgres.h"

#include "catalog/pg_type.h"

#include "fdw/inference.h"
#include "fdw/outline.h"
#include "fdw/survey.h"

typedef struct Attempt {
    List *assumed; /* options that the outline has to take as settled */
    CsvDraft *draft;
    CsvSurvey *survey; /* NULL if a revision broke the header */
} Attempt;

/* What each clue calls for, the likeliest first. */
static const struct {
    unsigned clue;
    const char *name;
    const char *value;
} revisions[] = {
    {CSV_CLUE_ESCAPE, "escape", "\\"},
    {CSV_CLUE_COMMENT, "comment", CSV_USUAL_COMMENT},
    {CSV_CLUE_EMPTY_ROWS, "empty_rows", "skip"},
    {CSV_CLUE_ESCAPE_UNQUOTED, "escape_unquoted", "true"},
    {CSV_CLUE_APOSTROPHES, "quote", "'"},
    {CSV_CLUE_NO_QUOTING, "quote", ""},
};

/* Some options make sense only with another, which then goes without saying. */
static void complete_pairs(CsvDraft *draft)
{
    CsvOptions options = csv_draft_options(draft);

    if (options.escape_unquoted && !options.escape)
        csv_draft_set(draft, "escape", "\\");
    if (options.thousands_separator && strcmp(options.thousands_separator, ".") == 0 &&
        !options.decimal_separator)
        csv_draft_set(draft, "decimal_separator", ",");
}

static Attempt attempt(const CsvRequest *request, const char *filename, List *assumed,
                       bool must_read)
{
    Attempt result = {assumed, csv_draft_create(request, filename, CurrentMemoryContext)};

    result.draft->options = list_concat(result.draft->options, assumed);
    complete_pairs(result.draft);
    if (csv_outline_draw(result.draft) || must_read)
        result.survey = csv_survey_run(result.draft);
    return result;
}

static bool can_revise(const CsvDraft *draft, int revision)
{
    CsvOptions options = csv_draft_options(draft);
    const char *name = revisions[revision].name;
    const char *current = csv_option_find(draft->options, name);

    if (csv_draft_is_given(draft, name) ||
        (current && strcmp(current, revisions[revision].value) == 0))
        return false;
    if (revisions[revision].clue == CSV_CLUE_ESCAPE_UNQUOTED && csv_draft_is_given(draft, "escape"))
        return csv_options_dialect(&options).escape != CSV_NO_BYTE;
    return !strpbrk(options.delimiter, "\\'") && !(options.null && strchr(options.null, '\''));
}

static bool is_better(const Attempt *trial, const Attempt *best, unsigned clue)
{
    CsvQuoteTally quotes = best->survey->quotes;
    CsvOptions options = csv_draft_options(trial->draft);
    CsvDialect dialect = csv_options_dialect(&options);

    if (!trial->survey || trial->survey->refutes_comments ||
        list_length(trial->draft->columns) != list_length(best->draft->columns))
        return false;
    if (clue != CSV_CLUE_NO_QUOTING && clue != CSV_CLUE_APOSTROPHES)
        return trial->survey->bad_rows < best->survey->bad_rows;
    /* Without its quoting, a file that is broken or cut short would pass for a sound one. */
    quotes.enclosed = trial->survey->quotes.enclosed;
    if (trial->survey->bad_rows > 0 || (best->survey->ends_badly && quotes.unclosed > 0))
        return false;
    return clue == CSV_CLUE_NO_QUOTING ? csv_quotes_are_data(&dialect, quotes)
                                       : quotes.enclosed == 0;
}

static Attempt best_attempt(const CsvRequest *request, const char *filename)
{
    Attempt best = attempt(request, filename, NIL, true);

    if (best.survey->refutes_comments)
        best = attempt(request, filename, csv_option_set(NIL, "comment", ""), true);
    for (int i = 0; i < (int) lengthof(revisions); i++) {
        Attempt trial;

        if (!(best.survey->clues & revisions[i].clue) || !can_revise(best.draft, i))
            continue;
        trial = attempt(request, filename,
                        csv_option_set(best.assumed, revisions[i].name, revisions[i].value), false);
        if (is_better(&trial, &best, revisions[i].clue))
            best = trial;
    }
    return best;
}

static void refuse_bad_rows(const Attempt *best)
{
    CsvOptions options = csv_draft_options(best->draft);
    uint64 bad_rows = best->survey->bad_rows;

    if (bad_rows > 0 && (options.on_error == CSV_ON_ERROR_STOP ||
                         (options.reject_limit > 0 && bad_rows > (uint64) options.reject_limit)))
        csv_survey_raise(best->draft);
}

/* Semicolons go with decimal commas, unless some column shows otherwise. */
static bool comma_is_likely(const Attempt *best)
{
    bool likely = strcmp(csv_draft_options(best->draft).delimiter, ";") == 0;

    for (int i = 0; i < list_length(best->draft->columns); i++) {
        char point = csv_evidence_point(&best->survey->columns[i].evidence);

        if (point == ',')
            return true;
        likely &= point != '.';
    }
    return likely;
}

static void note_doubt(CsvDraft *draft, const CsvDraftColumn *column, CsvDoubt doubt)
{
    static const char *const causes[][2] = {
        [CSV_DOUBT_SEPARATOR] =
            {"its numbers do not settle \"decimal_separator\" and \"thousands_separator\"",
             "Give those options to read it as numbers."},
        [CSV_DOUBT_DATE_ORDER] = {"its dates do not settle \"date_order\"",
                                  "Give that option as 'DMY' or 'MDY' to read it as dates."},
        [CSV_DOUBT_TIMEZONE] = {"some of its times have no offset, and \"timezone\" is not set",
                                "Give that option to read it as timestamptz."},
    };

    csv_draft_notice(draft,
                     psprintf("column \"%s\" of \"%s\" stays text: %s", column->name,
                              draft->filename, causes[doubt][0]),
                     causes[doubt][1]);
}

static void apply_verdict(CsvDraftColumn *column, const CsvVerdict *verdict, bool quotes_null)
{
    static const Oid types[] = {
        [CSV_AS_TEXT] = TEXTOID,
        [CSV_AS_BIGINT] = INT8OID,
        [CSV_AS_NUMERIC] = NUMERICOID,
        [CSV_AS_DOUBLE] = FLOAT8OID,
        [CSV_AS_BOOLEAN] = BOOLOID,
        [CSV_AS_DATE] = DATEOID,
        [CSV_AS_TIME] = TIMEOID,
        [CSV_AS_TIMESTAMP] = TIMESTAMPOID,
        [CSV_AS_TIMESTAMPTZ] = TIMESTAMPTZOID,
        [CSV_AS_UUID] = UUIDOID,
    };
    const char *const options[][2] = {
        {"null", verdict->null},
        {"force_null", verdict->null && quotes_null ? "true" : NULL},
        {"decimal_separator", verdict->decimal_separator},
        {"thousands_separator", verdict->thousands_separator},
        {"date_order", verdict->date_order},
        {"date_format", verdict->date_format},
    };

    column->type = types[verdict->type];
    for (size_t i = 0; i < lengthof(options); i++)
        if (options[i][1])
            column->options = csv_option_set(column->options, options[i][0], options[i][1]);
}

static void choose_types(const Attempt *best)
{
    bool comma = comma_is_likely(best);

    for (int i = 0; i < list_length(best->draft->columns); i++) {
        CsvDraftColumn *column = list_nth(best->draft->columns, i);
        const CsvFindings *findings = &best->survey->columns[i];
        CsvVerdict verdict = csv_evidence_verdict(&findings->evidence, comma);

        apply_verdict(column, &verdict, findings->quotes_null);
        if (verdict.doubt != CSV_DOUBT_NONE)
            note_doubt(best->draft, column, verdict.doubt);
    }
}

/* Bare delimiters among the rows are rows of NULLs. Only after them are they a spreadsheet's. */
static void settle_rows(const Attempt *best)
{
    CsvDraft *draft = best->draft;
    const CsvSurvey *survey = best->survey;

    draft->row_count = survey->rows;
    draft->bad_rows = survey->bad_rows;
    if (survey->last_bare_rows > 0 && survey->inner_bare_rows == 0 &&
        !csv_draft_is_given(draft, "empty_rows")) {
        csv_draft_set(draft, "empty_rows", "skip");
        draft->row_count -= survey->last_bare_rows;
    }
}

static bool is_inferred(const CsvDraft *draft, const char *name)
{
    return csv_option_find(draft->options, name) && !csv_draft_is_given(draft, name);
}

static void note_skipped(const Attempt *best)
{
    CsvDraft *draft = best->draft;
    const CsvSurvey *survey = best->survey;

    if (is_inferred(draft, "comment"))
        csv_draft_notice(draft,
                         psprintf("skipping the comment lines of \"%s\", which start with \"%s\"",
                                  draft->filename, CSV_USUAL_COMMENT),
                         "If they are data, set option \"comment\" to ''.");
    if (is_inferred(draft, "empty_rows"))
        csv_draft_notice(draft,
                         psprintf("skipping the empty rows of \"%s\", which hold only delimiters",
                                  draft->filename),
                         "If they are rows of NULLs, set option \"empty_rows\" to 'keep'.");
    if (survey->total && draft->row_count > 1)
        csv_draft_notice(draft,
                         psprintf("the last row of \"%s\" looks like a total: %s", draft->filename,
                                  survey->total),
                         "It is read as a row. To drop it, set option \"skip_footer\" to '1'.");
    if (survey->bad_rows > 0)
        csv_draft_notice(draft,
                         psprintf("found " UINT64_FORMAT " bad record%s: %s", survey->bad_rows,
                                  survey->bad_rows == 1 ? "" : "s, of which the first is",
                                  survey->first_bad.message),
                         survey->first_bad.hint);
}

CsvDraft *csv_infer(const CsvRequest *request, const char *filename, CsvPurpose purpose)
{
    ListCell *cell;
    Attempt best;

    csv_request_check_access(request, filename);
    best = best_attempt(request, filename);
    if (purpose == CSV_TO_CREATE)
        refuse_bad_rows(&best);
    choose_types(&best);
    settle_rows(&best);
    note_skipped(&best);
    foreach (cell, best.draft->notices) {
        const CsvNotice *notice = lfirst(cell);

        ereport(NOTICE, errmsg("%s", notice->message),
                notice->hint ? errhint("%s", notice->hint) : 0);
    }
    return best.draft;
}
