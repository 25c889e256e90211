/* Paths as text; nothing here touches a file. The empty path is the directory that confines it. */
#ifndef CSV_TABLE_PATH_H
#define CSV_TABLE_PATH_H

char *csv_path_join(const char *directory, const char *name);

char *csv_path_parent(const char *path);

/* The last part, with any slashes after it. */
const char *csv_path_name(const char *path);

/* What follows the directory in a path, or NULL if the path is not below it. */
const char *csv_path_below(const char *directory, const char *path);

#endif
