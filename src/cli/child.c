#include "cli/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WITNESS_NANOS = 20 * 1000 * 1000 };

/* A signal to the whole process group, as from a terminal, has reached the program already. Nothing
 * says how a signal was addressed, so an idle process of the group is asked whether it got it too.
 */
static pid_t start_witness(int *line)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
        return -1;
    pid_t pid = fork();
    close(ends[pid != 0]);
    *line = ends[pid == 0];
    if (pid)
        return pid;
    prctl(PR_SET_NAME, "signal-witness"); /* so that `pkill opscope` is not taken for the group */
    for (char number; read(*line, &number, 1) == 1;) {
        sigset_t one;
        sigemptyset(&one);
        sigaddset(&one, number);
        bool got = sigtimedwait(&one, NULL, &(struct timespec){0, WITNESS_NANOS}) > 0;
        send(*line, &got, 1, MSG_NOSIGNAL);
    }
    _exit(0);
}

static bool group_got(int line, int number)
{
    bool got = false;
    return send(line, &(char){(char)number}, 1, MSG_NOSIGNAL) == 1 && read(line, &got, 1) == 1 &&
           got;
}

/* Gives the program's process, or -1 with the cause in errno. */
static pid_t start(char *const *argv, const sigset_t *mask, const struct sigaction *on_child)
{
    int report[2], cause = 0;
    if (pipe2(report, O_CLOEXEC))
        return -1;
    pid_t pid = fork();
    if (!pid) {
        prctl(PR_SET_PDEATHSIG, SIGKILL); /* the one signal that cannot be passed on */
        sigaction(SIGCHLD, on_child, NULL);
        sigprocmask(SIG_SETMASK, mask, NULL);
        execvp(argv[0], argv);
        _exit(write(report[1], &errno, sizeof errno) < 0);
    }
    cause = pid < 0 ? errno : 0;
    close(report[1]);
    if (read(report[0], &cause, sizeof cause) > 0)
        waitpid(pid, NULL, 0);
    close(report[0]);
    errno = cause;
    return cause ? -1 : pid;
}

bool child_run(char *const *argv, int request_fd, int *ending, struct error *error)
{
    static const int heard[] = {SIGCHLD, SIGINT,  SIGTERM, SIGHUP,  SIGQUIT,
                                SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH};
    sigset_t set, mask;
    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(heard); i++)
        sigaddset(&set, heard[i]);
    sigprocmask(SIG_BLOCK, &set, &mask);
    struct sigaction on_child;
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &on_child);

    pid_t pid = start(argv, &mask, &on_child);
    if (pid < 0) {
        bool missing = errno == ENOENT;
        error_set(error, "%s: %s", argv[0],
                  missing && !strchr(argv[0], '/') ? "command not found" : strerror(errno));
        error->status = missing ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
    }
    int line = -1;
    pid_t witness = pid > 0 ? start_witness(&line) : -1;
    while (pid > 0 && !waitpid(pid, ending, WNOHANG)) {
        int number = sigwaitinfo(&set, NULL);
        if (number < 0 || number == SIGCHLD || group_got(line, number))
            continue;
        if (number != SIGUSR1 || request_fd < 0 || write(request_fd, "+", 1) < 0)
            kill(pid, number);
    }
    close(line);
    if (witness > 0)
        waitpid(witness, NULL, 0);
    while (sigtimedwait(&set, NULL, &(struct timespec){0}) > 0) /* they were for the program */
        continue;
    sigprocmask(SIG_SETMASK, &mask, NULL);
    return pid > 0;
}

void child_end_alike(int ending)
{
    fflush(NULL);
    if (WIFSIGNALED(ending)) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0}); /* the program's core is the one to keep */
        signal(WTERMSIG(ending), SIG_DFL);
        raise(WTERMSIG(ending));
    }
    exit(WIFSIGNALED(ending) ? 128 + WTERMSIG(ending) : WEXITSTATUS(ending));
}
