/* Partition directories, and the matching of a header's fields to names. */
#include "io/header.h"
#include "io/partition.h"
#include "test/fuzz/input.h"
#include "test/unit/host.h"

#define MAX_NAMES 8

/* Each partition that a path lists can be found by its name. */
static void check_partitions(CsvSpan input)
{
    char *path = strndup(input.data, input.size);
    char *scratch = malloc(strlen(path)), *other = malloc(strlen(path));
    CsvPartition partition;
    CsvSpan value;

    for (const char *at = path; csv_partition_next(&at, scratch, &partition);)
        assert(csv_partition_find(path, partition.name, other, &value));
    free(other);
    free(scratch);
    free(path);
}

/* The second record's fields are the names. No field may go to two of them. */
static void check_header(const CsvDialect *dialect, CsvSpan input)
{
    TestHost *host = test_host_create();
    CsvReader reader = {&host->host, csv_kernel_best(), *dialect, input.size + 1, input.size};
    CsvHeader header = {0}, second = {0};
    CsvSpan names[MAX_NAMES];
    int32_t fields[MAX_NAMES];
    int count = 0, named;

    csv_reader_attach(&reader, &memory_open(&host->host, input, SIZE_MAX)->stream, input.size + 1);
    if (csv_header_read(&header, &reader, 0) &&
        csv_header_read(&second, &reader, header.record.next)) {
        for (; count < MAX_NAMES && count < (int) second.count; count++)
            names[count] = second.fields[count].text;
        named = csv_header_match(&header, names, count, fields).named;
        for (int i = 0; i < count; i++) {
            named -= fields[i] != CSV_NO_FIELD;
            assert(fields[i] < (int32_t) header.count);
            for (int j = 0; j < i; j++)
                assert(fields[i] == CSV_NO_FIELD || fields[i] != fields[j]);
        }
        assert(named == 0);
    }
    test_host_free(host);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    CsvSpan input = {(const char *) data, (uint32_t) size};
    CsvDialect dialect = take_dialect(&input);

    check_partitions(input);
    check_header(&dialect, input);
    return 0;
}
