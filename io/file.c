#include "io/file.h"

#include <errno.h>
#include <unistd.h>

#include "parser/hash.h"

#define FINGERPRINT_SIZE 2048

CsvFileState csv_file_state(const struct stat *status)
{
    return (CsvFileState){
        .device = status->st_dev,
        .inode = status->st_ino,
        .size = status->st_size,
        .stored_size = status->st_size,
        .modified = status->st_mtim.tv_sec * INT64_C(1000000000) + status->st_mtim.tv_nsec,
    };
}

/* Journals store it, so it is part of their format. */
uint64_t csv_file_fingerprint(int fd, uint64_t size)
{
    char bytes[2 * FINGERPRINT_SIZE + 8];
    ssize_t head = size < FINGERPRINT_SIZE ? (ssize_t) size : FINGERPRINT_SIZE;
    ssize_t tail = size - head < FINGERPRINT_SIZE ? (ssize_t) size - head : FINGERPRINT_SIZE;
    uint64_t hash = (head + tail + 1) * UINT64_C(0xD6E8FEB86659FD93);

    if (pread(fd, bytes, head, 0) != head ||
        (tail > 0 && pread(fd, bytes + head, tail, (off_t) size - tail) != tail))
        return 0;
    memset(bytes + head + tail, 0, 8);
    for (ssize_t at = 0; at <= head + tail; at += 8)
        hash = csv_hash_mix(hash, csv_load_word(bytes + at));
    return hash | 1;
}

/* Passes a file that is as it was, or has only been appended to. */
static void check_unchanged(CsvFileStream *file)
{
    CsvHost *host = file->stream.host;
    CsvFileState *seen = &file->state;
    struct stat status;
    CsvFileState now;

    if (fstat(file->fd, &status) != 0)
        host->fail(host, CSV_FAULT_READ, NULL);
    now = csv_file_state(&status);
    if (now.device != seen->device || now.inode != seen->inode)
        host->fail(host, CSV_FAULT_CHANGED, "replaced");
    if (now.size < seen->size)
        host->fail(host, CSV_FAULT_CHANGED, "truncated");
    if (now.size == seen->stored_size && now.modified == seen->modified)
        return;
    /* An append sets the time before the size, so let one that is under way show itself. */
    for (int tries = 0;
         tries < 20 && status.st_size == (off_t) seen->size && seen->stored_size == seen->size;
         tries++)
        if (usleep(1000) != 0 || fstat(file->fd, &status) != 0)
            break;
    if ((status.st_size == (off_t) seen->size && seen->stored_size == seen->size) ||
        seen->fingerprint == 0 || seen->fingerprint != csv_file_fingerprint(file->fd, seen->size))
        host->fail(host, CSV_FAULT_CHANGED, "modified");
    now = csv_file_state(&status);
    seen->stored_size = now.size;
    seen->modified = now.modified;
}

/* It uses pread because touching a mapping of a truncated file would kill the process. */
static size_t read_file(CsvStream *stream, char *out, size_t room)
{
    CsvFileStream *file = (CsvFileStream *) stream;
    size_t wanted = room < file->max_read ? room : file->max_read;
    ssize_t size;

    if (file->offset >= file->limit)
        return 0;
    if (wanted > file->limit - file->offset)
        wanted = file->limit - file->offset;
    do {
        stream->host->poll();
        size = pread(file->fd, out, wanted, (off_t) file->offset);
    } while (size < 0 && errno == EINTR);
    if (size < 0)
        stream->host->fail(stream->host, CSV_FAULT_READ, NULL);
    check_unchanged(file);
    if (size == 0)
        stream->host->fail(stream->host, CSV_FAULT_CHANGED, "truncated");
    file->offset += size;
    *file->bytes_read += size;
    return size;
}

CsvFileStream *csv_file_stream_open(CsvHost *host, int fd, const CsvFileState *state,
                                    size_t max_read, uint64_t *bytes_read)
{
    CsvFileStream *file = csv_host_zeroed(host, sizeof *file);

    file->stream = (CsvStream){.read = read_file, .host = host};
    file->fd = fd;
    file->state = *state;
    file->limit = state->size;
    file->max_read = max_read;
    file->bytes_read = bytes_read;
    return file;
}
