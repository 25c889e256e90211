#include "io/decode.h"

#include <errno.h>
#include <iconv.h>

#include "parser/bits.h"

#define MARKER_SIZE 3

/* No converter needs more input than this to finish a character. */
#define LONGEST_SEQUENCE 16

const CsvMark csv_marks[] = {
    {"UTF8", {"\xEF\xBB\xBF", 3}},     {"UTF-32LE", {"\xFF\xFE\0\0", 4}},
    {"UTF-32BE", {"\0\0\xFE\xFF", 4}}, {"UTF-16LE", {"\xFF\xFE", 2}},
    {"UTF-16BE", {"\xFE\xFF", 2}},     {NULL, {NULL, 0}},
};

static int iconv_convert(CsvConverter *converter, CsvConversion *c)
{
    if (iconv(converter->handle, c->in ? &c->in : NULL, &c->in_left, &c->out, &c->room) !=
            (size_t) -1 ||
        errno == E2BIG)
        return CSV_CONVERT_PAUSED;
    return errno == EINVAL ? CSV_CONVERT_INCOMPLETE : converter->unit;
}

static void iconv_release(CsvConverter *converter)
{
    iconv_close(converter->handle);
}

/* The code units of a word, the first in the lowest place. */
CSV_INLINE uint64_t load_units(const char *in, const int size, const bool big_endian)
{
    uint64_t units = csv_load_word(in);

    if (big_endian)
        units = (units >> 8 & UINT64_C(0x00FF00FF00FF00FF)) | (units & UINT64_C(0x00FF00FF00FF00FF))
                                                                  << 8;
    if (big_endian && size == 4)
        units = (units >> 16 & UINT64_C(0x0000FFFF0000FFFF)) |
                (units & UINT64_C(0x0000FFFF0000FFFF)) << 16;
    return units;
}

/* Most text is ASCII or close to it, which iconv takes a character at a time. */
CSV_INLINE void convert_basic_plane(CsvConversion *c, const int size, const bool big_endian)
{
    const uint64_t ascii_bits =
        size == 2 ? UINT64_C(0x007F007F007F007F) : UINT64_C(0x0000007F0000007F);
    const char *in = c->in, *in_end = in + c->in_left;
    char *out = c->out, *out_end = out + c->room;

    while (in_end - in >= 16 && out_end - out >= 16) {
        uint64_t units = load_units(in, size, big_endian), unit;
        int ascii;

        for (int i = 0; i < 8 / size; i++)
            out[i] = (char) (units >> 8 * size * i);
        if (!(units & ~ascii_bits)) {
            in += 8;
            out += 8 / size;
            continue;
        }
        ascii = __builtin_ctzll(units & ~ascii_bits) / (8 * size);
        unit = units >> 8 * size * ascii & csv_bits_below(8 * size);
        in += size * ascii;
        out += ascii;
        if (unit > 0xFFFF || (unit >= 0xD800 && unit < 0xE000))
            break;
        if (unit >= 0x800)
            *out++ = (char) (0xE0 | unit >> 12);
        *out++ = (char) (unit >= 0x800 ? 0x80 | (unit >> 6 & 0x3F) : 0xC0 | unit >> 6);
        *out++ = (char) (0x80 | (unit & 0x3F));
        in += size;
    }
    *c = (CsvConversion){(char *) in, in_end - in, out, out_end - out};
}

/* iconv gets what the fast path declines: other planes, bad units, and the last few. */
CSV_INLINE int convert_wide(CsvConverter *converter, CsvConversion *c, const bool big_endian)
{
    enum {
        ICONV_SHARE = 64
    };
    size_t held_back;
    int result;

    if (c->in && converter->unit == 2)
        convert_basic_plane(c, 2, big_endian);
    else if (c->in)
        convert_basic_plane(c, 4, big_endian);
    held_back = c->in_left > ICONV_SHARE ? c->in_left - ICONV_SHARE : 0;
    c->in_left -= held_back;
    result = iconv_convert(converter, c);
    c->in_left += held_back;
    return held_back > 0 && result == CSV_CONVERT_INCOMPLETE ? CSV_CONVERT_PAUSED : result;
}

static int convert_little_endian(CsvConverter *converter, CsvConversion *c)
{
    return convert_wide(converter, c, false);
}

static int convert_big_endian(CsvConverter *converter, CsvConversion *c)
{
    return convert_wide(converter, c, true);
}

bool csv_iconv_open(CsvConverter *converter, const char *to, const char *from, int unit)
{
    iconv_t handle = iconv_open(to, from);

    if ((intptr_t) handle == -1)
        return false;
    *converter = (CsvConverter){iconv_convert, iconv_release, handle, unit};
    if (strcmp(to, "UTF-8") == 0 && unit > 1 && strlen(from) == strlen("UTF-16LE"))
        converter->convert = from[6] == 'B' ? convert_big_endian : convert_little_endian;
    return true;
}

static void write_marker(char *out, unsigned char byte)
{
    out[0] = (char) CSV_BAD_BYTE_MARKER;
    out[1] = (char) (0x80 | byte >> 4);
    out[2] = (char) (0x80 | (byte & 15));
}

bool csv_byte_map_build(CsvByteMap *map, CsvConverter *converter)
{
    map->keeps_ascii = true;
    for (int byte = 0; byte < 256; byte++) {
        char in = (char) byte, out[CSV_STREAM_MIN_ROOM] = {0};
        CsvConversion conversion = {&in, 1, out, sizeof out};
        int result = converter->convert(converter, &conversion);

        conversion.in = NULL;
        converter->convert(converter, &conversion);
        if (result > 0) {
            write_marker(out, byte);
            conversion.out = out + MARKER_SIZE;
        }
        if (result < 0 || conversion.out == out || conversion.out - out > 4)
            return false;
        memcpy(map->text[byte], out, 4);
        map->sizes[byte] = (uint8_t) (conversion.out - out);
        map->keeps_ascii &= byte >= 0x80 || (out[0] == in && map->sizes[byte] == 1);
    }
    return true;
}

typedef struct Decoder {
    CsvStream stream;
    CsvBuffer *input;
    CsvConverter converter;
    const CsvByteMap *map;
} Decoder;

static size_t read_converted(CsvStream *stream, char *out, size_t room)
{
    Decoder *decoder = (Decoder *) stream;
    CsvBuffer *input = decoder->input;
    CsvConversion conversion = {.out = out, .room = room - MARKER_SIZE};
    size_t wanted = 1;

    while (conversion.out == out) {
        bool ended = !csv_buffer_fill(input, wanted);
        int result;

        conversion.in = input->left > 0 ? input->next : NULL;
        conversion.in_left = input->left;
        result = decoder->converter.convert(&decoder->converter, &conversion);
        if (!conversion.in)
            break;
        csv_buffer_consume(input, input->left - conversion.in_left);
        wanted = result == CSV_CONVERT_INCOMPLETE ? input->left + 1 : 1;
        if (result == CSV_CONVERT_INCOMPLETE && (ended || wanted > LONGEST_SEQUENCE))
            result = decoder->converter.unit;
        if (result > 0 && input->left > 0) {
            write_marker(conversion.out, *input->next);
            conversion.out += MARKER_SIZE;
            csv_buffer_consume(input,
                               (size_t) result < input->left ? (size_t) result : input->left);
        }
    }
    return conversion.out - out;
}

static void release_converter(CsvStream *stream)
{
    CsvConverter *converter = &((Decoder *) stream)->converter;

    if (converter->release)
        converter->release(converter);
}

CsvStream *csv_decode_open(CsvBuffer *source, CsvConverter **converter)
{
    Decoder *decoder = csv_stream_stage(&source->stream, sizeof *decoder, read_converted);

    decoder->stream.release = release_converter;
    decoder->input = source;
    *converter = &decoder->converter;
    return &decoder->stream;
}

/* Copies the ASCII bytes at the start of the next 16, and returns their number. */
CSV_INLINE size_t copy_ascii(char *out, const char *in)
{
    uint64_t low = csv_load_word(in) & CSV_BYTES(0x80);
    uint64_t high = csv_load_word(in + 8) & CSV_BYTES(0x80);

    memcpy(out, in, 16);
    if (!(low | high))
        return 16;
    return low ? __builtin_ctzll(low) / 8 : 8 + __builtin_ctzll(high) / 8;
}

static size_t read_mapped(CsvStream *stream, char *out, size_t room)
{
    Decoder *decoder = (Decoder *) stream;
    const CsvByteMap *map = decoder->map;
    const bool keeps_ascii = map->keeps_ascii;
    const char *in, *in_end;
    char *at = out;

    if (!csv_buffer_fill(decoder->input, 1))
        return 0;
    in = decoder->input->next;
    in_end = in + decoder->input->left;
    for (const char *out_end = out + room - 20; in < in_end && at < out_end;) {
        if (keeps_ascii && in_end - in >= 16) {
            size_t run = copy_ascii(at, in);

            in += run;
            at += run;
            if (run == 16)
                continue;
        }
        memcpy(at, map->text[(unsigned char) *in], 4);
        at += map->sizes[(unsigned char) *in++];
    }
    csv_buffer_consume(decoder->input, in - decoder->input->next);
    return at - out;
}

CsvStream *csv_decode_bytes_open(CsvBuffer *source, const CsvByteMap *map)
{
    Decoder *decoder = csv_stream_stage(&source->stream, sizeof *decoder, read_mapped);

    decoder->input = source;
    decoder->map = map;
    return &decoder->stream;
}
