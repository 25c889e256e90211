/* What a type's input function does besides reading its text. */
#ifndef CSV_EXEC_TRAITS_H
#define CSV_EXEC_TRAITS_H

#include "table/table.h"

enum {
    /* It may run any code, so an error in it can be caught only in a subtransaction. */
    CSV_TRAIT_IMPURE = 1,
    /* It holds, at any depth, a value that follows a setting: */
    CSV_TRAIT_DATE_ORDER = 2,
    CSV_TRAIT_TIME_ZONE = 4,
    CSV_TRAIT_CLOCK = 8,
    CSV_TRAIT_CURRENCY = 16,
    /* It runs a constraint or a default, which a parallel worker may not. */
    CSV_TRAIT_RUNS_SQL = 32,
    CSV_TRAIT_DURATION = 64, /* it holds an interval */
    CSV_TRAIT_NESTED = 128   /* it is an array, a range or a composite */
};

unsigned csv_type_traits(Oid type);

/* Those of its type and its default. */
unsigned csv_column_traits(const CsvColumn *column);

/* Whether the empty string is a value of this base type. */
bool csv_type_has_empty_value(Oid type, int32 typmod);

#endif
