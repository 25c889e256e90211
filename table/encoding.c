#include "postgres.h"

#include "catalog/pg_conversion.h"
#include "catalog/pg_namespace.h"
#include "lib/stringinfo.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"

#include "table/encoding.h"

#define MAX_NAME_SIZE 40

/*
 * iconv's encodings with characters of several bytes. A fault in a converter takes down the whole
 * server, and some of glibc's rarer ones have had overflows, so only these are let through.
 * Single-byte encodings need no list, since iconv sees only one byte of them at a time.
 */
static const CsvEncoding multi_byte_encodings[] = {
    {"UTF-16", CSV_ENCODING_WIDE, -1, 2, true},
    {"UTF-32", CSV_ENCODING_WIDE, -1, 4, true},
    {"UTF-16LE", CSV_ENCODING_WIDE, -1, 2},
    {"UTF-16BE", CSV_ENCODING_WIDE, -1, 2},
    {"UTF-32LE", CSV_ENCODING_WIDE, -1, 4},
    {"UTF-32BE", CSV_ENCODING_WIDE, -1, 4},
#define MULTI_BYTE(name)                                                                           \
    {                                                                                              \
        name, CSV_ENCODING_MULTI_BYTE, -1, 1                                                       \
    }
    MULTI_BYTE("CP932"),
    MULTI_BYTE("CP936"),
    MULTI_BYTE("CP949"),
    MULTI_BYTE("CP950"),
    MULTI_BYTE("BIG5-HKSCS"),
    MULTI_BYTE("EUC-JP-MS"),
    MULTI_BYTE("EUC-JISX0213"),
    MULTI_BYTE("SHIFT_JISX0213"),
    MULTI_BYTE("ISO-2022-JP"),
    MULTI_BYTE("ISO-2022-KR"),
    MULTI_BYTE("UTF-7"),
    MULTI_BYTE("IBM930"),
    MULTI_BYTE("IBM933"),
    MULTI_BYTE("IBM935"),
    MULTI_BYTE("IBM937"),
    MULTI_BYTE("IBM939"),
    MULTI_BYTE("IBM943"),
};

/* Names from Java, Python and MySQL, and those that only one of the two iconvs knows. */
static const char *const aliases[][2] = {
    {"utf-8-sig", "UTF8"},       {"utf8mb4", "UTF8"},  {"utf8mb3", "UTF8"},
    {"SQL_ASCII", "UTF8"},       {"CP65001", "UTF8"},  {"MS932", "CP932"},
    {"windows-31j", "CP932"},    {"MS936", "CP936"},   {"MS949", "CP949"},
    {"MS950", "CP950"},          {"GB2312", "EUC_CN"}, {"MacRoman", "MACINTOSH"},
    {"x-MacRoman", "MACINTOSH"}, {"UCS-2", "UTF-16"},  {"UCS-2LE", "UTF-16LE"},
    {"UCS-2BE", "UTF-16BE"},
};

/* Compares without case or punctuation. */
static bool same_name(const char *a, const char *b)
{
    for (;; a++, b++) {
        a += strspn(a, "-_");
        b += strspn(b, "-_");
        if (pg_ascii_tolower(*a) != pg_ascii_tolower(*b) || !*a)
            return !*a && !*b;
    }
}

Oid csv_conversion_proc(int from, int to)
{
    Oid proc = FindDefaultConversion(PG_CATALOG_NAMESPACE, from, to);

    if (!OidIsValid(proc))
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_FUNCTION),
                errmsg("there is no conversion from encoding %s to %s", pg_encoding_to_char(from),
                       pg_encoding_to_char(to)));
    return proc;
}

/* An empty name, or a slash in it, would let the locale choose. */
static bool iconv_knows_single_bytes(const char *name)
{
    const char *const allowed =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.:";
    CsvConverter converter;
    CsvByteMap map;
    bool single;

    if (strlen(name) > MAX_NAME_SIZE || name[strspn(name, allowed)] ||
        !name[strspn(name, "-_.:")] || same_name(name, "char") ||
        !csv_iconv_open(&converter, "UTF-8", name, 1))
        return false;
    single = csv_byte_map_build(&map, &converter);
    converter.release(&converter);
    return single;
}

CsvEncoding csv_encoding_resolve(const char *name)
{
    int id;

    for (size_t i = 0; i < lengthof(aliases); i++)
        if (same_name(name, aliases[i][0]))
            name = aliases[i][1];
    id = strchr(name, '/') ? -1 : pg_char_to_encoding(name);
    if (id == PG_UTF8 || id == PG_SQL_ASCII)
        return (CsvEncoding){"UTF8", CSV_ENCODING_UTF8, PG_UTF8, 1};
    if (id >= 0) {
        (void) csv_conversion_proc(id, PG_UTF8);
        return (CsvEncoding){pg_encoding_to_char(id),
                             pg_encoding_max_length(id) == 1 ? CSV_ENCODING_SINGLE_BYTE
                                                             : CSV_ENCODING_MULTI_BYTE,
                             id, 1};
    }
    for (size_t i = 0; i < lengthof(multi_byte_encodings); i++)
        if (same_name(name, multi_byte_encodings[i].name))
            return multi_byte_encodings[i];
    if (!iconv_knows_single_bytes(name))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("invalid value for option \"encoding\": \"%s\"", name),
                errhint("Use one of PostgreSQL's names, such as UTF8, WIN1252 or SJIS, or one of "
                        "iconv's, such as UTF-16, CP932 or IBM037."));
    return (CsvEncoding){name, CSV_ENCODING_SINGLE_BYTE, -1, 1};
}

typedef struct PostgresConversion {
    Oid proc;
    int encoding;
} PostgresConversion;

static int postgres_convert(CsvConverter *converter, CsvConversion *c)
{
    const PostgresConversion *conversion = converter->handle;
    int consumed = 1, written = 1, size;

    if (!c->in)
        return CSV_CONVERT_PAUSED;
    /* PostgreSQL's converters stop at NUL, which is for a later stage to judge. */
    *c->out = '\0';
    if (*c->in != '\0') {
        consumed = pg_do_encoding_conversion_buf(conversion->proc, conversion->encoding, PG_UTF8,
                                                 (unsigned char *) c->in, (int) c->in_left,
                                                 (unsigned char *) c->out, (int) c->room, true);
        written = (int) strlen(c->out);
    }
    *c = (CsvConversion){c->in + consumed, c->in_left - consumed, c->out + written,
                         c->room - written};
    if (consumed > 0)
        return CSV_CONVERT_PAUSED;
    size = pg_encoding_verifymbchar(conversion->encoding, c->in, (int) c->in_left);
    if (size > 0)
        return size;
    return c->in_left < (size_t) pg_encoding_max_length(conversion->encoding)
               ? CSV_CONVERT_INCOMPLETE
               : 1;
}

void csv_encoding_open(const CsvEncoding *encoding, CsvConverter *converter)
{
    static PostgresConversion conversions[_PG_LAST_ENCODING_];
    int id = encoding->postgres_id;

    if (id >= 0) {
        conversions[id] = (PostgresConversion){csv_conversion_proc(id, PG_UTF8), id};
        *converter = (CsvConverter){postgres_convert, NULL, &conversions[id], 1};
    } else if (!csv_iconv_open(converter, "UTF-8", encoding->name, encoding->unit)) {
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("this server's iconv cannot read encoding \"%s\": %m", encoding->name));
    }
}

void csv_encoding_map(const CsvEncoding *encoding, CsvByteMap *map)
{
    CsvConverter converter;

    csv_encoding_open(encoding, &converter);
    (void) csv_byte_map_build(map, &converter);
    if (converter.release)
        converter.release(&converter);
}

bool csv_database_takes_utf8(void)
{
    return GetDatabaseEncoding() == PG_UTF8 || GetDatabaseEncoding() == PG_SQL_ASCII;
}

const char *csv_to_utf8(const char *text)
{
    return pg_server_to_any(text, (int) strlen(text), PG_UTF8);
}

uint32 csv_from_utf8(CsvSpan text, char *out)
{
    static Oid proc = InvalidOid;

    if (csv_database_takes_utf8()) {
        memcpy(out, text.data, text.size);
        out[text.size] = '\0';
        return text.size;
    }
    if (text.size >= PG_INT32_MAX / MAX_CONVERSION_GROWTH)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("a value is too long to convert to the database's encoding"));
    if (!OidIsValid(proc))
        proc = csv_conversion_proc(PG_UTF8, GetDatabaseEncoding());
    return pg_do_encoding_conversion_buf(
        proc, PG_UTF8, GetDatabaseEncoding(), (unsigned char *) text.data, (int) text.size,
        (unsigned char *) out, (int) text.size * MAX_CONVERSION_GROWTH + 1, true);
}

char *csv_printable(CsvSpan text)
{
    const unsigned char *bytes = (const unsigned char *) text.data;
    StringInfoData out;

    initStringInfo(&out);
    for (uint32 at = 0; at < text.size;) {
        int left = (int) Min(text.size - at, 1024);
        uint32 valid = pg_encoding_verifymbstr(PG_UTF8, text.data + at, left);

        CHECK_FOR_INTERRUPTS();
        enlargeStringInfo(&out, left * MAX_CONVERSION_GROWTH);
        valid = csv_from_utf8((CsvSpan){text.data + at, valid}, out.data + out.len);
        out.len += (int) strlen(out.data + out.len);
        if (valid > 0) {
            at += valid;
        } else if (bytes[at] == CSV_BAD_BYTE_MARKER && left >= 3 &&
                   (bytes[at + 1] & 0xF0) == 0x80 && (bytes[at + 2] & 0xF0) == 0x80) {
            appendStringInfo(&out, "\\x%x%x", bytes[at + 1] & 15, bytes[at + 2] & 15);
            at += 3;
        } else {
            appendStringInfo(&out, "\\x%02x", bytes[at++]);
        }
    }
    return out.data;
}
