#include "postgres.h"

#include "commands/defrem.h"
#include "lib/stringinfo.h"
#include "mb/pg_wchar.h"
#include "pgtime.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/varlena.h"

#include "table/options.h"

#define TABLE CSV_SCOPE_TABLE
#define COLUMN CSV_SCOPE_COLUMN
#define INHERITED (CSV_SCOPE_WRAPPER | CSV_SCOPE_SERVER | TABLE)

#define MEGABYTE (INT64CONST(1) << 20)

typedef struct Option Option;
struct Option {
    const char *name;
    int scopes;
    size_t offset;
    void (*parse)(const Option *option, const char *value, void *target);
    const char *words[4]; /* a choice's, by value */
    int64 least;          /* a number, or the bytes in a text */
    int64 most;
};

const CsvOptions csv_default_options = {
    .parallel_workers = CSV_UNSET,
    .trim = CSV_UNSET,
    .max_record_size = 64 * MEGABYTE,
};

void csv_option_refuse(const char *name, const char *value, const char *hint)
{
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("invalid value for option \"%s\": \"%s\"", name, value), errhint("%s", hint));
}

static void parse_text(const Option *option, const char *value, void *target)
{
    if (*value == '\0')
        csv_option_refuse(option->name, value, "It cannot be empty.");
    *(const char **) target = value;
}

static void parse_directory(const Option *option, const char *value, void *target)
{
    if (!is_absolute_path(value))
        csv_option_refuse(option->name, value, "It must be an absolute path.");
    *(const char **) target = value;
}

static void parse_encoding(const Option *option, const char *value, void *target)
{
    (void) csv_encoding_resolve(value);
    *(const char **) target = value;
}

static void parse_timezone(const Option *option, const char *value, void *target)
{
    pg_tz *zone = pg_tzset(value);

    /* POSIX reads "+02" as two hours west, which nobody who writes it means. */
    if (!zone || !pg_tz_acceptable(zone) || !isalpha((unsigned char) value[value[0] == '<']))
        csv_option_refuse(option->name, value,
                          "Use a name from pg_timezone_names, such as 'UTC' or 'Europe/Paris'.");
    *(const char **) target = value;
}

static void parse_template(const Option *option, const char *value, void *target)
{
    if (strstr(value, "TM") || strstr(value, "tm"))
        csv_option_refuse(option->name, value,
                          "The TM prefix would read names by the server's locale.");
    parse_text(option, value, target);
}

static void parse_field(const Option *option, const char *value, void *target)
{
    *(const char **) target = csv_to_utf8(value);
}

static void parse_marker(const Option *option, const char *value, void *target)
{
    const char *text = csv_to_utf8(value);
    int64 size = (int64) strlen(text);

    if (option->most == 1 && (size < option->least || size > 1))
        csv_option_refuse(option->name, value, "It must be one ASCII character.");
    if (size < option->least || size > option->most)
        csv_option_refuse(
            option->name, value,
            psprintf("It must be %d to %d bytes long.", (int) option->least, (int) option->most));
    if (strpbrk(text, "\r\n"))
        csv_option_refuse(option->name, value, "It cannot hold a line break.");
    *(const char **) target = text;
}

static void parse_delimiter(const Option *option, const char *value, void *target)
{
    if (strcmp(value, "\\t") == 0)
        csv_option_refuse(option->name, value, "For a tab, write E'\\t'.");
    parse_marker(option, value, target);
}

static void parse_separator(const Option *option, const char *value, void *target)
{
    if (strpbrk(value, "0123456789+-eE"))
        csv_option_refuse(option->name, value, "It cannot be part of a number.");
    parse_marker(option, value, target);
}

static void parse_boolean(const Option *option, const char *value, void *target)
{
    bool result;

    if (!parse_bool(value, &result))
        csv_option_refuse(option->name, value, "Valid values are: true, false.");
    *(int *) target = result;
}

static void parse_header(const Option *option, const char *value, void *target)
{
    bool result;

    if (pg_strcasecmp(value, "match") == 0)
        *(int *) target = CSV_HEADER_MATCH;
    else if (parse_bool(value, &result))
        *(int *) target = result ? CSV_HEADER_TRUE : CSV_HEADER_FALSE;
    else
        csv_option_refuse(option->name, value, "Valid values are: true, false, match.");
}

static void parse_choice(const Option *option, const char *value, void *target)
{
    StringInfoData words;

    for (int i = 0; i < (int) lengthof(option->words); i++) {
        if (option->words[i] && pg_strcasecmp(option->words[i], value) == 0) {
            *(int *) target = i;
            return;
        }
    }
    initStringInfo(&words);
    for (int i = 0; i < (int) lengthof(option->words); i++)
        if (option->words[i])
            appendStringInfo(&words, "%s%s", words.len ? ", " : "", option->words[i]);
    csv_option_refuse(option->name, value, psprintf("Valid values are: %s.", words.data));
}

static void parse_count(const Option *option, const char *value, void *target)
{
    char *end;
    long long count = strtoll(value, &end, 10);

    if (end == value || *end || count < option->least || count > option->most)
        csv_option_refuse(option->name, value,
                          psprintf("It must be a whole number from " INT64_FORMAT
                                   " to " INT64_FORMAT ".",
                                   option->least, option->most));
    *(int64 *) target = count;
}

static void parse_size(const Option *option, const char *value, void *target)
{
    int size;

    if (!parse_int(value, &size, GUC_UNIT_BYTE, NULL) || size < option->least ||
        size > option->most)
        csv_option_refuse(option->name, value,
                          "It must be a size of at most 1GB, such as '512kB' or '64MB'.");
    *(int64 *) target = size;
}

#define AT(member) offsetof(CsvOptions, member)
#define MAX_COUNT (PG_INT64_MAX - 1)

static const Option known[] = {
    {"filename", TABLE, AT(filename), parse_text},
    {"program", TABLE, AT(program), parse_text},
    {"directory", CSV_SCOPE_SERVER, AT(directory), parse_directory},
    {"format", INHERITED, AT(format), parse_choice, {"csv"}},
    {"encoding", INHERITED, AT(encoding), parse_encoding},
    {"parallel_workers", INHERITED, AT(parallel_workers), parse_count, .most = 1024},

    {"delimiter", INHERITED, AT(delimiter), parse_delimiter, .least = 1, .most = CSV_MAX_MARKER},
    {"quote", INHERITED, AT(quote), parse_marker, .most = 1},
    {"escape", INHERITED, AT(escape), parse_marker, .most = 1},
    {"escape_unquoted", INHERITED, AT(escape_unquoted), parse_boolean},
    {"stray_quotes", INHERITED, AT(keep_stray_quotes), parse_choice, {"error", "keep"}},
    {"line_end", INHERITED, AT(line_end), parse_choice, {"any", "lf", "crlf"}},
    {"comment", INHERITED, AT(comment), parse_marker, .most = CSV_MAX_MARKER},
    {"trim", INHERITED, AT(trim), parse_boolean},
    {"nul_bytes", INHERITED, AT(strip_nuls), parse_choice, {"error", "strip"}},

    {"header", INHERITED, AT(header), parse_header},
    {"skip_lines", INHERITED, AT(skip_lines), parse_count, .most = MAX_COUNT},
    {"skip_footer", INHERITED, AT(skip_footer), parse_count, .most = 100000},
    {"short_rows", INHERITED, AT(short_rows_null), parse_choice, {"error", "null"}},
    {"long_rows", INHERITED, AT(long_rows_truncate), parse_choice, {"error", "truncate"}},
    {"empty_rows", INHERITED, AT(empty_rows_skip), parse_choice, {"keep", "skip"}},
    {"missing_columns", INHERITED, AT(missing_columns_null), parse_choice, {"error", "null"}},

    {"null", INHERITED | COLUMN, AT(null), parse_marker, .most = 1024},
    {"default", INHERITED | COLUMN, AT(default_marker), parse_marker, .most = 1024},
    {"decimal_separator", INHERITED | COLUMN, AT(decimal_separator), parse_separator, .least = 1,
     .most = 1},
    {"thousands_separator", INHERITED | COLUMN, AT(thousands_separator), parse_separator,
     .most = 4},
    {"date_order", INHERITED | COLUMN, AT(date_order), parse_choice, {NULL, "DMY", "MDY", "YMD"}},
    {"date_format", INHERITED | COLUMN, AT(date_format), parse_template},
    {"timezone", INHERITED | COLUMN, AT(timezone), parse_timezone},
    {"force_null", COLUMN, AT(force_null), parse_boolean},
    {"force_not_null", COLUMN, AT(force_not_null), parse_boolean},
    {"field", COLUMN, AT(field), parse_field},
    {"source", COLUMN, AT(source), parse_choice, {NULL, "filename", "line", "partition"}},

    {"on_error", INHERITED, AT(on_error), parse_choice, {"stop", "ignore", "set_null"}},
    {"reject_limit", INHERITED, AT(reject_limit), parse_count, .least = 1, .most = MAX_COUNT},
    {"log_verbosity", INHERITED, AT(log_verbosity), parse_choice, {"default", "silent", "verbose"}},
    {"max_record_size", INHERITED, AT(max_record_size), parse_size, .least = 1,
     .most = 1024 * MEGABYTE},

    {"writable", CSV_SCOPE_SERVER | TABLE, AT(writable), parse_boolean},
    {"compression", INHERITED, AT(compression), parse_choice, {"none", "gzip", "zstd"}},
    {"quote_all", INHERITED, AT(quote_all), parse_boolean},
    {"bom", INHERITED, AT(bom), parse_boolean},
    {"spreadsheet", INHERITED, AT(spreadsheet), parse_boolean},
};

/* What Spark, DuckDB and pandas call our options. */
static const char *const synonyms[][2] = {
    {"sep", "delimiter"},   {"delim", "delimiter"},         {"separator", "delimiter"},
    {"path", "filename"},   {"file", "filename"},           {"charset", "encoding"},
    {"nullstr", "null"},    {"nullvalue", "null"},          {"na_values", "null"},
    {"skip", "skip_lines"}, {"skiprows", "skip_lines"},     {"ignore_errors", "on_error"},
    {"mode", "on_error"},   {"null_padding", "short_rows"}, {"decimal", "decimal_separator"},
    {"quotechar", "quote"}, {"escapechar", "escape"},       {"thousands", "thousands_separator"},
};

const char *csv_scope_name(CsvScope scope)
{
    static const char *const names[] = {"wrapper", "server", "table", "column", "user mapping"};

    return names[__builtin_ctz(scope)];
}

static const char *nearest_name(const char *name, CsvScope scope)
{
    const char *nearest = NULL;
    int best = PG_INT32_MAX;

    for (size_t i = 0; i < lengthof(synonyms); i++)
        if (pg_strcasecmp(name, synonyms[i][0]) == 0)
            name = synonyms[i][1];
    for (const Option *option = known; option < known + lengthof(known); option++) {
        int distance = varstr_levenshtein(name, (int) strlen(name), option->name,
                                          (int) strlen(option->name), 1, 1, 1, true);

        if (option->scopes & scope && distance < best) {
            best = distance;
            nearest = option->name;
        }
    }
    return nearest;
}

static const Option *find_option(const char *name, CsvScope scope)
{
    const char *hint = NULL;

    for (const Option *option = known; option < known + lengthof(known); option++) {
        if (strcmp(option->name, name) != 0)
            continue;
        if (option->scopes & scope)
            return option;
        hint = psprintf("Set it on the %s, not on the %s.",
                        csv_scope_name(option->scopes & TABLE ? TABLE : option->scopes),
                        csv_scope_name(scope));
    }
    if (!hint && nearest_name(name, scope))
        hint = psprintf("Perhaps you meant the option \"%s\".", nearest_name(name, scope));
    ereport(ERROR, errcode(ERRCODE_FDW_INVALID_OPTION_NAME), errmsg("invalid option \"%s\"", name),
            errhint("%s", hint ? hint : "There are no valid options in this context."));
}

void csv_options_apply(CsvOptions *options, List *list, CsvScope scope)
{
    ListCell *cell;

    foreach (cell, list) {
        DefElem *given = lfirst(cell);
        const Option *option = find_option(given->defname, scope);

        option->parse(option, defGetString(given), (char *) options + option->offset);
        if (option->offset == AT(encoding))
            options->encoding_scope = scope;
        if (option->offset == AT(reject_limit))
            options->reject_limit_scope = scope;
        if (option->offset == AT(writable))
            options->writable_scope = scope;
    }
}

static void conflict_if(bool conflict, const char *message)
{
    if (conflict)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("%s", message));
}

static bool holds(const char *text, const char *part)
{
    return text && part && *part && strstr(text, part);
}

static bool same(const char *a, const char *b)
{
    return a && b && strcmp(a, b) == 0;
}

static const char *or_default(const char *value, const char *fallback, bool complete)
{
    return value || !complete ? value : fallback;
}

void csv_options_check(const CsvOptions *options, bool complete)
{
    const char *delimiter = or_default(options->delimiter, ",", complete);
    const char *quote = or_default(options->quote, "\"", complete);
    const char *null = or_default(options->null, "", complete);

    conflict_if(options->filename && options->program,
                "options \"filename\" and \"program\" cannot both be set");
    conflict_if(holds(delimiter, quote), "the delimiter and the quote must be different");
    conflict_if(holds(delimiter, options->escape),
                "the delimiter and the escape must be different");
    conflict_if(same(quote, " ") || same(options->escape, " "),
                "the quote and the escape cannot be a space");
    conflict_if(holds(null, options->delimiter),
                "the delimiter must not appear in option \"null\"");
    conflict_if(holds(null, quote), "the quote must not appear in option \"null\"");
    conflict_if(holds(options->default_marker, options->delimiter) ||
                    holds(options->default_marker, quote),
                "the delimiter and the quote must not appear in option \"default\"");
    conflict_if(same(null, options->default_marker),
                "options \"null\" and \"default\" must be different");
    conflict_if(
        same(or_default(options->decimal_separator, ".", complete), options->thousands_separator),
        "options \"decimal_separator\" and \"thousands_separator\" must be different");
    conflict_if(complete && options->reject_limit_scope == TABLE &&
                    options->on_error == CSV_ON_ERROR_STOP,
                "option \"reject_limit\" needs \"on_error\" to be 'ignore' or 'set_null'");
    conflict_if(complete && options->escape_unquoted &&
                    csv_options_dialect(options).escape == CSV_NO_BYTE,
                "option \"escape_unquoted\" needs an \"escape\" other than the quote");
}

CsvDialect csv_options_dialect(const CsvOptions *options)
{
    const char *quote = options->quote ? options->quote : "\"";
    const char *escape = options->escape ? options->escape : quote;

    return (CsvDialect){
        .delimiter = csv_marker_make(options->delimiter ? options->delimiter : ","),
        .comment = csv_marker_make(options->comment ? options->comment : ""),
        .quote = *quote ? (unsigned char) *quote : CSV_NO_BYTE,
        .escape = *escape && *escape != *quote ? (unsigned char) *escape : CSV_NO_BYTE,
        .escape_unquoted = options->escape_unquoted,
        .keep_stray_quotes = options->keep_stray_quotes,
        .trim = options->trim == 1,
        .line_end = options->line_end,
    };
}

CsvEncoding csv_options_encoding(const CsvOptions *options)
{
    return csv_encoding_resolve(options->encoding ? options->encoding : "UTF8");
}
