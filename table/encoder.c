#include "postgres.h"

#include "lib/stringinfo.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"

#include "io/names.h"
#include "table/encoder.h"

#define SLICE_SIZE (32 * 1024)

/* Room for any encoding's bytes, shifts included. */
#define ROOM(size) (8 * (size_t) (size) + CSV_STREAM_MIN_ROOM)

#define SLOTS 1024

struct CsvEncoder {
    CsvEncoding encoding;
    MemoryContextCallback cleanup;
    /* For a single-byte encoding, the reverse of the map that reads it, hashed: */
    uint32 characters[SLOTS];
    char bytes[SLOTS];
    /* For the others: */
    Oid proc;
    CsvConverter forth;
    CsvConverter back;
};

static uint32 slot_of(const CsvEncoder *encoder, uint32 character)
{
    uint32 slot = character % SLOTS;

    while (encoder->characters[slot] != 0 && encoder->characters[slot] != character)
        slot = (slot + 1) % SLOTS;
    return slot;
}

static void reverse_map(CsvEncoder *encoder)
{
    CsvByteMap map;

    csv_encoding_map(&encoder->encoding, &map);
    for (int byte = 255; byte > 0; byte--) {
        const char *at = map.text[byte], *end = at + map.sizes[byte];
        uint32 character = csv_character_next(&at, end);
        uint32 slot = slot_of(encoder, character);

        if (at == end && (unsigned char) map.text[byte][0] != CSV_BAD_BYTE_MARKER) {
            encoder->characters[slot] = character;
            encoder->bytes[slot] = (char) byte;
        }
    }
}

static void release(void *context)
{
    CsvEncoder *encoder = context;

    if (encoder->forth.release)
        encoder->forth.release(&encoder->forth);
    if (encoder->back.release)
        encoder->back.release(&encoder->back);
}

CsvEncoder *csv_encoder_create(const CsvEncoding *encoding)
{
    CsvEncoder *encoder = palloc0(sizeof *encoder);

    encoder->encoding = *encoding;
    encoder->cleanup = (MemoryContextCallback){release, encoder};
    MemoryContextRegisterResetCallback(CurrentMemoryContext, &encoder->cleanup);
    if (encoding->kind == CSV_ENCODING_SINGLE_BYTE)
        reverse_map(encoder);
    if (encoding->kind == CSV_ENCODING_SINGLE_BYTE || encoding->kind == CSV_ENCODING_UTF8)
        return encoder;
    csv_encoding_open(encoding, &encoder->back);
    if (encoding->postgres_id >= 0)
        encoder->proc = csv_conversion_proc(PG_UTF8, encoding->postgres_id);
    else if (!csv_iconv_open(&encoder->forth, encoding->name, "UTF-8", 1))
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("this server's iconv cannot write encoding \"%s\": %m", encoding->name));
    return encoder;
}

/* Each of these two returns how much of the text it has encoded faithfully. */
static uint32 write_single_bytes(const CsvEncoder *encoder, CsvSpan text, StringInfo out)
{
    char *next = out->data + out->len;

    for (const char *at = text.data, *end = at + text.size; at < end;) {
        const char *start = at;
        uint32 slot =
            slot_of(encoder, IS_HIGHBIT_SET(*at) ? csv_character_next(&at, end) : (uint32) *at++);

        if (encoder->characters[slot] == 0)
            return (uint32) (start - text.data);
        *next++ = encoder->bytes[slot];
    }
    out->len = (int) (next - out->data);
    return text.size;
}

/* Converts as far as it can, and returns the size of the result. */
static uint32 convert(CsvConverter *converter, CsvSpan text, char *out)
{
    CsvConversion conversion = {(char *) text.data, text.size, out, ROOM(text.size)};

    while (conversion.in_left > 0 && conversion.room >= CSV_STREAM_MIN_ROOM &&
           converter->convert(converter, &conversion) == CSV_CONVERT_PAUSED)
        continue;
    conversion.in = NULL;
    (void) converter->convert(converter, &conversion);
    return (uint32) (conversion.out - out);
}

/* Converters put in lookalikes and drop characters without a word, so the result is read back. */
static uint32 write_converted(CsvEncoder *encoder, CsvSpan text, StringInfo out)
{
    char *encoded = out->data + out->len, *decoded;
    uint32 size, same = 0;

    if (OidIsValid(encoder->proc)) {
        (void) pg_do_encoding_conversion_buf(
            encoder->proc, PG_UTF8, encoder->encoding.postgres_id, (unsigned char *) text.data,
            (int) text.size, (unsigned char *) encoded, (int) ROOM(text.size), true);
        size = strlen(encoded);
    } else {
        size = convert(&encoder->forth, text, encoded);
    }
    out->len += (int) size;
    decoded = palloc(ROOM(size));
    size = convert(&encoder->back, (CsvSpan){encoded, size}, decoded);
    while (same < Min(size, text.size) && decoded[same] == text.data[same])
        same++;
    pfree(decoded);
    return size > text.size ? Min(same, text.size - 1) : same;
}

/* A slice ends with a line where it can, since some encodings join a letter and its accent. */
static CsvSpan first_slice(CsvSpan text)
{
    const char *line_end = text.size > SLICE_SIZE ? memrchr(text.data, '\n', SLICE_SIZE) : NULL;
    uint32 size = line_end ? line_end + 1 - text.data : Min(text.size, SLICE_SIZE);

    while (size < text.size && (text.data[size] & 0xC0) == 0x80 && size > SLICE_SIZE - 4)
        size--;
    return (CsvSpan){text.data, size};
}

static __attribute__((noreturn)) void refuse(const CsvEncoder *encoder, CsvSpan text, uint32 at)
{
    const char *start = text.data + at;

    while (start > text.data && (*start & 0xC0) == 0x80)
        start--;
    ereport(ERROR, errcode(ERRCODE_UNTRANSLATABLE_CHARACTER),
            errmsg("character U+%04X has no equivalent in encoding \"%s\"",
                   csv_character_next(&start, text.data + text.size), encoder->encoding.name),
            errhint("Replace the character, or write a file in another \"encoding\"."));
}

CsvSpan csv_encoder_write(CsvEncoder *encoder, CsvSpan text)
{
    StringInfoData out;

    if (encoder->encoding.kind == CSV_ENCODING_UTF8)
        return text;
    initStringInfo(&out);
    while (text.size > 0) {
        CsvSpan slice = first_slice(text);
        uint32 done;

        CHECK_FOR_INTERRUPTS();
        enlargeStringInfo(&out, (int) ROOM(slice.size));
        done = encoder->encoding.kind == CSV_ENCODING_SINGLE_BYTE
                   ? write_single_bytes(encoder, slice, &out)
                   : write_converted(encoder, slice, &out);
        if (done < slice.size)
            refuse(encoder, slice, done);
        text = (CsvSpan){text.data + slice.size, text.size - slice.size};
    }
    return (CsvSpan){out.data, out.len};
}
