/* Fills a source's reader with the records of this participant's pieces, one window at a time. */
#ifndef CSV_EXEC_FEED_H
#define CSV_EXEC_FEED_H

#include "exec/schedule.h"
#include "table/problem.h"

typedef struct CsvFeed {
    CsvSource *source;
    CsvSchedule *schedule;
    CsvPiece piece;
    CsvFile file;
    int open_file; /* its place in the schedule, or -1 */
    bool has_layout;
    bool streaming;
} CsvFeed;

/* Starts on a schedule, or starts it again. */
void csv_feed_start(CsvFeed *feed, CsvSchedule *schedule);

/* Leaves at least one record in the reader. False when no piece is left. */
bool csv_feed_next(CsvFeed *feed);

#endif
