/* What the caller of csv_sniff, csv_import or IMPORT FOREIGN SCHEMA asks for. */
#ifndef CSV_FDW_REQUEST_H
#define CSV_FDW_REQUEST_H

#include "table/options.h"

#define CSV_DEFAULT_SERVER "csv"

typedef struct CsvRequest {
    const char *server;
    Oid server_id;   /* InvalidOid if it is the default one, and absent */
    List *given;     /* the DefElems that are table options */
    List *inherited; /* those of the wrapper and the server */
    CsvOptions base; /* the latter, applied */
    bool text_only;
    bool exact_names;
    int64 sample_rows; /* 0 for all */
} CsvRequest;

/* Takes DefElems. Raises on a bad option, and on a server that is not ours. */
CsvRequest csv_request_make(List *options);

/* Raises unless the current role may read this path in this way. It touches no file. */
void csv_request_check_access(const CsvRequest *request, const char *path);

/* The value of a DefElem in a list, or NULL. */
const char *csv_option_find(List *options, const char *name);

/* A copy of the list in which the option has this value, or is absent for NULL. */
List *csv_option_set(List *options, const char *name, const char *value);

#endif
