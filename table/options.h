/* The one table of options: their names, where they may stand, and their parsed values. */
#ifndef CSV_TABLE_OPTIONS_H
#define CSV_TABLE_OPTIONS_H

#include "nodes/pg_list.h"

#include "io/layout.h"
#include "parser/datetime.h"
#include "table/encoding.h"

typedef enum CsvScope {
    CSV_SCOPE_WRAPPER = 1,
    CSV_SCOPE_SERVER = 2,
    CSV_SCOPE_TABLE = 4,
    CSV_SCOPE_COLUMN = 8,
    CSV_SCOPE_USER_MAPPING = 16
} CsvScope;

typedef enum CsvOnError {
    CSV_ON_ERROR_STOP,
    CSV_ON_ERROR_IGNORE,
    CSV_ON_ERROR_SET_NULL
} CsvOnError;

typedef enum CsvVerbosity {
    CSV_LOG_DEFAULT,
    CSV_LOG_SILENT,
    CSV_LOG_VERBOSE
} CsvVerbosity;

typedef enum CsvColumnSource {
    CSV_FROM_FIELD,
    CSV_FROM_FILENAME,
    CSV_FROM_LINE,
    CSV_FROM_PARTITION
} CsvColumnSource;

typedef enum CsvCompression {
    CSV_COMPRESS_NONE,
    CSV_COMPRESS_GZIP,
    CSV_COMPRESS_ZSTD
} CsvCompression;

#define CSV_UNSET (-1)

/*
 * Text that is compared with a file's is in UTF-8; other text is in the database's encoding. Text
 * is NULL where unset. A choice between two words is 0 for the default and 1 for the other.
 */
typedef struct CsvOptions {
    const char *filename;
    const char *program;
    const char *directory;
    int format;
    const char *encoding;
    CsvScope encoding_scope;
    int64 parallel_workers;

    const char *delimiter;
    const char *quote;
    const char *escape;
    int escape_unquoted;
    int keep_stray_quotes;
    int line_end; /* CsvLineEnd */
    const char *comment;
    int trim; /* or CSV_UNSET */
    int strip_nuls;

    int header; /* CsvHeaderRule */
    int64 skip_lines;
    int64 skip_footer;
    int short_rows_null;
    int long_rows_truncate;
    int empty_rows_skip;
    int missing_columns_null;

    const char *null;
    const char *default_marker;
    const char *decimal_separator;
    const char *thousands_separator;
    int date_order; /* CsvDateOrder */
    const char *date_format;
    const char *timezone;
    int force_null;
    int force_not_null;
    const char *field;
    int source; /* CsvColumnSource */

    int on_error; /* CsvOnError */
    int64 reject_limit;
    CsvScope reject_limit_scope;
    int log_verbosity; /* CsvVerbosity */
    int64 max_record_size;

    int writable;
    CsvScope writable_scope;
    int compression; /* CsvCompression */
    int quote_all;
    int bom;
    int spreadsheet;
} CsvOptions;

extern const CsvOptions csv_default_options;

/* Sets what a list of DefElems says, over what wider scopes said. Raises on a bad name or value. */
void csv_options_apply(CsvOptions *options, List *list, CsvScope scope);

/* Raises if options contradict each other. Until `complete`, a wider scope may set the rest. */
void csv_options_check(const CsvOptions *options, bool complete);

__attribute__((noreturn)) void csv_option_refuse(const char *name, const char *value,
                                                 const char *hint);

CsvDialect csv_options_dialect(const CsvOptions *options);

/* That of a file without a byte-order mark. */
CsvEncoding csv_options_encoding(const CsvOptions *options);

const char *csv_scope_name(CsvScope scope);

#endif
