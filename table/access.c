#include "postgres.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "catalog/pg_authid.h"
#include "miscadmin.h"
#include "storage/fd.h"
#include "utils/acl.h"

#include "table/access.h"
#include "table/path.h"

/* A file is private until it is published. */
#define NEW_FILE_MODE 0600

/* Linux 5.8 added it. */
#ifndef STATX_ATTR_MOUNT_ROOT
#define STATX_ATTR_MOUNT_ROOT 0x2000
#endif

/* As the kernel's own limit. */
#define MAX_LINKS 40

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

bool csv_access_writable(const CsvOptions *options)
{
    return options->writable && options->filename &&
           (options->writable_scope == CSV_SCOPE_TABLE || !is_absolute_path(options->filename));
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

void csv_access_close(int fd)
{
    int saved = errno;

    if (fd >= 0)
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
    csv_access_close(root_fd);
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
    csv_access_close(fd);
    return result;
}

static int open_parent(const char *root, const char *path, int flags)
{
    char *parent = csv_path_parent(path);
    int fd = csv_access_open(root, parent, flags | O_DIRECTORY);

    pfree(parent);
    return fd;
}

static int make_directory(int parent, const char *name)
{
    /* The server's own mask would shut out every other reader. COPY TO does the same. */
    mode_t mask = umask(S_IWGRP | S_IWOTH);
    int result = mkdirat(parent, name, 0777);

    umask(mask);
    return result;
}

int csv_access_mkdir(const char *root, const char *path)
{
    int parent = open_parent(root, path, O_PATH);
    int result = parent < 0 ? -1 : make_directory(parent, csv_path_name(path));

    csv_access_close(parent);
    return result;
}

int csv_access_enter(const char *root, const char *home, const char *below, bool make)
{
    char *names = pstrdup(below), *rest = names, *name;
    int fd = csv_access_open(root, home, O_PATH | O_DIRECTORY);

    while (fd >= 0 && (name = strtok_r(rest, "/", &rest))) {
        int parent = fd;

        fd = make && make_directory(parent, name) != 0 && errno != EEXIST
                 ? -1
                 : openat(parent, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        csv_access_close(parent);
    }
    pfree(names);
    return fd;
}

int csv_access_unlink(const char *root, const char *path, int flags)
{
    int parent = open_parent(root, path, O_PATH);
    int result = parent < 0 ? -1 : unlinkat(parent, csv_path_name(path), flags);

    csv_access_close(parent);
    return result;
}

int csv_access_rename(const char *root, const char *from, int directory, const char *name)
{
    int source = open_parent(root, from, O_PATH);
    int result = source < 0 ? -1 : renameat(source, csv_path_name(from), directory, name);

    csv_access_close(source);
    return result;
}

bool csv_access_removable(const char *root, const char *path)
{
    int parent = open_parent(root, path, O_PATH);
    struct stat directory;
    struct statx file;
    bool known = parent >= 0 && faccessat(parent, ".", W_OK, AT_EACCESS) == 0 &&
                 fstat(parent, &directory) == 0 &&
                 statx(parent, csv_path_name(path), AT_SYMLINK_NOFOLLOW, STATX_UID, &file) == 0;

    csv_access_close(parent);
    if (!known)
        return false;
    errno = EPERM;
    return !(file.stx_attributes &
             (STATX_ATTR_IMMUTABLE | STATX_ATTR_APPEND | STATX_ATTR_MOUNT_ROOT)) &&
           (!(directory.st_mode & S_ISVTX) || directory.st_uid == geteuid() ||
            file.stx_uid == geteuid());
}

int csv_access_sync_directory(const char *root, const char *path)
{
    int fd = csv_access_open(root, path, O_RDONLY | O_DIRECTORY);
    /* Some file systems cannot sync a directory. */
    int result = fd >= 0 && (pg_fsync(fd) == 0 || errno == EINVAL) ? 0 : -1;

    csv_access_close(fd);
    return result;
}

const char *csv_access_follow(const char *root, const char *path)
{
    for (int links = 0; links < MAX_LINKS; links++) {
        char target[PATH_MAX];
        int parent = root ? open_parent(root, path, O_PATH) : -1;
        ssize_t size = root ? readlinkat(parent, csv_path_name(path), target, sizeof target - 1)
                            : readlink(path, target, sizeof target - 1);

        csv_access_close(parent);
        if (size <= 0)
            break;
        target[size] = '\0';
        path = *target == '/' ? pstrdup(target) : csv_path_join(csv_path_parent(path), target);
    }
    return path;
}

char *csv_access_real_path(const char *root, const char *path)
{
    char real[PATH_MAX];
    char *whole = root ? csv_path_join(root, path) : pstrdup(path);

    check_stack_depth();
    if (realpath(whole, real))
        return pstrdup(real);
    whole = csv_path_join(csv_access_real_path(NULL, csv_path_parent(whole)), csv_path_name(whole));
    canonicalize_path(whole);
    return whole;
}

void csv_access_fail(const char *action, const char *shown_path)
{
    int cause = errno;

    if (cause == EXDEV)
        ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
                errmsg("path \"%s\" leads outside the server's directory", shown_path));
    ereport(
        ERROR, cause == ENAMETOOLONG ? errcode(ERRCODE_NAME_TOO_LONG) : errcode_for_file_access(),
        errmsg("could not %s \"%s\": %m", action, shown_path),
        cause == ENOENT || cause == EACCES
            ? errhint(
                  "The path is opened by the PostgreSQL server, on its machine and as its user.")
            : 0,
        cause == ENOSYS ? errhint("Option \"directory\" needs Linux 5.6 or later.") : 0);
}
