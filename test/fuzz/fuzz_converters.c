/*
 * Whatever a column's fast path accepts, against its type's input function. Each line is a value.
 * This one is a module, which scripts/fuzz runs inside a server.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/varlena.h"

#include "exec/input.h"
#include "exec/traits.h"
#include "table/compat.h"
#include "test/fuzz/input.h"

#define MAX_VALUES 8
#define MAX_VALUE_SIZE 80
#define NUMERIC(precision, scale) (((precision) << 16 | (scale)) + VARHDRSZ)

int LLVMFuzzerRunDriver(int *count, char ***arguments, int (*test)(const uint8_t *, size_t));

static const struct {
    Oid type;
    int32 typmod;
} types[] = {
    {BOOLOID, -1},
    {INT2OID, -1},
    {INT4OID, -1},
    {INT8OID, -1},
    {FLOAT4OID, -1},
    {FLOAT8OID, -1},
    {NUMERICOID, -1},
    {NUMERICOID, NUMERIC(3, 0)},
    {NUMERICOID, NUMERIC(5, 2)},
    {NUMERICOID, NUMERIC(4, 4)},
    {NUMERICOID, NUMERIC(18, 9)},
    {NUMERICOID, NUMERIC(38, 10)},
    {DATEOID, -1},
    {TIMEOID, -1},
    {TIMEOID, 2},
    {TIMESTAMPOID, -1},
    {TIMESTAMPOID, 0},
    {TIMESTAMPTZOID, -1},
    {TIMESTAMPTZOID, 3},
    {INTERVALOID, -1},
    {UUIDOID, -1},
    {VARCHAROID, 3 + VARHDRSZ},
    {BPCHAROID, 3 + VARHDRSZ},
};

static CsvOptions take_options(CsvSpan *input)
{
    static const char *const separators[][2] = {{NULL, NULL}, {NULL, NULL}, {",", NULL}, {",", "."},
                                                {NULL, ","},  {",", " "},   {NULL, "'"}};
    static const char *const zones[] = {NULL, "UTC", "America/New_York", "Australia/Lord_Howe",
                                        "Pacific/Apia"};
    static const char *const formats[] = {NULL,
                                          NULL,
                                          NULL,
                                          "YYYYMMDD",
                                          "DD.MM.YYYY HH24:MI",
                                          "MM/DD/YYYY HH12:MI:SS AM",
                                          "DD-Mon-YYYY",
                                          "Mon DD, YYYY",
                                          "YYYY-MM-DD\"T\"HH24:MI:SS.US"};
    const char *const *pair = TAKE(input, separators);
    CsvOptions options = csv_default_options;

    options.decimal_separator = pair[0];
    options.thousands_separator = pair[1];
    options.timezone = TAKE(input, zones);
    options.date_format = TAKE(input, formats);
    options.date_order = (int) take_below(input, CSV_DATE_ORDER_YMD + 1);
    return options;
}

/* Puts each line in the vector, between fillers that a converter must not take for its own. */
static int split_values(CsvSpan input, char filler, CsvVector *vector, CsvSpan *texts,
                        CsvArena *arena)
{
    const char *at = input.data, *end = at + input.size;
    int count = 0;

    for (; at < end && count < MAX_VALUES; at++) {
        const char *stop = memchr(at, '\n', end - at);
        int size = pg_encoding_verifymbstr(PG_UTF8, at,
                                           (int) Min((stop ? stop : end) - at, MAX_VALUE_SIZE));
        char *padded = csv_arena_take(arena, size + 2 * CSV_PADDING);

        memset(padded, filler, size + 2 * CSV_PADDING);
        texts[count] = (CsvSpan){memcpy(padded + CSV_PADDING, at, size), size};
        csv_vector_set_cell(vector, count, (CsvCell){{.text = texts[count].data}, size});
        count++;
        at = stop ? stop : end - 1;
    }
    return count;
}

static void check_column(CsvSpan input)
{
    int choice = (int) take_below(&input, COUNT(types));
    CsvOptions options = take_options(&input);
    CsvColumn column = {"", .type = types[choice].type, types[choice].typmod, .options = &options};
    const char *format = csv_type_is_moment(column.type) ? options.date_format : NULL;
    CsvFastPath path;
    CsvInput oracle = {&column,
                       &path,
                       column.type,
                       csv_column_traits(&column),
                       format ? csv_strict_template(format) : NULL,
                       .memory = CurrentMemoryContext};
    char filler = TAKE(&input, "7.:,\n0eS");
    CsvRows rows = csv_rows_make(MAX_VALUES);
    CsvSpan texts[MAX_VALUES];
    CsvVector vector;
    CsvArena arena;
    int16 length;
    bool by_value;

    csv_arena_init(&arena);
    csv_vector_init(&vector, csv_type_of(column.type), MAX_VALUES);
    csv_fast_path_init(&path, column.type, column.typmod, &options, format, &arena);
    csv_rows_set_all(&rows, split_values(input, filler, &vector, texts, &arena));
    get_typlenbyval(column.type, &length, &by_value);

    CsvRows declined = path.convert(&path, &vector, rows, csv_rows_make(MAX_VALUES).ids);

    (void) csv_settings_pin(&options, oracle.traits);

    CSV_EACH_ROW (row, declined)
        vector.nulls[row] = true;
    CSV_EACH_ROW (row, rows) {
        Datum fast, slow;

        if (vector.nulls[row])
            continue;
        fast = csv_cell_to_datum(&vector.type, csv_vector_cell(&vector, row), &arena);
        slow = csv_input_call(&oracle, texts[row]);
        assert(length == 4 && by_value ? DatumGetInt32(fast) == DatumGetInt32(slow)
                                       : datum_image_eq(fast, slow, by_value, length));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    MemoryContext memory =
        AllocSetContextCreate(CurrentMemoryContext, "fuzz", ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(memory);

    PG_TRY();
    check_column((CsvSpan){(const char *) data, (uint32) size});
    PG_CATCH();
    EmitErrorReport();
    abort();
    PG_END_TRY();
    MemoryContextSwitchTo(caller);
    MemoryContextDelete(memory);
    return 0;
}

PG_FUNCTION_INFO_V1(fuzz);

/* Takes libFuzzer's command line, and ends the process. */
Datum fuzz(PG_FUNCTION_ARGS)
{
    char **arguments, *line = text_to_cstring(PG_GETARG_TEXT_PP(0));
    int count = 0;

    arguments = palloc0((strlen(line) + 1) * sizeof *arguments);
    while (line)
        arguments[count++] = strsep(&line, " ");
    PG_RETURN_INT32(LLVMFuzzerRunDriver(&count, &arguments, LLVMFuzzerTestOneInput));
}
