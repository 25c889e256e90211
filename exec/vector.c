#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "fmgr.h"

#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "exec/decimal.h"
#include "exec/vector.h"
#include "table/compat.h"

/* With its margins, it fits in the block that a memory context keeps. */
#define ARENA_BLOCK_SIZE 3800
#define ARENA_MAX_KEPT ((size_t) 2 * 1024 * 1024)
#define ARENA_MARGINS ((size_t) 2 * CSV_PADDING)

void csv_arena_init(CsvArena *arena)
{
    *arena = (CsvArena){.memory = AllocSetContextCreate(CurrentMemoryContext, "csv_fdw batch",
                                                        ALLOCSET_DEFAULT_SIZES),
                        .kept = palloc(ARENA_MARGINS)};
    csv_arena_reset(arena);
}

void csv_arena_reset(CsvArena *arena)
{
    MemoryContextReset(arena->memory);
    if (arena->overflow > 0 && arena->kept_size < ARENA_MAX_KEPT) {
        arena->kept_size = Min(arena->kept_size + arena->overflow, ARENA_MAX_KEPT);
        arena->kept = repalloc(arena->kept, arena->kept_size + ARENA_MARGINS);
    }
    arena->overflow = 0;
    arena->next = arena->kept + CSV_PADDING;
    arena->end = arena->next + arena->kept_size;
}

char *csv_arena_refill(CsvArena *arena, size_t size)
{
    size_t room = Max(size, Min(arena->overflow + ARENA_BLOCK_SIZE, ARENA_MAX_KEPT));
    char *block =
        (char *) MemoryContextAllocHuge(arena->memory, room + ARENA_MARGINS) + CSV_PADDING;

    arena->overflow += room;
    arena->next = block + size;
    arena->end = block + room;
    return block;
}

Oid csv_base_type(Oid type, int32 *typmod)
{
    return type < FirstGenbkiObjectId ? type : getBaseTypeAndTypmod(type, typmod);
}

CsvType csv_type_of(Oid type)
{
    CsvType found = {type, CSV_KIND_DATUM};

    switch (type) {
    case BOOLOID:
    case INT2OID:
    case INT4OID:
    case INT8OID:
    case DATEOID:
    case TIMEOID:
    case TIMESTAMPOID:
    case TIMESTAMPTZOID:
        return (CsvType){type, CSV_KIND_INTEGER, 8, true};
    case FLOAT4OID:
    case FLOAT8OID:
        return (CsvType){type, CSV_KIND_FLOAT, 8, true};
    case NUMERICOID:
        return (CsvType){type, CSV_KIND_DECIMAL, -1, false};
    case TEXTOID:
    case VARCHAROID:
    case BPCHAROID:
        return (CsvType){type, CSV_KIND_TEXT, -1, false};
    default:
        if (getBaseType(type) != type)
            return csv_type_of(getBaseType(type));
        get_typlenbyval(type, &found.length, &found.by_value);
        return found;
    }
}

void csv_vector_init(CsvVector *vector, CsvType type, int capacity)
{
    CsvValue *values = palloc0(capacity * (sizeof(CsvValue) + sizeof(int32) + sizeof(bool)));
    int32 *extras = (int32 *) (values + capacity);

    *vector = (CsvVector){type, values, extras, (bool *) (extras + capacity), false, capacity};
}

CsvRows csv_rows_make(int capacity)
{
    return (CsvRows){palloc(capacity * sizeof(uint16)), 0};
}

void csv_rows_set_all(CsvRows *rows, int count)
{
    static uint16 all[CSV_BATCH_ROWS];

    for (int i = all[1] ? CSV_BATCH_ROWS : 0; i < CSV_BATCH_ROWS; i++)
        all[i] = i;
    memcpy(rows->ids, all, count * sizeof *all);
    rows->count = count;
}

CsvRows csv_rows_not_null(const CsvVector *vector, CsvRows rows, uint16 *scratch)
{
    const bool *nulls = vector->nulls;
    size_t count = 0;

    if (!vector->has_nulls)
        return rows;
    CSV_EACH_ROW (row, rows) {
        scratch[count] = row;
        count += !nulls[row];
    }
    return (CsvRows){scratch, (int) count};
}

CsvRows csv_rows_true(const CsvVector *vector, CsvRows rows, uint16 *out)
{
    const CsvValue *values = vector->values;
    size_t count = 0;

    rows = csv_rows_not_null(vector, rows, out);
    CSV_EACH_ROW (row, rows) {
        out[count] = row;
        count += values[row].integer;
    }
    return (CsvRows){out, (int) count};
}

CsvCell csv_cell_copy(const CsvType *type, CsvCell cell, MemoryContext memory)
{
    if (csv_cell_is_reference(type, cell)) {
        size_t size = csv_cell_size(type, cell);

        cell.value.text = memcpy(MemoryContextAllocHuge(memory, size + 8), cell.value.text, size);
    }
    return cell;
}

static const char *copy_bytes(CsvArena *arena, const void *bytes, size_t size)
{
    return memcpy(csv_arena_take(arena, size), bytes, size);
}

CsvCell csv_cell_from_datum(const CsvType *type, Datum datum, CsvArena *arena)
{
    CsvCell cell = {{.datum = datum}, 0};
    CsvDecimal decimal;

    if (type->length == -1)
        cell.value.datum = datum = PointerGetDatum(PG_DETOAST_DATUM(datum));
    switch (type->kind) {
    case CSV_KIND_INTEGER:
        if (type->oid == INT4OID || type->oid == DATEOID)
            cell.value.integer = DatumGetInt32(datum);
        else if (type->oid == INT2OID)
            cell.value.integer = DatumGetInt16(datum);
        else if (type->oid == BOOLOID)
            cell.value.integer = DatumGetBool(datum);
        break;
    case CSV_KIND_FLOAT:
        cell.value.real = type->oid == FLOAT4OID ? DatumGetFloat4(datum) : DatumGetFloat8(datum);
        break;
    case CSV_KIND_DECIMAL:
        if (csv_decimal_from_numeric(datum, &decimal))
            return (CsvCell){{.integer = decimal.digits}, decimal.scale};
        cell.extra = CSV_WIDE;
        break;
    case CSV_KIND_TEXT:
        cell = (CsvCell){{.text = VARDATA(DatumGetPointer(datum))},
                         (int32) (VARSIZE(DatumGetPointer(datum)) - VARHDRSZ)};
        break;
    case CSV_KIND_DATUM:
        break;
    }
    if (csv_cell_is_reference(type, cell))
        cell.value.text = copy_bytes(arena, cell.value.text, csv_cell_size(type, cell));
    return cell;
}

typedef struct ShortText {
    char bytes[48];
} ShortText;

CSV_INLINE Datum text_datum(CsvCell cell, CsvArena *arena, bool padded)
{
    char *text = csv_arena_take(arena, (size_t) cell.extra + VARHDRSZ);

    SET_VARSIZE(text, cell.extra + VARHDRSZ);
    /* Both sides are padded, and one size for all short texts needs no branch on each. */
    if (padded && cell.extra <= (int32) sizeof(ShortText)) {
        ShortText copy = *(const ShortText *) cell.value.text; /* the two may overlap */

        *(ShortText *) VARDATA(text) = copy;
    } else
        memcpy(VARDATA(text), cell.value.text, cell.extra);
    return PointerGetDatum(text);
}

CSV_INLINE Datum decimal_datum(CsvCell cell, CsvArena *arena)
{
    if (cell.extra == CSV_WIDE)
        return cell.value.datum;
    return csv_decimal_to_numeric(cell.value.integer, cell.extra,
                                  csv_arena_take(arena, CSV_NUMERIC_SIZE));
}

Datum csv_cell_to_datum(const CsvType *type, CsvCell cell, CsvArena *arena)
{
    if (type->kind == CSV_KIND_TEXT)
        return text_datum(cell, arena, false);
    if (type->kind == CSV_KIND_DECIMAL)
        return decimal_datum(cell, arena);
    return type->oid == FLOAT4OID ? Float4GetDatum((float4) cell.value.real) : cell.value.datum;
}

void csv_vector_set_datum(CsvVector *vector, size_t row, NullableDatum value, CsvArena *arena)
{
    vector->nulls[row] = value.isnull;
    vector->has_nulls |= value.isnull;
    if (!value.isnull)
        csv_vector_set_cell(vector, row, csv_cell_from_datum(&vector->type, value.value, arena));
}

const Datum *csv_vector_datums(const CsvVector *vector, CsvRows rows, Datum *out, CsvArena *arena)
{
    const CsvVector in = *vector;

    if (in.type.kind == CSV_KIND_TEXT) {
        CSV_EACH_ROW (row, rows)
            out[row] = in.nulls[row] ? 0 : text_datum(csv_vector_cell(&in, row), arena, true);
    } else if (in.type.kind == CSV_KIND_DECIMAL) {
        CSV_EACH_ROW (row, rows)
            out[row] = in.nulls[row] ? 0 : decimal_datum(csv_vector_cell(&in, row), arena);
    } else if (in.type.oid == FLOAT4OID) {
        CSV_EACH_ROW (row, rows)
            out[row] = Float4GetDatum((float4) in.values[row].real);
    } else {
        return &in.values->datum;
    }
    return out;
}
