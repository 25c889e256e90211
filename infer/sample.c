#include "infer/sample.h"

#include "parser/field.h"

#define USUAL_BYTES (64 * 1024)
#define MOST_BYTES (1024 * 1024)
#define ENOUGH_RECORDS 16
#define MOST_RECORDS 400
#define MOST_REMARKS 20000
#define MOST_CELLS 50000
#define MOST_CELLS_IN_RECORD 2048

static void add_cell(void *context, uint32_t start, uint32_t end)
{
    CsvSample *sample = context;
    CsvSampleRecord *record = &sample->records[sample->count];
    CsvSampleCell cell = {{sample->text.data + start, end - start}};

    record->width++;
    if (record->cell_count == MOST_CELLS_IN_RECORD)
        return;
    if (sample->cell_count == sample->cell_capacity) {
        sample->cell_capacity = sample->cell_capacity * 2 + 256;
        sample->cells =
            sample->host->resize(sample->host, sample->cells, sample->cell_capacity * sizeof cell);
    }
    cell.padded = end > start && cell.text.data[0] == ' ';
    cell.quoted = csv_field_strip(&sample->dialect, &cell.text);
    cell.look = csv_look_of(cell.text);
    record->filled += cell.look != CSV_LOOK_BLANK;
    record->cell_count++;
    sample->cells[sample->cell_count++] = cell;
}

static CsvRecord split_record(CsvSample *sample, const CsvText *text, uint32_t start)
{
    CsvSampleRecord *record = &sample->records[sample->count];

    *record = (CsvSampleRecord){.start = start, .first_cell = sample->cell_count};
    return csv_grammar_record(&sample->dialect, text, start, add_cell, sample);
}

static CsvRecord read_record(CsvSample *sample, uint32_t start)
{
    CsvSampleRecord *record = &sample->records[sample->count];
    CsvRecord read = split_record(sample, &sample->text, start);
    CsvRecordKind kind = read.kind;

    if (kind == CSV_RECORD_STRAY_QUOTE || kind == CSV_RECORD_UNCLOSED_QUOTE) {
        int quote = sample->dialect.quote;

        sample->cell_count = record->first_cell;
        sample->dialect.quote = CSV_NO_BYTE;
        read = split_record(sample, &sample->text, start);
        sample->dialect.quote = quote;
    }
    record->kind = kind;
    record->end = read.end;
    record->next = read.next;
    record->remark = sample->text.data[start] == CSV_USUAL_COMMENT[0];
    return read;
}

static uint32_t commonest_width(const CsvSample *sample)
{
    bool only_remarks = sample->remarks == sample->count;
    uint32_t limit = only_remarks && sample->count > MOST_RECORDS ? MOST_RECORDS : sample->count;
    uint32_t best = 0, best_votes = 0;

    for (uint32_t i = 0; i < limit; i++) {
        uint32_t width = sample->records[i].width;
        uint32_t votes = 0;

        if (width == best || sample->records[i].remark != only_remarks)
            continue;
        for (uint32_t j = i; j < limit; j++)
            if (sample->records[j].width == width && sample->records[j].remark == only_remarks)
                votes += width > 1 ? 3 : 1;
        if (votes > best_votes) {
            best = width;
            best_votes = votes;
        }
    }
    return best;
}

static bool is_full(const CsvSample *sample)
{
    uint32_t records = sample->count - sample->remarks;

    return records == MOST_RECORDS || sample->remarks == MOST_REMARKS ||
           (sample->cell_count > MOST_CELLS && records >= ENOUGH_RECORDS);
}

void csv_sample_split(CsvSample *sample, const CsvDialect *dialect)
{
    sample->dialect = *dialect;
    sample->count = sample->remarks = sample->cell_count = 0;
    for (uint32_t at = sample->start; at < sample->text.size && !is_full(sample);) {
        CsvSampleRecord *record;
        CsvRecord read;

        sample->host->poll();
        if (sample->count == sample->record_capacity) {
            sample->record_capacity = sample->record_capacity * 2 + 32;
            sample->records = sample->host->resize(sample->host, sample->records,
                                                   sample->record_capacity * sizeof *record);
        }
        record = &sample->records[sample->count];
        read = read_record(sample, at);
        if (read.kind == CSV_RECORD_INCOMPLETE)
            break;
        at = read.next;
        if (read.kind == CSV_RECORD_COMMENT ||
            csv_span_trim(csv_sample_line(sample, record)).size == 0) {
            sample->cell_count = record->first_cell;
            continue;
        }
        sample->remarks += record->remark;
        sample->count++;
    }
    sample->width = commonest_width(sample);
}

/* Counts whole records, up to ENOUGH_RECORDS, as any delimiter would find them. */
static uint32_t count_records(const CsvSample *sample)
{
    const CsvText *text = &sample->text;
    uint32_t count = 0, start = sample->start;
    bool quoted = false;

    for (uint32_t at = start; at < text->size && count < ENOUGH_RECORDS; at++) {
        csv_text_poll_at(text, at);
        quoted ^= text->data[at] == '"';
        if (quoted || (text->data[at] != '\n' && text->data[at] != '\r'))
            continue;
        count += at > start && text->data[start] != CSV_USUAL_COMMENT[0];
        start = at + 1;
    }
    return count;
}

static bool is_enough(const CsvSample *sample, const CsvReader *reader)
{
    if (sample->text.size - sample->start < MOST_BYTES)
        return count_records(sample) == ENOUGH_RECORDS;
    return csv_grammar_line(reader->dialect.line_end, &sample->text, sample->start).kind !=
           CSV_RECORD_INCOMPLETE;
}

/* Where the sample ends depends on the file alone, and not on how much the reader holds. */
void csv_sample_take(CsvSample *sample, CsvReader *reader)
{
    sample->start = reader->next;
    for (uint32_t size = USUAL_BYTES;; size *= 2) {
        bool more = true;

        while (reader->text.size - sample->start <= size && more)
            more = csv_reader_grow(reader, sample->start);
        sample->text = reader->text;
        if (!more)
            return;
        sample->text.size = sample->start + size;
        sample->text.end = CSV_TEXT_CONTINUES;
        if (is_enough(sample, reader))
            return;
    }
}
