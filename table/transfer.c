#include "postgres.h"

#include <fcntl.h>
#include <unistd.h>

#include "miscadmin.h"

#include "table/transfer.h"

#define WORTH_HASTENING ((size_t) 256 * 1024)

static bool transfer(int fd, char *data, size_t size, uint64 offset, bool writing)
{
    for (size_t done = 0; done < size;) {
        ssize_t step = writing ? pwrite(fd, data + done, size - done, (off_t) (offset + done))
                               : pread(fd, data + done, size - done, (off_t) (offset + done));

        if (step == 0)
            errno = writing ? ENOSPC : ENODATA;
        if (step <= 0 && errno != EINTR)
            return false;
        done += Max(step, 0);
    }
    return true;
}

bool csv_transfer_read(int fd, char *data, size_t size, uint64 offset)
{
    return transfer(fd, data, size, offset, false);
}

bool csv_transfer_write(int fd, const char *data, size_t size, uint64 offset)
{
    return transfer(fd, (char *) data, size, offset, true);
}

void csv_transfer_hasten(int fd, uint64 offset, size_t size)
{
    if (enableFsync && size >= WORTH_HASTENING)
        (void) sync_file_range(fd, (off_t) offset, (off_t) size, SYNC_FILE_RANGE_WRITE);
}
