/*
 * Reads a regular file as it was when it was first seen, or fails. The caller owns the
 * descriptor.
 */
#ifndef CSV_IO_FILE_H
#define CSV_IO_FILE_H

#include <sys/stat.h>

#include "io/stream.h"

typedef struct CsvFileState {
    uint64_t device;
    uint64_t inode;
    uint64_t size;        /* bytes past this are not read */
    uint64_t stored_size; /* larger than `size` where an unfinished write lies past it */
    int64_t modified;     /* nanoseconds */
    uint64_t fingerprint; /* of the first and last bytes; 0 if not taken */
} CsvFileState;

typedef struct CsvFileStream {
    CsvStream stream;
    int fd;
    CsvFileState state;
    uint64_t offset;
    uint64_t limit; /* it reports an end here, until this is raised */
    size_t max_read;
    uint64_t *bytes_read;
} CsvFileStream;

CsvFileState csv_file_state(const struct stat *status);

/* Tells a later append from a rewrite. Returns 0 if the file cannot be read. */
uint64_t csv_file_fingerprint(int fd, uint64_t size);

/* Adds to *bytes_read as it reads. */
CsvFileStream *csv_file_stream_open(CsvHost *host, int fd, const CsvFileState *state,
                                    size_t max_read, uint64_t *bytes_read);

#endif
