/* The first half of a commit: all that can fail, under journals that hide it and can undo it. */
#ifndef CSV_TABLE_PUBLISH_H
#define CSV_TABLE_PUBLISH_H

#include "nodes/pg_list.h"

/* Leaves the journal of each CsvSite locked and marked done, for the caller to settle. */
void csv_publish(List *sites);

#endif
