#include "io/container.h"

#include "io/decompress.h"

#define SIGNATURE(bytes) bytes, sizeof(bytes) - 1
#define TAR_SIGNATURE_AT 257

static const struct {
    size_t offset;
    const char *bytes;
    size_t size;
    const char *suffix;
    CsvContainer container;
} signatures[] = {
    {0, SIGNATURE("\x1F\x8B"), "", {"gzip data", csv_gzip_open}},
    {0, SIGNATURE("\x28\xB5\x2F\xFD"), "", {"zstd data", csv_zstd_open}},
    {1, SIGNATURE("\x2A\x4D\x18"), "", {"zstd data", csv_zstd_open}}, /* a skippable frame */
    {4, SIGNATURE("1AY&SY"), "", {"bzip2 data", csv_bzip2_open}},
    {4, SIGNATURE("\x17\x72\x45\x38\x50\x90"), "", {"bzip2 data", csv_bzip2_open}}, /* empty */
    {0, SIGNATURE("PK\x03\x04"), ".xlsx", {"an Excel workbook (xlsx)", NULL}},
    {0, SIGNATURE("PK\x03\x04"), "", {"a zip archive or a workbook (xlsx, ods)", NULL}},
    {0, SIGNATURE("PK\x05\x06"), "", {"an empty zip archive", NULL}},
    {0, SIGNATURE("\xD0\xCF\x11\xE0"), "", {"an Excel workbook (xls)", NULL}},
    {0, SIGNATURE("\xFD\x37zXZ\0"), "", {"xz data", NULL}},
    {0, SIGNATURE("\x04\x22\x4D\x18"), "", {"lz4 data", NULL}},
    {0, SIGNATURE("\0"), ".lz4", {"lz4 data", NULL}},
    {0, SIGNATURE("\xFF\x06\0\0sNaPpY"), "", {"snappy data", NULL}},
    {0, SIGNATURE("\x82SNAPPY\0"), "", {"snappy data", NULL}},
    {0, SIGNATURE("\0"), ".snappy", {"snappy data", NULL}},
    {0, SIGNATURE("\x78"), ".deflate", {"deflate (zlib) data", NULL}},
    {0, SIGNATURE("\x78\x9C"), "", {"deflate (zlib) data", NULL}},
    {0, SIGNATURE("7z\xBC\xAF\x27\x1C"), "", {"a 7z archive", NULL}},
    {0, SIGNATURE("Rar!\x1A\x07"), "", {"a rar archive", NULL}},
    {0, SIGNATURE("PAR1\x15"), "", {"a Parquet file", NULL}},
    {0, SIGNATURE("PAR1\0"), "", {"a Parquet file", NULL}},
    {0, SIGNATURE("PAR1"), ".parquet", {"a Parquet file", NULL}},
    {0, SIGNATURE("ORC"), ".orc", {"an ORC file", NULL}},
    {0, SIGNATURE("ARROW1\0"), "", {"an Arrow file", NULL}},
    {0, SIGNATURE("Obj\x01"), "", {"an Avro file", NULL}},
    {0, SIGNATURE("SQLite format 3\0"), "", {"an SQLite database", NULL}},
    {0, SIGNATURE("%PDF-1."), "", {"a PDF document", NULL}},
    {TAR_SIGNATURE_AT, SIGNATURE("ustar\0"), "", {"a tar archive", NULL}},
    {TAR_SIGNATURE_AT, SIGNATURE("ustar  \0"), "", {"a tar archive", NULL}},
};

const CsvContainer *csv_container_detect(CsvBuffer *buffer, const char *name)
{
    /* A slow program is not waited on for more; a file's first read brings the rest. */
    csv_buffer_fill(buffer, 10);
    for (size_t i = 0; i < sizeof signatures / sizeof *signatures; i++)
        if (buffer->left >= signatures[i].offset + signatures[i].size &&
            memcmp(buffer->next + signatures[i].offset, signatures[i].bytes, signatures[i].size) ==
                0 &&
            csv_ends_with(name, signatures[i].suffix))
            return &signatures[i].container;
    return NULL;
}
