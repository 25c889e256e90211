/* Infers a dialect, a frame, names and types from any bytes. The first byte chooses the options. */
#include <assert.h>

#include "infer/evidence.h"
#include "infer/frame.h"
#include "infer/snake.h"
#include "infer/sniffer.h"
#include "test/unit/host.h"

#define WEIGHED_COLUMNS 4

/* An integer that is written plainly must print just as it is written. */
static void check_bigint(CsvSpan text)
{
    char written[32] = {0}, printed[32];

    assert(text.size < sizeof written);
    memcpy(written, text.data, text.size);
    snprintf(printed, sizeof printed, "%lld", strtoll(written, NULL, 10));
    assert(text.size == 0 || strcmp(written, printed) == 0);
}

static void weigh_column(const CsvSample *sample, uint32_t first, uint32_t column)
{
    static CsvValueRules rules;
    CsvEvidence evidence;
    CsvVerdict verdict;

    if (!rules.numbers.print) {
        rules.numbers = csv_number_rules(NULL, NULL, print_double);
        csv_moment_rules_init(&rules.moments, CSV_DATE_ORDER_NONE, NULL, false);
    }
    evidence = csv_evidence_begin(&rules);
    for (uint32_t i = first; i < sample->count; i++) {
        const CsvSampleRecord *record = &sample->records[i];

        if (column < record->cell_count) {
            CsvSpan text = csv_sample_cells(sample, record)[column].text;

            csv_evidence_add_all(&evidence, &text.data, &(int32_t){(int32_t) text.size},
                                 &(uint16_t){0}, 1);
        }
    }
    verdict = csv_evidence_verdict(&evidence, false);
    if (verdict.type != CSV_AS_BIGINT || verdict.thousands_separator)
        return;
    for (uint32_t i = first; i < sample->count; i++)
        if (column < sample->records[i].cell_count)
            check_bigint(csv_sample_cells(sample, &sample->records[i])[column].text);
}

static void study(const CsvSample *sample, uint8_t flags)
{
    CsvFrameRules rules = {flags & 3, true, flags & 4, flags & 8};
    CsvFrame frame = csv_frame_find(sample, &rules);
    CsvSpan top;
    char name[64];

    assert(frame.top < sample->count && frame.width > 0);
    top = csv_sample_line(sample, &sample->records[frame.top]);
    assert(csv_snake_case(top, name, sizeof name) <= sizeof name);
    (void) csv_looks_like_total(top);
    for (uint32_t column = 0; column < WEIGHED_COLUMNS; column++)
        weigh_column(sample, frame.top + frame.has_header, column);
}

static void sniff(const uint8_t *data, size_t size)
{
    TestHost *host = test_host_create();
    CsvSample sample = {&host->host};
    CsvDialect dialect;
    CsvReader reader;

    memory_reader_open(&reader, &host->host,
                       (CsvSpan){(const char *) data + 1, (uint32_t) size - 1});
    reader.dialect.keep_stray_quotes = data[0] & 16;
    csv_sample_take(&sample, &reader);
    dialect = csv_sniff_dialect(&sample, &reader.dialect,
                                (CsvOpenParts){!(data[0] & 32), !(data[0] & 64), true, true});
    assert(dialect.delimiter.size > 0 && dialect.delimiter.bytes[0] != dialect.quote);
    csv_sample_split(&sample, &dialect);
    if (sample.count > 0)
        study(&sample, data[0]);
    test_host_free(host);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size > 0)
        sniff(data, size);
    return 0;
}
