/* What op_arithmetic.c and op_decimal.c share. */
#ifndef CSV_EXEC_OP_NUMBERS_H
#define CSV_EXEC_OP_NUMBERS_H

#include "exec/operation.h"
#include "exec/quotient.h"

/* Families of argument types. */
enum {
    INTEGERS = 1,
    FLOATS,
    DECIMALS
};

typedef struct CsvNumberOperation {
    const char *name; /* NULL after the last */
    int left, right;
    CsvOperation operation;
    int variant;
    bool total; /* it cannot fail */
} CsvNumberOperation;

extern const CsvNumberOperation csv_decimal_operations[];

CSV_INLINE bool fits(const CsvCall *call, const CsvCell *out)
{
    uint64 most = csv_integer_max(call->result_type);

    return (uint64) out->value.integer + most <= 2 * most;
}

#endif
