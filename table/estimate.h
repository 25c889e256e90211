/* The size of a table for the planner, from a few of its files. A bad file raises nothing here. */
#ifndef CSV_TABLE_ESTIMATE_H
#define CSV_TABLE_ESTIMATE_H

#include "table/table.h"

typedef struct CsvEstimate {
    double files;
    double bytes;
    double text_bytes; /* once decompressed and decoded */
    double rows;       /* below 0 if unknown */
    bool can_split;
    /* Of the file that was sampled, if asked for and it could be read: */
    const char *encoding;
    const char *encoding_origin;
    CsvDialect dialect;
} CsvEstimate;

CsvEstimate csv_estimate(const CsvTable *table, bool with_format);

#endif
