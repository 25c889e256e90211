/* Where one statement's rows go, and in what form. It lives in its holder's memory. */
#ifndef CSV_TABLE_TARGET_H
#define CSV_TABLE_TARGET_H

#include "parser/quoter.h"
#include "table/encoder.h"
#include "table/shape.h"
#include "table/staging.h"

typedef struct CsvTarget {
    const CsvTable *table;
    const CsvHolder *holder;
    const char *root;
    const char *path; /* of the file itself, or of the directory with a slash */
    const char *real_path;
    bool is_directory;
    bool exists;

    CsvShape shape;
    CsvQuoter quoter;
    CsvEncoder *encoder;
    CsvSite *site;
    /* What a new staged file begins with, in the file's encoding: */
    CsvSpan top;    /* the mark and what the target has above its rows */
    CsvSpan header; /* if the target lacks one */
    uint64 top_text_size;
} CsvTarget;

/* Raises unless the table may be written. It touches no file. */
void csv_target_check(const CsvTable *table);

/* Finds out what is there. With `emptying`, the file's rows need not be fit to append to. */
CsvTarget *csv_target_open(const CsvTable *table, const CsvHolder *holder, bool emptying);

/* The staged file for rows. `partition` is the name=value directories, if any. */
CsvStaged *csv_target_stage(CsvTarget *target, const char *partition);

/* Encodes, compresses and stages whole records. */
void csv_target_write(CsvTarget *target, CsvStaged *staged, CsvSpan text);

/* Raises if the first rows of a staged file would be read as anything but rows. */
void csv_target_verify(const CsvTarget *target, const CsvStaged *staged);

void csv_target_truncate(CsvTarget *target);

#endif
