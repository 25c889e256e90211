/* The values of one column or expression for a batch of rows, as C arrays. */
#ifndef CSV_EXEC_VECTOR_H
#define CSV_EXEC_VECTOR_H

#include "catalog/pg_type.h"
#include "utils/datum.h"

#include "parser/dialect.h"

#if SIZEOF_VOID_P != 8
#error "csv_fdw needs a 64-bit server"
#endif

#define CSV_BATCH_ROWS 1024

typedef enum CsvKind {
    CSV_KIND_INTEGER, /* also boolean, date, time and the timestamps */
    CSV_KIND_FLOAT,
    CSV_KIND_DECIMAL,
    CSV_KIND_TEXT, /* in the database's encoding, and padded as the parser wants */
    CSV_KIND_DATUM
} CsvKind;

/* Compiles an inline function, whose first argument is a kind but CSV_KIND_DATUM, once for each. */
#define CSV_FOR_KIND(kind, function, ...)                                                          \
    ((kind) == CSV_KIND_INTEGER   ? function(CSV_KIND_INTEGER, __VA_ARGS__)                        \
     : (kind) == CSV_KIND_FLOAT   ? function(CSV_KIND_FLOAT, __VA_ARGS__)                          \
     : (kind) == CSV_KIND_DECIMAL ? function(CSV_KIND_DECIMAL, __VA_ARGS__)                        \
                                  : function(CSV_KIND_TEXT, __VA_ARGS__))

typedef union CsvValue {
    int64 integer; /* or a decimal's digits */
    double real;
    const char *text;
    Datum datum;
} CsvValue;

/* The scale of a numeric that does not fit in 64 bits, and is held as a Datum. */
#define CSV_WIDE (-1)

/* One value that is not NULL. */
typedef struct CsvCell {
    CsvValue value;
    int32 extra;
} CsvCell;

typedef struct CsvType {
    Oid oid; /* of a domain's base type */
    CsvKind kind;
    int16 length;
    bool by_value;
} CsvType;

/* Indexed by a row's place in its batch. Rows that were not asked for hold garbage. */
typedef struct CsvVector {
    CsvType type;
    CsvValue *values;
    int32 *extras; /* a text's size, or a decimal's scale */
    bool *nulls;
    bool has_nulls; /* if false, all of `nulls` is false */
    int capacity;
} CsvVector;

/* Some of a batch's rows, in order. */
typedef struct CsvRows {
    uint16 *ids;
    int count;
} CsvRows;

#define CSV_EACH_ROW(row, rows)                                                                    \
    for (size_t row##_at = 0, row##_count = (rows).count, row;                                     \
         row##_at < row##_count && (row = (rows).ids[row##_at], true); row##_at++)

/* Memory that lasts for one batch. All of it is padded as the parser wants. */
typedef struct CsvArena {
    char *next;
    char *end;
    MemoryContext memory; /* for whatever else is allocated for the batch */
    char *kept;           /* a block that grows to what a batch needs */
    size_t kept_size;
    size_t overflow;
} CsvArena;

void csv_arena_init(CsvArena *arena);
void csv_arena_reset(CsvArena *arena);
char *csv_arena_refill(CsvArena *arena, size_t size);

static inline char *csv_arena_take(CsvArena *arena, size_t size)
{
    char *taken = arena->next;

    size = MAXALIGN(size);
    if (CSV_UNLIKELY((size_t) (arena->end - taken) < size))
        return csv_arena_refill(arena, size);
    arena->next += size;
    return taken;
}

CsvType csv_type_of(Oid type);

/* As getBaseTypeAndTypmod, without a look-up for built-in types. */
Oid csv_base_type(Oid type, int32 *typmod);

static inline bool csv_type_is_integer(Oid type)
{
    return type == INT2OID || type == INT4OID || type == INT8OID;
}

static inline bool csv_type_is_number(Oid type)
{
    return csv_type_is_integer(type) || type == NUMERICOID || type == FLOAT4OID ||
           type == FLOAT8OID;
}

static inline bool csv_type_is_moment(Oid type)
{
    return type == DATEOID || type == TIMESTAMPOID || type == TIMESTAMPTZOID;
}

static inline bool csv_type_is_date_or_time(Oid type)
{
    return csv_type_is_moment(type) || type == TIMEOID || type == TIMETZOID;
}

static inline int64 csv_integer_max(Oid type)
{
    return type == INT2OID ? PG_INT16_MAX : type == INT4OID ? PG_INT32_MAX : PG_INT64_MAX;
}

void csv_vector_init(CsvVector *vector, CsvType type, int capacity);

CsvRows csv_rows_make(int capacity);

/* Sets the rows to the first `count` of a batch. */
void csv_rows_set_all(CsvRows *rows, int count);

/* The rows in which the vector is not NULL, in `scratch` unless that is all of them. */
CsvRows csv_rows_not_null(const CsvVector *vector, CsvRows rows, uint16 *scratch);

/* The rows in which a boolean vector is true, in `out`, which may be rows.ids. */
CsvRows csv_rows_true(const CsvVector *vector, CsvRows rows, uint16 *out);

static inline void csv_vector_clear_nulls(CsvVector *vector)
{
    if (vector->has_nulls)
        memset(vector->nulls, 0, vector->capacity);
    vector->has_nulls = false;
}

static inline void csv_vector_set_null(CsvVector *vector, size_t row)
{
    vector->nulls[row] = vector->has_nulls = true;
}

static inline CsvSpan csv_vector_text(const CsvVector *vector, size_t row)
{
    return (CsvSpan){vector->values[row].text, vector->extras[row]};
}

static inline CsvCell csv_vector_cell(const CsvVector *vector, size_t row)
{
    return (CsvCell){vector->values[row], vector->extras[row]};
}

static inline void csv_vector_set_cell(const CsvVector *vector, size_t row, CsvCell cell)
{
    vector->values[row] = cell.value;
    vector->extras[row] = cell.extra;
}

/* Whether a cell points at memory, and how much of it. */
static inline bool csv_cell_is_reference(const CsvType *type, CsvCell cell)
{
    return type->kind == CSV_KIND_DECIMAL ? cell.extra == CSV_WIDE : !type->by_value;
}

static inline size_t csv_cell_size(const CsvType *type, CsvCell cell)
{
    return type->kind == CSV_KIND_TEXT ? (size_t) cell.extra
                                       : datumGetSize(cell.value.datum, false, type->length);
}

/* As memcpy, which is slow to call for a short value. It rounds the size up to whole words. */
CSV_INLINE char *csv_copy_words(char *to, const char *from, size_t size)
{
    if (size > 64)
        return memcpy(to, from, MAXALIGN(size));
    for (size_t at = 0; at < size; at += 8) {
        memcpy(to + at, from + at, 8);
        __asm__(""); /* or the compiler makes the loop that call */
    }
    return to;
}

/* A stored cell may be NULL, which its `extra` says. */
#define CSV_NULL_CELL PG_INT32_MIN

static inline CsvCell csv_vector_stored(const CsvVector *vector, size_t row)
{
    return vector->nulls[row] ? (CsvCell){.extra = CSV_NULL_CELL} : csv_vector_cell(vector, row);
}

static inline void csv_vector_set_stored(CsvVector *vector, size_t row, CsvCell cell)
{
    csv_vector_set_cell(vector, row, cell);
    vector->nulls[row] = cell.extra == CSV_NULL_CELL;
    vector->has_nulls |= cell.extra == CSV_NULL_CELL;
}

static inline bool csv_stored_is_reference(const CsvType *type, CsvCell cell)
{
    return cell.extra != CSV_NULL_CELL && csv_cell_is_reference(type, cell);
}

/* A row's stored cell, with what it points at copied to the arena and its size added to *bytes. */
CSV_INLINE CsvCell csv_vector_keep(const CsvVector *vector, size_t row, CsvArena *arena,
                                   size_t *bytes)
{
    CsvCell cell = csv_vector_stored(vector, row);

    if (csv_stored_is_reference(&vector->type, cell)) {
        size_t size = csv_cell_size(&vector->type, cell);

        cell.value.text = csv_copy_words(csv_arena_take(arena, size), cell.value.text, size);
        *bytes += MAXALIGN(size);
    }
    return cell;
}

/* A cell that owns what it points at, palloc'd in `memory`. */
CsvCell csv_cell_copy(const CsvType *type, CsvCell cell, MemoryContext memory);

/* Both directions copy into the arena. */
CsvCell csv_cell_from_datum(const CsvType *type, Datum datum, CsvArena *arena);
Datum csv_cell_to_datum(const CsvType *type, CsvCell cell, CsvArena *arena);

void csv_vector_set_datum(CsvVector *vector, size_t row, NullableDatum value, CsvArena *arena);

/* The Datums of some rows, indexed as the vector is: its own array where that holds them. */
const Datum *csv_vector_datums(const CsvVector *vector, CsvRows rows, Datum *out, CsvArena *arena);

#endif
