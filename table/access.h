/* Who may name which files, and opening them so that a relative name stays in its directory. */
#ifndef CSV_TABLE_ACCESS_H
#define CSV_TABLE_ACCESS_H

#include <sys/stat.h>

#include "table/options.h"

/* Raises unless the current role may set these options of one object. It touches no file. */
void csv_access_check(const CsvOptions *options);

/* The directory that confines a path: NULL for an absolute one. Raises if there is none. */
const char *csv_access_root(const CsvOptions *options, const char *path);

/*
 * As open(2), and never blocks. Under a root, the kernel refuses a path that leaves it, with EXDEV.
 * The caller must close the descriptor even on error.
 */
int csv_access_open(const char *root, const char *path, int flags);

/* As stat(2). */
int csv_access_stat(const char *root, const char *path, struct stat *status);

/* Raises for errno after one of the above, or any other call on the path. */
__attribute__((noreturn)) void csv_access_fail(const char *action, const char *shown_path);

#endif
