/* Codecs, decoders and the stripping of NULs give the same bytes however the reads are cut. */
#include <bzlib.h>
#include <isa-l/igzip_lib.h>
#include <zstd.h>

#include "io/container.h"
#include "io/decode.h"
#include "test/fuzz/input.h"
#include "test/unit/host.h"

#define MAX_OUTPUT (1 << 18)
#define FAILED UINT32_MAX

typedef struct Stack {
    const char *encoding; /* NULL for UTF-8 */
    int unit;
    bool strip_nuls;
} Stack;

static CsvStream *push_decoder(CsvStream **top, const Stack *stack)
{
    static CsvByteMap map;
    CsvBuffer *buffer = csv_buffer_open(*top);
    CsvConverter own, *converter;

    if (stack->unit > 0) {
        *top = csv_decode_open(buffer, &converter);
        assert(csv_iconv_open(converter, "UTF-8", stack->encoding, stack->unit));
        return *top;
    }
    if (map.sizes[0] == 0) {
        assert(csv_iconv_open(&own, "UTF-8", stack->encoding, 1) && csv_byte_map_build(&map, &own));
        own.release(&own);
    }
    return csv_decode_bytes_open(buffer, &map);
}

static uint32_t drain(CsvStream **top, const Stack *stack, size_t room, char *out)
{
    const CsvContainer *container = csv_container_detect((CsvBuffer *) *top, "");
    char *piece = csv_host_zeroed((*top)->host, room);
    size_t size = 0;

    if (container && container->open)
        *top = container->open((CsvBuffer *) *top);
    if (stack->encoding)
        *top = push_decoder(top, stack);
    if (stack->strip_nuls)
        *top = csv_strip_nuls_open(*top);
    for (size_t got; (got = (*top)->read(*top, piece, room)) > 0; size += got) {
        if (size + got > MAX_OUTPUT)
            return FAILED;
        memcpy(out + size, piece, got);
    }
    return (uint32_t) size;
}

static uint32_t read_all(CsvSpan bytes, const Stack *stack, size_t max_read, size_t room, char *out)
{
    static CsvStream *top;
    TestHost *host = test_host_create();
    volatile uint32_t size = FAILED;

    top = &csv_buffer_open(&memory_open(&host->host, bytes, max_read)->stream)->stream;
    if (setjmp(host->on_fault) == 0)
        size = drain(&top, stack, room, out);
    csv_stream_close(top);
    test_host_free(host);
    return size;
}

static uint32_t gzip(CsvSpan text, char *out, uint32_t room)
{
    static struct isal_zstream state;

    isal_deflate_stateless_init(&state);
    state.gzip_flag = IGZIP_GZIP;
    state.end_of_stream = 1;
    state.next_in = (uint8_t *) text.data;
    state.avail_in = text.size;
    state.next_out = (uint8_t *) out;
    state.avail_out = room;
    assert(isal_deflate_stateless(&state) == COMP_OK);
    return state.total_out;
}

static uint32_t zstd(CsvSpan text, char *out, uint32_t room)
{
    return (uint32_t) ZSTD_compress(out, room, text.data, text.size, 1);
}

static uint32_t bzip2(CsvSpan text, char *out, uint32_t room)
{
    assert(BZ2_bzBuffToBuffCompress(out, &room, (char *) text.data, text.size, 1, 0, 0) == BZ_OK);
    return room;
}

static char whole[MAX_OUTPUT], pieces[MAX_OUTPUT];

/* Two members read back as the text; cut short they fail, and damaged they at least do no harm. */
static void check_round_trip(CsvSpan input, size_t max_read, size_t room)
{
    static uint32_t (*const compressors[])(CsvSpan, char *, uint32_t) = {gzip, gzip, zstd, bzip2};
    static char packed[MAX_OUTPUT];
    uint32_t (*compress)(CsvSpan, char *, uint32_t) = TAKE(&input, compressors);
    uint32_t place = take_below(&input, 256), half = input.size / 2;
    uint32_t first = compress((CsvSpan){input.data, half}, packed, MAX_OUTPUT);
    uint32_t second = compress((CsvSpan){input.data + half, input.size - half}, packed + first,
                               MAX_OUTPUT - first);
    const Stack plain = {0};
    CsvSpan all = {packed, first + second}, cut = {packed, first + 1 + place % (second - 1)};

    assert(read_all(all, &plain, max_read, room, pieces) == input.size);
    assert(memcmp(pieces, input.data, input.size) == 0);
    assert(read_all(cut, &plain, max_read, room, pieces) == FAILED);
    packed[place % all.size] ^= (char) max_read;
    (void) read_all(all, &plain, max_read, room, pieces);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const Stack stacks[] = {{NULL},          {NULL},          {"CP1252", 0},
                                   {"UTF-16LE", 2}, {"UTF-16BE", 2}, {"UTF-32LE", 4},
                                   {"CP932", 1},    {"GB18030", 1},  {"ISO-2022-JP", 1}};
    CsvSpan input = {(const char *) data, (uint32_t) size};
    Stack stack = TAKE(&input, stacks);
    size_t max_read = 1 + take_below(&input, 256);
    size_t room = CSV_STREAM_MIN_ROOM + take_below(&input, 256);
    uint32_t flags = take_below(&input, 256), expected;

    if (flags >= 240) {
        check_round_trip(input, max_read, room);
        return 0;
    }
    stack.strip_nuls = flags & 1;
    expected = read_all(input, &stack, SIZE_MAX, 8192, whole);
    assert(read_all(input, &stack, max_read, room, pieces) == expected);
    assert(expected == FAILED || memcmp(whole, pieces, expected) == 0);
    assert(expected == FAILED || !stack.strip_nuls || !memchr(whole, '\0', expected));
    return 0;
}
