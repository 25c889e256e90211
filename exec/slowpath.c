#include "postgres.h"

#include "access/xact.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/memutils.h"
#include "utils/resowner.h"

#include "exec/generator.h"
#include "exec/slowpath.h"
#include "exec/traits.h"

typedef struct Task {
    void (*run)(CsvColumnReader *reader, size_t row);
    /* Returns whether to run the row again. */
    bool (*failed)(CsvColumnReader *reader, size_t row, const ErrorData *error);
} Task;

static const char *fallback_hint(const CsvColumnReader *reader, size_t row)
{
    const CsvBatch *batch = reader->batch;
    CsvSource *source = batch->source;

    if (source->table->options.header == CSV_HEADER_UNSET && !source->layout.has_header &&
        batch->size > 0 && csv_batch_stops(batch) &&
        csv_reader_line(&source->reader, batch->first + row) == source->data_line)
        return "If this line is a header, set option \"header\" to 'true'.";
    return "csv_rejects() lists every bad record, and option \"on_error\" can skip them.";
}

void csv_slow_path_reject(CsvColumnReader *reader, size_t row, CsvProblem problem)
{
    bool fatal = reader->batch->source->table->options.on_error != CSV_ON_ERROR_SET_NULL;

    problem.column = reader->column->name;
    problem.hint = problem.hint ? problem.hint : fallback_hint(reader, row);
    csv_batch_flag(reader->batch, (int) row, (CsvFlaw){problem, 0, fatal});
    csv_vector_set_null(&reader->vector, row);
}

/* A cancel, a lack of memory or a missing right is no fault of the value. */
static bool blames_the_value(int sqlstate, bool impure)
{
    int category = ERRCODE_TO_CATEGORY(sqlstate);

    if (!impure)
        return category == ERRCODE_DATA_EXCEPTION || category == ERRCODE_PROGRAM_LIMIT_EXCEEDED ||
               sqlstate == ERRCODE_FEATURE_NOT_SUPPORTED;
    /* Other code may refuse a value with any SQLSTATE, and quote it in the message. */
    switch (category) {
    case ERRCODE_CONNECTION_EXCEPTION:
    case ERRCODE_INVALID_TRANSACTION_STATE:
    case ERRCODE_TRANSACTION_ROLLBACK:
    case ERRCODE_INSUFFICIENT_RESOURCES:
    case ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE:
    case ERRCODE_OPERATOR_INTERVENTION:
    case ERRCODE_SYSTEM_ERROR:
    case ERRCODE_CONFIG_FILE_ERROR:
        return false;
    case ERRCODE_INTERNAL_ERROR:
        return sqlstate == ERRCODE_INTERNAL_ERROR;
    default:
        return sqlstate != ERRCODE_INSUFFICIENT_PRIVILEGE;
    }
}

/* Runs rows from *next on. Returns the error that stopped it at *next, or NULL at their end. */
static ErrorData *run_until_error(CsvColumnReader *reader, CsvRows rows, const Task *task,
                                  volatile int *next)
{
    const bool impure = reader->input.traits & CSV_TRAIT_IMPURE;
    const bool isolate = impure && !csv_batch_stops(reader->batch);
    MemoryContext memory = CurrentMemoryContext;
    ResourceOwner owner = CurrentResourceOwner;
    const CsvSessionSettings settings =
        csv_settings_pin(reader->column->options, reader->input.traits);
    const int least_shown = client_min_messages;
    ErrorData *volatile error = NULL;
    volatile bool isolated = false;

    PG_TRY();
    {
        /* A warning may quote the value too, as xml's do. */
        if (impure && !csv_table_shows_content(reader->batch->source->table))
            client_min_messages = ERROR;
        if (isolate)
            BeginInternalSubTransaction(NULL);
        isolated = isolate;
        MemoryContextSwitchTo(reader->batch->value_memory);
        for (; *next < rows.count; (*next)++) {
            CHECK_FOR_INTERRUPTS();
            MemoryContextReset(reader->batch->value_memory);
            task->run(reader, rows.ids[*next]);
        }
        if (isolated)
            ReleaseCurrentSubTransaction();
    }
    PG_CATCH();
    {
        MemoryContextSwitchTo(memory);
        error = CopyErrorData();
        FlushErrorState();
        if (isolated)
            RollbackAndReleaseCurrentSubTransaction();
    }
    PG_END_TRY();
    MemoryContextSwitchTo(memory);
    CurrentResourceOwner = owner;
    client_min_messages = least_shown;
    csv_settings_restore(&settings);
    if (error && (isolated != isolate || !blames_the_value(error->sqlerrcode, impure)))
        ReThrowError(error);
    return error;
}

static void run_guarded(CsvColumnReader *reader, CsvRows rows, const Task *task)
{
    CsvBatch *batch = reader->batch;
    MemoryContext caller = MemoryContextSwitchTo(batch->arena.memory);
    volatile int next = 0;
    ErrorData *error;

    while (next < rows.count && (error = run_until_error(reader, rows, task, &next))) {
        int row = rows.ids[next];

        next += !task->failed(reader, row, error);
        /* Without a subtransaction, only an abort cleans up after such code. */
        if (csv_batch_stops(batch) && reader->input.traits & CSV_TRAIT_IMPURE) {
            CsvProblem problem =
                batch->size > 0 ? csv_batch_problem(batch, row) : batch->flaws[row]->problem;

            csv_problem_raise(batch->source, &problem);
        }
    }
    MemoryContextSwitchTo(caller);
}

static void convert_value(CsvColumnReader *reader, size_t row)
{
    CsvVector *vector = &reader->vector;
    NullableDatum value = {0, false};

    if ((int) row > reader->batch->stop_row) {
        value.isnull = true;
    } else if (vector->extras[row] != CSV_WANTS_DEFAULT) {
        value.value = csv_input_call(&reader->input, csv_vector_text(vector, row));
    } else if (reader->default_value) {
        if (reader->generator)
            reader->default_context->ecxt_scantuple = csv_generator_row(reader->generator, row);
        value.value = ExecEvalExpr(reader->default_value, reader->default_context, &value.isnull);
    } else {
        ereport(ERROR, errcode(ERRCODE_BAD_COPY_FILE_FORMAT),
                errmsg("unexpected default marker: the column has no default value"));
    }
    csv_vector_set_datum(vector, row, value, &reader->batch->arena);
}

/* SQL that names what it cannot find would fail for every record, and only in some sessions. */
static CsvProblem expression_problem(const CsvColumnReader *reader, const ErrorData *error,
                                     const char *discreet_reason)
{
    CsvProblem problem = {error->sqlerrcode, error->message, discreet_reason,
                          .column = reader->column->name};

    if (ERRCODE_TO_CATEGORY(error->sqlerrcode) == ERRCODE_SYNTAX_ERROR_OR_ACCESS_RULE_VIOLATION)
        csv_problem_raise(reader->batch->source, &problem);
    return problem;
}

static bool conversion_failed(CsvColumnReader *reader, size_t row, const ErrorData *error)
{
    csv_slow_path_reject(
        reader, row,
        reader->vector.extras[row] == CSV_WANTS_DEFAULT
            ? expression_problem(reader, error,
                                 reader->generator ? "the column's value cannot be generated"
                                                   : NULL)
            : csv_input_problem(&reader->input, csv_vector_text(&reader->vector, row), error));
    return false;
}

void csv_slow_path_convert(CsvColumnReader *reader, CsvRows rows)
{
    run_guarded(reader, rows, &(Task){convert_value, conversion_failed});
}

static void check_value(CsvColumnReader *reader, size_t row)
{
    CsvBatch *batch = reader->batch;
    const CsvVector *vector = &reader->vector;
    bool null = vector->nulls[row];

    if ((int) row >= batch->stop_row || (batch->flaws[row] && batch->flaws[row]->fatal))
        return;
    domain_check(
        null ? 0 : csv_cell_to_datum(&vector->type, csv_vector_cell(vector, row), &batch->arena),
        null, reader->column->type, &reader->domain_cache, reader->input.memory);
}

/* Under 'set_null', the NULL that replaces a value has to pass as well. */
static bool check_failed(CsvColumnReader *reader, size_t row, const ErrorData *error)
{
    CsvProblem problem = expression_problem(reader, error, "value violates the column's domain");

    if (reader->vector.nulls[row])
        csv_batch_flag(reader->batch, (int) row, (CsvFlaw){problem, 0, true});
    else
        csv_slow_path_reject(reader, row, problem);
    return true;
}

void csv_slow_path_check_domain(CsvColumnReader *reader, CsvRows rows)
{
    run_guarded(reader, rows, &(Task){check_value, check_failed});
}
