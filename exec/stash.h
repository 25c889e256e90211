/* Rows of some vectors, set aside by the hash of a key, and read back a partition at a time. */
#ifndef CSV_EXEC_STASH_H
#define CSV_EXEC_STASH_H

#include "exec/spill.h"

typedef struct CsvStash {
    List *vectors;
    CsvSpill *spill; /* NULL while it is empty */
    MemoryContext memory;
    char *next; /* in the segment that is being read */
    char *end;
} CsvStash;

/* It lives in the current memory context, and must be cleared at the end. */
CsvStash csv_stash_make(List *vectors);
void csv_stash_clear(CsvStash *stash);

void csv_stash_add(CsvStash *stash, CsvRows rows, const uint64 *hashes);

/* Once one is opened, no more rows may be added. */
void csv_stash_open(CsvStash *stash, int partition);

/* Puts up to `capacity` rows in the vectors, until the next call. Returns 0 at the end. */
int csv_stash_read(CsvStash *stash, int capacity);

#endif
