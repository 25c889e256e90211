/* Tells compressed and binary files by their first bytes. */
#ifndef CSV_IO_CONTAINER_H
#define CSV_IO_CONTAINER_H

#include "io/stream.h"

typedef struct CsvContainer {
    const char *description;
    /* NULL where the format cannot be read. */
    CsvStream *(*open)(CsvBuffer *source);
} CsvContainer;

/* NULL for plain text. Hadoop's block formats have no signature, so the file's name tells them. */
const CsvContainer *csv_container_detect(CsvBuffer *buffer, const char *name);

#endif
