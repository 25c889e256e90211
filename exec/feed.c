#include "postgres.h"

#include "miscadmin.h"

#include "exec/feed.h"

/* Enough for most headers, for a participant that will then read elsewhere. */
#define LAYOUT_READ_SIZE 4000

#define SIGNATURE_BITS 40

void csv_feed_start(CsvFeed *feed, CsvSchedule *schedule)
{
    feed->schedule = schedule;
    feed->piece = (CsvPiece){0};
    feed->open_file = -1;
    feed->streaming = false;
}

/* Headers that are matched by position have to be alike, or values would change columns. */
static void check_headers_agree(CsvFeed *feed)
{
    const CsvSource *source = feed->source;
    const uint64 mask = csv_bits_below(SIGNATURE_BITS);
    uint64 own =
        (uint64) feed->piece.file << SIGNATURE_BITS | ((source->layout.signature | 2) & mask);
    uint64 first = 0;
    CsvFile other;

    if (!source->layout.has_header ||
        pg_atomic_compare_exchange_u64(&feed->schedule->header_signature, &first, own) ||
        (first & mask) == (own & mask))
        return;
    other = csv_schedule_file(feed->schedule, (int) (first >> SIGNATURE_BITS));
    csv_problem_raise(
        source,
        &(CsvProblem){ERRCODE_BAD_COPY_FILE_FORMAT,
                      psprintf("the header differs from that of \"%s\", and one of them does "
                               "not name every column",
                               csv_file_shown(source->table, &other)),
                      .hint = "Name the columns as the headers do, with column option \"field\", "
                              "or set \"missing_columns\" to 'null'.",
                      .line = source->layout.line});
}

static void open_file(CsvFeed *feed)
{
    CsvFile file = csv_schedule_file(feed->schedule, feed->piece.file);

    /* A rescan of the same file keeps its descriptor, and so outlasts a rename over it. */
    if (file.state.inode != feed->file.state.inode || file.state.device != feed->file.state.device)
        csv_source_close(feed->source);
    feed->file = file;
    feed->open_file = feed->piece.file;
    feed->has_layout = false;
    csv_source_open(feed->source, &feed->file);
}

static void read_layout(CsvFeed *feed, uint64 first_read)
{
    csv_source_start(feed->source, first_read);
    csv_source_check_layout(feed->source, csv_source_read_layout(feed->source));
    check_headers_agree(feed);
    feed->has_layout = true;
}

static void check_not_overlong(CsvFeed *feed, CsvReadResult result)
{
    CsvReader *reader = &feed->source->reader;
    CsvProblem problem;

    if (result != CSV_READ_OVERLONG)
        return;
    problem = csv_problem_overlong(feed->source);
    problem.line = csv_reader_line(reader, reader->index.count);
    csv_schedule_yield_to_earlier(feed->schedule, &feed->piece);
    csv_problem_raise(feed->source, &problem);
}

/* Indexes from a guess while the chunk before is being read, then learns the truth. */
static void read_chunk(CsvFeed *feed)
{
    CsvSource *source = feed->source;
    CsvReader *reader = &source->reader;
    const CsvPiece *piece = &feed->piece;
    uint64 start = piece->chunk * feed->schedule->chunk_size;
    uint32 size = csv_source_load(source, start, start + feed->schedule->chunk_size);
    CsvHandOff own = {source->data_offset, source->data_line};

    if (piece->chunk > 0) {
        csv_reader_guess_chunk(reader, size, source->layout.width + source->layout.surplus);
        own = csv_schedule_await(feed->schedule, piece);
    }
    if (own.start <= size) {
        check_not_overlong(feed,
                           csv_reader_settle_chunk(reader, size, (uint32) own.start, own.line));
        own = (CsvHandOff){Max(reader->next, size + 1), csv_reader_line(reader, reader->owned)};
    }
    own.start -= size;
    csv_schedule_pass_on(feed->schedule, piece, own);
}

static void start_piece(CsvFeed *feed)
{
    CsvSource *source = feed->source;
    const CsvPiece *piece = &feed->piece;

    if (feed->open_file != piece->file)
        open_file(feed);
    source->reader.count = 0;
    if (piece->chunk == 0)
        pg_atomic_fetch_add_u64(&feed->schedule->counters[CSV_COUNT_FILES], 1);
    if (piece->chunks > 1 && csv_source_can_seek(source)) {
        if (!feed->has_layout)
            read_layout(feed, LAYOUT_READ_SIZE);
        read_chunk(feed);
    } else if (piece->chunk == 0) {
        read_layout(feed,
                    source->raw && !source->compressed ? feed->file.state.size : LAYOUT_READ_SIZE);
        feed->streaming = true;
    }
}

bool csv_feed_next(CsvFeed *feed)
{
    CsvReader *reader = &feed->source->reader;

    do {
        CHECK_FOR_INTERRUPTS();
        if (feed->streaming) {
            CsvReadResult result = csv_reader_advance(reader);

            check_not_overlong(feed, result);
            feed->streaming = result == CSV_READ_RECORDS;
        } else if (csv_schedule_claim(feed->schedule, &feed->piece)) {
            start_piece(feed);
        } else {
            reader->count = 0;
            csv_source_rest(feed->source);
            return false;
        }
    } while (reader->count == 0);
    return true;
}
