#include "io/partition.h"

#include <strings.h>

#include "io/names.h"

static int hex_digit(char digit)
{
    if (digit >= '0' && digit <= '9')
        return digit - '0';
    return (digit | 0x20) >= 'a' && (digit | 0x20) <= 'f' ? (digit | 0x20) - 'a' + 10 : -1;
}

static CsvSpan percent_decode(const char *at, const char *end, char *out)
{
    uint32_t size = 0;

    while (at < end) {
        if (*at == '%' && end - at >= 3 && hex_digit(at[1]) >= 0 && hex_digit(at[2]) >= 0) {
            out[size++] = (char) (hex_digit(at[1]) * 16 + hex_digit(at[2]));
            at += 3;
        } else {
            out[size++] = *at++;
        }
    }
    return (CsvSpan){out, size};
}

bool csv_partition_next(const char **path, char *scratch, CsvPartition *partition)
{
    for (const char *slash; (slash = strchr(*path, '/'));) {
        const char *start = *path;
        const char *equals = memchr(start, '=', slash - start);

        *path = slash + 1;
        if (!equals || equals == start)
            continue;
        partition->name = percent_decode(start, equals, scratch);
        partition->value = percent_decode(equals + 1, slash, scratch + partition->name.size);
        if (csv_span_equal((CsvSpan){equals + 1, (uint32_t) (slash - equals - 1)},
                           csv_span_of(CSV_NULL_PARTITION)))
            partition->value = (CsvSpan){NULL, 0};
        return true;
    }
    return false;
}

bool csv_partition_find(const char *path, CsvSpan name, char *scratch, CsvSpan *value)
{
    uint64_t key = csv_name_key(name);
    CsvPartition partition;
    bool found = false, exact = false;

    for (const char *at = path; csv_partition_next(&at, scratch + (at - path), &partition);) {
        bool same = csv_span_equal(partition.name, name);

        if (same || (!exact && key != 0 && csv_name_key(partition.name) == key)) {
            *value = partition.value;
            found = true;
            exact = same;
        }
    }
    return found;
}

/* Spark takes each escape as a whole character, so the bytes of other scripts stay as they are. */
static bool needs_escape(unsigned char byte)
{
    return byte < 0x80 && !((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z') &&
           !(byte >= '0' && byte <= '9') && byte != '-' && byte != '_' && byte != '.';
}

static char *percent_encode(CsvSpan text, bool escape_first, char *out)
{
    for (uint32_t i = 0; i < text.size; i++) {
        unsigned char byte = text.data[i];

        if (needs_escape(byte) || (i == 0 && escape_first)) {
            *out++ = '%';
            *out++ = "0123456789ABCDEF"[byte >> 4];
            *out++ = "0123456789ABCDEF"[byte & 15];
        } else {
            *out++ = (char) byte;
        }
    }
    return out;
}

char *csv_partition_write(CsvPartition partition, char *out)
{
    const CsvSpan name = partition.name, value = partition.value;
    const CsvSpan null = csv_span_of(CSV_NULL_PARTITION);

    /* Walks would skip a name that begins so. */
    out = percent_encode(name, name.size > 0 && (*name.data == '_' || *name.data == '.'), out);
    *out++ = '=';
    if (!value.data)
        return percent_encode(null, false, out);
    /* DuckDB takes NULL for the null partition too. */
    return percent_encode(value,
                          csv_span_equal(value, null) ||
                              (value.size == 4 && strncasecmp(value.data, "NULL", 4) == 0),
                          out);
}
