#include "postgres.h"

#include "miscadmin.h"

#include "exec/block.h"

/* For the columns whose values have no extra. */
static int32 no_extras[CSV_BATCH_ROWS];

#define FOR_ANY_KIND(kind, function, ...)                                                          \
    ((kind) == CSV_KIND_DATUM ? function(CSV_KIND_DATUM, __VA_ARGS__)                              \
                              : CSV_FOR_KIND(kind, function, __VA_ARGS__))

static bool has_extras(const CsvType *type)
{
    return type->kind == CSV_KIND_DECIMAL || type->kind == CSV_KIND_TEXT;
}

CSV_INLINE size_t measure_references(CsvKind kind, CsvRowSets sets, int column, const uint32 *ids,
                                     int count)
{
    CsvType type = sets[0][column].type;
    size_t size = 0;

    type.kind = kind;
    for (int row = 0; row < count; row++) {
        CsvCell cell = csv_row_sets_cell(sets, ids[row], column);

        if (csv_stored_is_reference(&type, cell))
            size += MAXALIGN(csv_cell_size(&type, cell));
    }
    return size;
}

static size_t measure(CsvRowSets sets, int width, const uint32 *ids, int count)
{
    size_t size = sizeof(CsvBlock) + MAXALIGN(count * sizeof(uint16)) + CSV_PADDING;

    for (int i = 0; i < width; i++) {
        const CsvType *type = &sets[0][i].type;

        size +=
            sizeof(CsvVector) + count * sizeof(CsvValue) + MAXALIGN(count) +
            (has_extras(type) ? MAXALIGN(count * sizeof(int32)) : 0) +
            (type->by_value ? 0
                            : FOR_ANY_KIND(type->kind, measure_references, sets, i, ids, count));
    }
    return size;
}

static void *carve(char **next, size_t size)
{
    char *start = *next;

    *next += MAXALIGN(size);
    return start;
}

/* Fills the vector from `next` on, and returns the end of what it used. */
CSV_INLINE char *gather_column(CsvKind kind, CsvRowSets sets, int column, const uint32 *ids,
                               int count, CsvVector *result, char *next)
{
    CsvVector out = {sets[0][column].type, .capacity = count};

    out.type.kind = kind;
    out.values = carve(&next, count * sizeof(CsvValue));
    out.extras = has_extras(&out.type) ? carve(&next, count * sizeof(int32)) : no_extras;
    out.nulls = carve(&next, count);
    for (int row = 0; row < count; row++) {
        const CsvVector *in = &sets[ids[row] / CSV_BATCH_ROWS][column];
        size_t at = ids[row] % CSV_BATCH_ROWS;
        CsvCell cell = {in->values[at], has_extras(&out.type) ? in->extras[at] : 0};
        bool null = in->has_nulls && in->nulls[at];

        if (kind > CSV_KIND_FLOAT && !null && csv_cell_is_reference(&out.type, cell)) {
            size_t size = csv_cell_size(&out.type, cell);

            cell.value.text = csv_copy_words(carve(&next, size), cell.value.text, size);
        }
        out.values[row] = cell.value;
        if (has_extras(&out.type))
            out.extras[row] = cell.extra;
        out.nulls[row] = null;
        out.has_nulls |= null;
    }
    *result = out;
    return next;
}

CsvBlock *csv_block_gather(CsvRowSets sets, int width, const uint32 *ids, int count,
                           size_t most_bytes)
{
    size_t size = measure(sets, width, ids, count);
    CsvBlock *block;
    char *next;

    while (size > most_bytes && count > 1) {
        count /= 2;
        size = measure(sets, width, ids, count);
    }
    block = MemoryContextAllocHuge(CurrentMemoryContext, size);
    *block = (CsvBlock){size, (char *) block, count, width};
    next = (char *) &block->columns[width];
    block->ties = memset(carve(&next, count * sizeof(uint16)), 0, count * sizeof(uint16));
    for (int i = 0; i < width; i++) {
        CHECK_FOR_INTERRUPTS();
        next = FOR_ANY_KIND(sets[0][i].type.kind, gather_column, sets, i, ids, count,
                            &block->columns[i], next);
    }
    return block;
}

static void *moved(const CsvBlock *block, const void *pointer)
{
    return (char *) block + ((uintptr_t) pointer - (uintptr_t) block->origin);
}

static void set_pointers(CsvBlock *block)
{
    block->ties = moved(block, block->ties);
    for (CsvVector *column = block->columns; column < block->columns + block->width; column++) {
        column->values = moved(block, column->values);
        column->extras = has_extras(&column->type) ? moved(block, column->extras) : no_extras;
        column->nulls = moved(block, column->nulls);
        for (int row = 0; !column->type.by_value && row < block->count; row++)
            if (csv_stored_is_reference(&column->type, csv_vector_stored(column, row)))
                column->values[row].text = moved(block, column->values[row].text);
    }
    block->origin = (char *) block;
}

static void seek(const CsvBlockFile *file, CsvBlockPlace place)
{
    CHECK_FOR_INTERRUPTS();
    if (BufFileSeek(file->file, place.segment, place.offset, SEEK_SET) != 0)
        ereport(ERROR, errcode_for_file_access(), errmsg("could not seek in a temporary file"));
}

void csv_block_write(CsvBlockFile *file, const CsvBlock *block)
{
    if (!file->file)
        file->file = BufFileCreateTemp(false);
    seek(file, file->end);
    BufFileWrite(file->file, (void *) block, block->size);
    BufFileTell(file->file, &file->end.segment, &file->end.offset);
}

static void read_bytes(const CsvBlockFile *file, void *out, size_t size)
{
    if (BufFileRead(file->file, out, size) != size)
        ereport(ERROR, errcode_for_file_access(), errmsg("a temporary file ends too early"));
}

CsvBlock *csv_block_read(CsvBlockFile *file, CsvBlockPlace *place)
{
    CsvBlock *block;
    size_t size;

    seek(file, *place);
    read_bytes(file, &size, sizeof size);
    block = MemoryContextAllocHuge(CurrentMemoryContext, size);
    block->size = size;
    read_bytes(file, (char *) block + sizeof size, size - sizeof size);
    BufFileTell(file->file, &place->segment, &place->offset);
    set_pointers(block);
    return block;
}

void csv_block_file_close(CsvBlockFile *file)
{
    if (file->file)
        BufFileClose(file->file);
    *file = (CsvBlockFile){NULL};
}
