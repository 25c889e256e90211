#include "postgres.h"

#include "table/path.h"

char *csv_path_join(const char *directory, const char *name)
{
    size_t size = strlen(directory);

    return psprintf(size == 0 || directory[size - 1] == '/' ? "%s%s" : "%s/%s", directory, name);
}

const char *csv_path_name(const char *path)
{
    const char *at = path + strlen(path);

    while (at > path + 1 && at[-1] == '/')
        at--;
    while (at > path && at[-1] != '/')
        at--;
    return at;
}

char *csv_path_parent(const char *path)
{
    return pnstrdup(path, csv_path_name(path) - path);
}

const char *csv_path_below(const char *directory, const char *path)
{
    size_t size = strlen(directory);

    if (strncmp(path, directory, size) != 0 ||
        (size > 0 && directory[size - 1] != '/' && path[size] != '/'))
        return NULL;
    path += size + strspn(path + size, "/");
    return *path ? path : NULL;
}
