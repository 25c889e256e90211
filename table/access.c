#include "postgres.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "catalog/pg_authid.h"
#include "miscadmin.h"
#include "utils/acl.h"

#include "table/access.h"

/* As COPY TO makes them, before the server's umask. */
#define NEW_FILE_MODE 0644

/* The kernel asks for a retry when a rename races with ".." in a path. */
#define RETRIES 8

static void require_role(Oid role, const char *role_name, const char *what, const char *hint)
{
    if (!has_privs_of_role(GetUserId(), role))
        ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
                errmsg("permission denied to %s", what),
                errdetail("Only roles with privileges of the \"%s\" role may do this.", role_name),
                hint ? errhint("%s", hint) : 0);
}

void csv_access_check(const CsvOptions *options)
{
    if (options->filename && is_absolute_path(options->filename))
        require_role(ROLE_PG_READ_SERVER_FILES, "pg_read_server_files", "name an absolute filename",
                     "Others may use relative names on a server that has a \"directory\".");
    if (options->directory)
        require_role(ROLE_PG_READ_SERVER_FILES, "pg_read_server_files", "set option \"directory\"",
                     NULL);
    if (options->program)
        require_role(ROLE_PG_EXECUTE_SERVER_PROGRAM, "pg_execute_server_program",
                     "set option \"program\"", NULL);
    if (options->writable)
        require_role(ROLE_PG_WRITE_SERVER_FILES, "pg_write_server_files", "set option \"writable\"",
                     NULL);
}

const char *csv_access_root(const CsvOptions *options, const char *path)
{
    if (is_absolute_path(path))
        return NULL;
    if (!options->directory)
        ereport(ERROR, errcode(ERRCODE_INVALID_NAME),
                errmsg("relative filename \"%s\" needs a server with a \"directory\"", path),
                errhint("Use an absolute path, or set option \"directory\" on the server."));
    return options->directory;
}

static void close_keeping_errno(int fd)
{
    int saved = errno;

    close(fd);
    errno = saved;
}

int csv_access_open(const char *root, const char *path, int flags)
{
    struct open_how how = {
        .flags = flags | O_CLOEXEC | (flags & O_PATH ? 0 : O_NONBLOCK | O_NOCTTY),
        .mode = flags & O_CREAT ? NEW_FILE_MODE : 0,
        .resolve = RESOLVE_BENEATH | RESOLVE_NO_MAGICLINKS,
    };
    int root_fd, fd, tries = 0;

    if (!root)
        return open(path, (int) how.flags, NEW_FILE_MODE);
    root_fd = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (root_fd < 0)
        return -1;
    do
        fd = (int) syscall(SYS_openat2, root_fd, *path ? path : ".", &how, sizeof how);
    while (fd < 0 && errno == EAGAIN && ++tries < RETRIES);
    close_keeping_errno(root_fd);
    return fd;
}

int csv_access_stat(const char *root, const char *path, struct stat *status)
{
    int fd, result;

    if (!root)
        return stat(path, status);
    fd = csv_access_open(root, path, O_PATH);
    if (fd < 0)
        return -1;
    result = fstat(fd, status);
    close_keeping_errno(fd);
    return result;
}

void csv_access_fail(const char *action, const char *shown_path)
{
    int cause = errno;

    if (cause == EXDEV)
        ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
                errmsg("path \"%s\" leads outside the server's directory", shown_path));
    ereport(
        ERROR, errcode_for_file_access(), errmsg("could not %s \"%s\": %m", action, shown_path),
        cause == ENOENT || cause == EACCES
            ? errhint(
                  "The path is opened by the PostgreSQL server, on its machine and as its user.")
            : 0,
        cause == ENOSYS ? errhint("Option \"directory\" needs Linux 5.6 or later.") : 0);
}
