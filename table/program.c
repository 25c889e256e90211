#include "postgres.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "miscadmin.h"
#include "storage/fd.h"
#include "storage/latch.h"
#include "utils/wait_event.h"

#include "table/program.h"

#define PIPE_SIZE (256 * 1024)
#define GRACE_MICROS 40000
#define NAP_MICROS 200

/* OpenPipeStream will not do: a rolled-back savepoint closes it, and that can wait for ever. */
typedef struct Program {
    CsvStream stream;
    const char *command;
    int fd;
    pid_t pid; /* 0 once it has been waited for */
    uint64 *bytes_read;
} Program;

static bool exits_within(Program *program, long micros, int *status)
{
    for (; waitpid(program->pid, status, WNOHANG) == 0; micros -= NAP_MICROS) {
        if (micros <= 0)
            return false;
        pg_usleep(NAP_MICROS);
    }
    program->pid = 0;
    return true;
}

static void check_exit(Program *program)
{
    int status = 0;

    while (program->pid != 0 && !exits_within(program, GRACE_MICROS / 4, &status))
        CHECK_FOR_INTERRUPTS();
    if (status != 0)
        ereport(ERROR, errcode(ERRCODE_EXTERNAL_ROUTINE_EXCEPTION),
                errmsg("program \"%s\" failed", program->command),
                errdetail_internal("%s", wait_result_to_str(status)));
}

static size_t read_program(CsvStream *stream, char *out, size_t room)
{
    Program *program = (Program *) stream;
    ssize_t size;

    CHECK_FOR_INTERRUPTS();
    while ((size = read(program->fd, out, room)) < 0) {
        if (errno != EAGAIN && errno != EINTR)
            stream->host->fail(stream->host, CSV_FAULT_READ, NULL);
        (void) WaitLatchOrSocket(MyLatch, WL_LATCH_SET | WL_SOCKET_READABLE | WL_EXIT_ON_PM_DEATH,
                                 program->fd, -1, PG_WAIT_EXTENSION);
        ResetLatch(MyLatch);
        CHECK_FOR_INTERRUPTS();
    }
    if (size == 0)
        check_exit(program);
    *program->bytes_read += size;
    return size;
}

static void end_program(CsvStream *stream)
{
    Program *program = (Program *) stream;
    pid_t group = program->pid;
    int status;

    close(program->fd);
    ReleaseExternalFD();
    if (group == 0)
        return;
    kill(-group, SIGTERM);
    if (!exits_within(program, GRACE_MICROS, &status) || kill(-group, 0) == 0)
        kill(-group, SIGKILL);
    if (program->pid != 0)
        waitpid(program->pid, &status, 0);
}

/* In a process group of its own, and with the signals that a backend ignores restored. */
static int spawn_shell(const char *command, int output, pid_t *pid)
{
    char *const arguments[] = {"sh", "-c", (char *) command, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t signals;
    int error;

    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawnattr_init(&attributes);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF |
                                              POSIX_SPAWN_SETSIGMASK);
    error = posix_spawn(pid, "/bin/sh", &actions, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

static bool start_program(Program *program)
{
    int ends[2], error;

    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    (void) fcntl(ends[0], F_SETPIPE_SZ, PIPE_SIZE);
    (void) fcntl(ends[0], F_SETFL, O_NONBLOCK);
    error = spawn_shell(program->command, ends[1], &program->pid);
    close(ends[1]);
    if (error != 0)
        close(ends[0]);
    program->fd = ends[0];
    errno = error;
    return error == 0;
}

CsvStream *csv_program_open(CsvHost *host, const char *command, uint64 *bytes_read)
{
    Program *program = csv_host_zeroed(host, sizeof *program);
    bool counted = AcquireExternalFD();

    *program =
        (Program){{read_program, end_program, NULL, host}, command, .bytes_read = bytes_read};
    if (counted && start_program(program))
        return &program->stream;
    if (counted)
        ReleaseExternalFD();
    ereport(ERROR, errcode_for_file_access(),
            errmsg("could not execute command \"%s\": %m", command));
}
