#include "io/compress.h"

#include <isa-l/igzip_lib.h>
#include <stdlib.h>
#include <zstd.h>

#define ZSTD_LEVEL 3

typedef struct Deflater {
    struct isal_zstream stream;
    uint8_t tables[ISAL_DEF_LVL2_DEFAULT];
} Deflater;

size_t csv_compress_room(size_t size)
{
    return size + size / 128 + 1024;
}

size_t csv_gzip_compress(CsvSpan block, char *out)
{
    Deflater *deflater = malloc(sizeof *deflater);
    struct isal_zstream *stream;
    size_t size;

    if (!deflater)
        return 0;
    stream = &deflater->stream;
    isal_deflate_stateless_init(stream);
    stream->level = 2;
    stream->level_buf = deflater->tables;
    stream->level_buf_size = sizeof deflater->tables;
    stream->gzip_flag = IGZIP_GZIP;
    stream->end_of_stream = 1;
    stream->next_in = (uint8_t *) block.data;
    stream->avail_in = block.size;
    stream->next_out = (uint8_t *) out;
    stream->avail_out = (uint32_t) csv_compress_room(block.size);
    size = isal_deflate_stateless(stream) == COMP_OK ? stream->total_out : 0;
    free(deflater);
    return size;
}

size_t csv_zstd_compress(CsvSpan block, char *out)
{
    ZSTD_CCtx *context = ZSTD_createCCtx();
    size_t size;

    if (!context)
        return 0;
    (void) ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, ZSTD_LEVEL);
    (void) ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    size = ZSTD_compress2(context, out, csv_compress_room(block.size), block.data, block.size);
    ZSTD_freeCCtx(context);
    return ZSTD_isError(size) ? 0 : size;
}
