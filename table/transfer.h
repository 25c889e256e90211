/* Reads and writes that are whole, or return false with errno set. They never raise. */
#ifndef CSV_TABLE_TRANSFER_H
#define CSV_TABLE_TRANSFER_H

bool csv_transfer_read(int fd, char *data, size_t size, uint64 offset);
bool csv_transfer_write(int fd, const char *data, size_t size, uint64 offset);

/* Starts a range on its way to the disk, so that a later sync has little to wait for. */
void csv_transfer_hasten(int fd, uint64 offset, size_t size);

#endif
