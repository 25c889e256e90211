#include "io/decompress.h"

#include <bzlib.h>
#include <isa-l/igzip_lib.h>
#include <zstd.h>
#include <zstd_errors.h>

/* Keeps one call to the slowest codec within a few milliseconds. */
#define MAX_STEP ((size_t) 256 * 1024)

/* isal_inflate would forget a header that it is given in pieces, so that is read apart. */
typedef struct Gzip {
    struct inflate_state state;
    struct isal_gzip_header header;
    bool in_header;
} Gzip;

typedef enum Step {
    STEP_MORE,
    STEP_MEMBER_ENDED,
    STEP_DAMAGED
} Step;

typedef struct Codec Codec;
struct Codec {
    CsvStream stream;
    const char *name;
    CsvBuffer *input;
    bool in_member;
    void (*begin_member)(Codec *codec);
    /* Consumes input, and reduces *room by what it writes. */
    Step (*step)(Codec *codec, char *out, size_t *room);
    union {
        Gzip *gzip;
        ZSTD_DCtx *zstd;
        bz_stream bzip2;
    };
};

/* Tapes and some writers pad the last member with zeros. */
static bool another_member(CsvBuffer *input)
{
    while (csv_buffer_fill(input, 1) && *input->next == '\0')
        csv_buffer_consume(input, 1);
    return input->left > 0;
}

static size_t read_decompressed(CsvStream *stream, char *out, size_t room)
{
    Codec *codec = (Codec *) stream;
    size_t offered = room < MAX_STEP ? room : MAX_STEP;

    for (room = offered; room == offered;) {
        bool has_input;
        Step step;

        stream->host->poll();
        if (!codec->in_member) {
            if (!another_member(codec->input))
                return 0;
            codec->begin_member(codec);
        }
        has_input = csv_buffer_fill(codec->input, 1);
        step = codec->step(codec, out, &room);
        codec->in_member = step != STEP_MEMBER_ENDED;
        if (step == STEP_DAMAGED)
            stream->host->fail(stream->host, CSV_FAULT_DAMAGED, codec->name);
        if (codec->in_member && !has_input && room == offered)
            stream->host->fail(stream->host, CSV_FAULT_TRUNCATED, codec->name);
    }
    return offered - room;
}

static CsvStream *codec_open(CsvBuffer *source, Codec model)
{
    Codec *codec = csv_stream_stage(&source->stream, sizeof *codec, read_decompressed);

    codec->stream.release = model.stream.release;
    model.stream = codec->stream;
    model.input = source;
    *codec = model;
    return &codec->stream;
}

static void gzip_begin(Codec *codec)
{
    CsvHost *host = codec->stream.host;

    if (!codec->gzip)
        codec->gzip = host->resize(host, NULL, sizeof *codec->gzip);
    if (codec->input->next[0] != '\x1F')
        host->fail(host, CSV_FAULT_DAMAGED, codec->name);
    isal_inflate_init(&codec->gzip->state);
    codec->gzip->state.crc_flag = ISAL_GZIP_NO_HDR_VER;
    codec->gzip->header = (struct isal_gzip_header){0};
    codec->gzip->in_header = true;
}

static Step gzip_step(Codec *codec, char *out, size_t *room)
{
    struct inflate_state *state = &codec->gzip->state;
    int result = ISAL_DECOMP_OK;

    state->next_in = (uint8_t *) codec->input->next;
    state->avail_in = (uint32_t) codec->input->left;
    state->next_out = (uint8_t *) out;
    state->avail_out = (uint32_t) *room;
    if (codec->gzip->in_header) {
        result = isal_read_gzip_header(state, &codec->gzip->header);
        codec->gzip->in_header = result == ISAL_END_INPUT;
    }
    if (result == ISAL_DECOMP_OK)
        result = isal_inflate(state);
    /* On bad data its count of the input can fall below zero. */
    if (result < 0 || state->avail_in > codec->input->left)
        return STEP_DAMAGED;
    csv_buffer_consume(codec->input, codec->input->left - state->avail_in);
    *room = state->avail_out;
    return state->block_state == ISAL_BLOCK_FINISH ? STEP_MEMBER_ENDED : STEP_MORE;
}

static void gzip_release(CsvStream *stream)
{
    csv_host_free(stream->host, ((Codec *) stream)->gzip);
}

CsvStream *csv_gzip_open(CsvBuffer *source)
{
    return codec_open(source, (Codec){.stream.release = gzip_release,
                                      .name = "gzip",
                                      .begin_member = gzip_begin,
                                      .step = gzip_step});
}

static void zstd_begin(Codec *codec)
{
    if (!codec->zstd)
        codec->zstd = ZSTD_createDCtx();
    if (!codec->zstd)
        codec->stream.host->fail(codec->stream.host, CSV_FAULT_NO_MEMORY, codec->name);
}

static Step zstd_step(Codec *codec, char *out, size_t *room)
{
    ZSTD_inBuffer in = {codec->input->next, codec->input->left, 0};
    ZSTD_outBuffer written = {out, *room, 0};
    size_t result = ZSTD_decompressStream(codec->zstd, &written, &in);

    if (ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge)
        codec->stream.host->fail(codec->stream.host, CSV_FAULT_ZSTD_WINDOW, "128MB");
    csv_buffer_consume(codec->input, in.pos);
    *room -= written.pos;
    if (ZSTD_isError(result))
        return STEP_DAMAGED;
    return result == 0 ? STEP_MEMBER_ENDED : STEP_MORE;
}

static void zstd_release(CsvStream *stream)
{
    ZSTD_freeDCtx(((Codec *) stream)->zstd);
}

CsvStream *csv_zstd_open(CsvBuffer *source)
{
    return codec_open(source, (Codec){.stream.release = zstd_release,
                                      .name = "zstd",
                                      .begin_member = zstd_begin,
                                      .step = zstd_step});
}

static void bzip2_release(CsvStream *stream)
{
    Codec *codec = (Codec *) stream;

    if (codec->bzip2.state)
        BZ2_bzDecompressEnd(&codec->bzip2);
}

static void bzip2_begin(Codec *codec)
{
    bzip2_release(&codec->stream);
    if (BZ2_bzDecompressInit(&codec->bzip2, 0, 0) != BZ_OK)
        codec->stream.host->fail(codec->stream.host, CSV_FAULT_NO_MEMORY, codec->name);
}

static Step bzip2_step(Codec *codec, char *out, size_t *room)
{
    bz_stream *state = &codec->bzip2;
    int result;

    state->next_in = codec->input->next;
    state->avail_in = (unsigned) codec->input->left;
    state->next_out = out;
    state->avail_out = (unsigned) *room;
    result = BZ2_bzDecompress(state);
    csv_buffer_consume(codec->input, codec->input->left - state->avail_in);
    *room = state->avail_out;
    if (result == BZ_STREAM_END)
        return STEP_MEMBER_ENDED;
    return result == BZ_OK ? STEP_MORE : STEP_DAMAGED;
}

CsvStream *csv_bzip2_open(CsvBuffer *source)
{
    return codec_open(source, (Codec){.stream.release = bzip2_release,
                                      .name = "bzip2",
                                      .begin_member = bzip2_begin,
                                      .step = bzip2_step});
}
