/* Turns rows into records that read back as those rows, or refuses them. */
#ifndef CSV_EXEC_RECORDER_H
#define CSV_EXEC_RECORDER_H

#include "table/target.h"

typedef struct CsvRecorder CsvRecorder;

/* It lives in the current memory context. The calls below may leave garbage in theirs. */
CsvRecorder *csv_recorder_create(const CsvTarget *target);

/* The row's name=value directories, or "". It checks the other columns that take no field too. */
const char *csv_recorder_partition(CsvRecorder *recorder, const Datum *values, const bool *nulls);

/* The record with its line end, in UTF-8, until the next call. `first` starts a file. */
CsvSpan csv_recorder_record(CsvRecorder *recorder, const Datum *values, const bool *nulls,
                            bool first);

#endif
