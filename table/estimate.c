#include "postgres.h"

#include "utils/memutils.h"

#include "table/access.h"
#include "table/estimate.h"
#include "table/source.h"

#define SIZED_FILES 32

#define SAMPLE_PLACES 6
#define SAMPLE_SIZE 8192
#define STREAM_SAMPLE_SIZE (1024 * 1024)
#define ENOUGH_RECORDS 48

/* No plan depends on the rows of so small a table, and to count them would slow its queries. */
#define TINY_SIZE 2048

typedef struct Sample {
    double bytes;
    double text_bytes;
    double records;
} Sample;

/* Rows often grow along a file, with their ids, so it looks in several places. */
static Sample sample_places(CsvSource *source, uint64 size)
{
    CsvReader *reader = &source->reader;
    Sample sample = {0};

    for (int i = 0; i < SAMPLE_PLACES; i++) {
        uint64 start =
            (source->file->state.size - size) * (2 * i + 1) / (2 * (uint64) SAMPLE_PLACES);
        uint32 text_size = csv_source_load(source, start, start + size);
        uint32 covered;

        csv_reader_guess_chunk(reader, text_size, source->layout.width + source->layout.surplus);
        covered = reader->index.starts[reader->index.count] - reader->index.starts[0];
        sample.records += reader->index.count;
        sample.text_bytes += covered;
        sample.bytes += (double) size * covered / Max(text_size, 1);
    }
    return sample;
}

static Sample sample_start(CsvSource *source)
{
    CsvReader *reader = &source->reader;
    Sample sample = {0};

    while (reader->offset + reader->next < STREAM_SAMPLE_SIZE &&
           csv_reader_advance(reader) == CSV_READ_RECORDS)
        sample.records += reader->count;
    sample.text_bytes = (double) reader->offset + reader->next;
    sample.bytes = (double) (source->raw->offset - source->raw_buffer->left) * sample.text_bytes /
                   Max((double) reader->offset + reader->text.size, 1);
    return sample;
}

static void sample_file(CsvSource *source, const CsvFile *file, CsvEstimate *estimate,
                        MemoryContext keep)
{
    uint64 size = file->state.size;
    Sample sample = {0};

    source->reader.read_size = SAMPLE_SIZE;
    source->reader.horizon = Min(source->reader.horizon, STREAM_SAMPLE_SIZE);
    source->reader.footer = 0;
    csv_source_open(source, file);
    estimate->encoding = MemoryContextStrdup(keep, source->encoding.name);
    estimate->encoding_origin = csv_source_encoding_origin(source);
    estimate->can_split = csv_source_can_seek(source);
    csv_source_start(source, size);
    if (csv_source_read_layout(source) != CSV_LAYOUT_FINE)
        return;
    estimate->dialect = source->reader.dialect;
    if (estimate->can_split && size > (uint64) SAMPLE_PLACES * SAMPLE_SIZE) {
        for (uint64 each = SAMPLE_SIZE;
             sample.records < ENOUGH_RECORDS && each <= Min(size, STREAM_SAMPLE_SIZE); each *= 8) {
            source->reader.read_size = (uint32) each;
            sample = sample_places(source, each);
        }
    } else {
        sample = sample_start(source);
    }
    if (sample.bytes > 0 && (sample.records > 0 || estimate->files == 1)) {
        estimate->rows = sample.records * estimate->bytes / sample.bytes;
        estimate->text_bytes = sample.text_bytes * estimate->bytes / sample.bytes;
    }
}

/* Sums the sizes of some of the files, and returns the largest of them. */
static CsvFile measure_files(const CsvWalk *walk, CsvEstimate *estimate)
{
    int count = list_length(walk->paths), sized = Min(count, SIZED_FILES);
    CsvFile largest = {NULL};

    for (int i = 0; i < sized; i++) {
        const char *path = list_nth(walk->paths, (int) ((int64) i * count / sized));
        struct stat status = walk->status;

        if ((walk->kind != CSV_NAME_FILE && csv_access_stat(walk->root, path, &status) != 0) ||
            !S_ISREG(status.st_mode))
            continue;
        estimate->bytes += (double) status.st_size * walk->file_count / sized;
        if (!largest.path || (uint64) status.st_size > largest.state.size)
            largest = (CsvFile){path, true, csv_file_state(&status)};
    }
    estimate->files = walk->file_count;
    estimate->text_bytes = estimate->bytes;
    return largest;
}

/* The estimate is changed through a pointer, so a jump cannot roll it back. */
static pg_noinline void sample_quietly(const CsvTable *table, const char *root, const CsvFile *file,
                                       CsvEstimate *estimate, MemoryContext keep)
{
    CsvSource *source = csv_source_create(table, root);
    sigjmp_buf on_fault;

    source->on_fault = &on_fault;
    if (sigsetjmp(on_fault, 0) == 0)
        sample_file(source, file, estimate, keep);
}

CsvEstimate csv_estimate(const CsvTable *table, bool with_format)
{
    const CsvOptions *options = &table->options;
    CsvEstimate estimate = {.files = 1, .rows = -1, .dialect = csv_options_dialect(options)};
    MemoryContext caller, memory;
    CsvWalk walk = {.name = options->filename, .sample = true};
    CsvFile file;

    if (!walk.name || (!is_absolute_path(walk.name) && !options->directory))
        return estimate;
    memory =
        AllocSetContextCreate(CurrentMemoryContext, "csv_fdw estimate", ALLOCSET_DEFAULT_SIZES);
    caller = MemoryContextSwitchTo(memory);
    walk.root = csv_access_root(options, walk.name);
    csv_walk(&walk);
    file = measure_files(&walk, &estimate);
    if (file.path && (with_format || estimate.bytes > TINY_SIZE))
        sample_quietly(table, walk.root, &file, &estimate, caller);
    MemoryContextSwitchTo(caller);
    MemoryContextDelete(memory);
    return estimate;
}
