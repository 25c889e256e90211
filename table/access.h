/* Who may name which files, and opening them so that a relative name stays in its directory. */
#ifndef CSV_TABLE_ACCESS_H
#define CSV_TABLE_ACCESS_H

#include <sys/stat.h>

#include "table/options.h"

/* Raises unless the current role may set these options of one object. It touches no file. */
void csv_access_check(const CsvOptions *options);

/* Whether `writable` is set, and at a scope that covers the table's name. */
bool csv_access_writable(const CsvOptions *options);

/* The directory that confines a path: NULL for an absolute one. Raises if there is none. */
const char *csv_access_root(const CsvOptions *options, const char *path);

/*
 * As open(2), and never blocks. Under a root, the kernel refuses a path that leaves it, with EXDEV.
 * The caller must close the descriptor even on error.
 */
int csv_access_open(const char *root, const char *path, int flags);

/* As stat(2). */
int csv_access_stat(const char *root, const char *path, struct stat *status);

/* As their namesakes. Under a root, each acts in the parent that csv_access_open finds. */
int csv_access_mkdir(const char *root, const char *path);
int csv_access_unlink(const char *root, const char *path, int flags);
int csv_access_rename(const char *root, const char *from, int directory, const char *name);

/*
 * Opens, and perhaps makes, a directory below `home`. It follows no link there, failing with
 * ENOTDIR, since whoever made one may have no right to change what it leads to.
 */
int csv_access_enter(const char *root, const char *home, const char *below, bool make);

/* Whether the server could remove or replace the file. If not, errno says why. */
bool csv_access_removable(const char *root, const char *path);

/* Makes a directory's entries durable, unless the server's `fsync` is off. */
int csv_access_sync_directory(const char *root, const char *path);

/* The path of the file itself, where the last part of `path` is a symbolic link. */
const char *csv_access_follow(const char *root, const char *path);

/* An absolute name without links, even if its end is yet to be made. It is not confined. */
char *csv_access_real_path(const char *root, const char *path);

/* Closes a descriptor, if it is one, and leaves errno alone. */
void csv_access_close(int fd);

/* Raises for errno after one of the above, or any other call on the path. */
__attribute__((noreturn)) void csv_access_fail(const char *action, const char *shown_path);

#endif
