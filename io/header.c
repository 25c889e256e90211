#include "io/header.h"

#include "io/names.h"
#include "parser/field.h"

/* PostgreSQL cuts names at 63 bytes, on a character's edge. */
#define SHORTEST_CUT_NAME 60

/* Longer text names no column, and is not worth folding. */
#define LONGEST_NAME 4096

static void add_field(void *context, uint32_t start, uint32_t end)
{
    CsvHeader *header = context;

    if (header->count == CSV_MAX_HEADER_FIELDS)
        return;
    if (header->count == header->capacity) {
        header->capacity = header->capacity * 2 + 32;
        header->fields = header->host->resize(header->host, header->fields,
                                              header->capacity * sizeof *header->fields);
    }
    header->fields[header->count++] = (CsvHeaderField){.start = start, .end = end};
}

bool csv_header_read(CsvHeader *header, CsvReader *reader, uint32_t start)
{
    header->host = reader->host;
    header->start = start;
    do {
        header->count = 0;
        header->record =
            csv_grammar_record(&reader->dialect, &reader->text, start, add_field, header);
    } while (header->record.kind == CSV_RECORD_INCOMPLETE && csv_reader_grow(reader, start));
    header->record = csv_reader_limit(reader, start, header->record);
    if (header->record.kind != CSV_RECORD_FIELDS)
        header->count = 0;
    if (header->record.kind == CSV_RECORD_INCOMPLETE || start == reader->text.size)
        return false;
    header->texts =
        header->host->resize(header->host, header->texts, header->record.end - start + CSV_PADDING);
    for (uint32_t i = 0; i < header->count; i++) {
        CsvHeaderField *field = &header->fields[i];
        CsvSpan raw = {reader->text.data + field->start, field->end - field->start};

        header->host->poll();
        field->text = csv_field_text(reader->kernel, &reader->dialect, raw,
                                     header->texts + (field->start - start));
    }
    return true;
}

uint32_t csv_header_filled(const CsvHeader *header)
{
    uint32_t filled = 0;

    for (uint32_t i = 0; i < header->count; i++)
        filled += csv_span_trim(header->fields[i].text).size > 0;
    return filled;
}

static bool names_exactly(CsvSpan text, CsvSpan name)
{
    if (name.size >= SHORTEST_CUT_NAME && name.size < 64 && text.size >= 64)
        text.size = name.size;
    return csv_span_equal(text, name);
}

bool csv_header_is(const CsvHeader *header, const CsvSpan *names, int count)
{
    if (header->count != (uint32_t) count)
        return false;
    for (int i = 0; i < count; i++)
        if (!names_exactly(header->fields[i].text, names[i]))
            return false;
    return true;
}

static int32_t take_exact(CsvHeader *header, CsvSpan name)
{
    for (uint32_t i = 0; i < header->count; i++) {
        CsvHeaderField *field = &header->fields[i];

        if (!field->taken && names_exactly(field->text, name)) {
            field->taken = true;
            return (int32_t) i;
        }
    }
    return CSV_NO_FIELD;
}

static int32_t take_similar(CsvHeader *header, CsvSpan name, bool *ambiguous)
{
    uint64_t key = csv_name_key(name);
    CsvHeaderField *found = NULL;

    for (uint32_t i = 0; key != 0 && i < header->count; i++) {
        CsvHeaderField *field = &header->fields[i];

        if (field->taken || field->key != key)
            continue;
        if (!found)
            found = field;
        *ambiguous |= !csv_span_equal(csv_span_trim(found->text), csv_span_trim(field->text));
    }
    if (!found)
        return CSV_NO_FIELD;
    found->taken = true;
    return (int32_t) (found - header->fields);
}

CsvNaming csv_header_match(CsvHeader *header, const CsvSpan *names, int count, int32_t *fields)
{
    CsvNaming naming = {0, -1};
    bool in_order = csv_header_is(header, names, count);

    for (uint32_t i = 0; i < header->count; i++) {
        CsvHeaderField *field = &header->fields[i];

        header->host->poll();
        field->taken = false;
        field->key = in_order || field->text.size > LONGEST_NAME ? 0 : csv_name_key(field->text);
    }
    for (int i = 0; i < count; i++) {
        header->host->poll();
        fields[i] = in_order ? i : take_exact(header, names[i]);
    }
    for (int i = 0; i < count; i++) {
        bool ambiguous = false;

        header->host->poll();
        if (fields[i] == CSV_NO_FIELD)
            fields[i] = take_similar(header, names[i], &ambiguous);
        naming.named += fields[i] != CSV_NO_FIELD;
        naming.ambiguous = ambiguous ? i : naming.ambiguous;
    }
    return naming;
}
