#include "tui/terminal.h"

#include <curses.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include "base/buf.h"
#include "base/outfile.h"
#include "base/text.h"

#define MOUSE_ON "\033[?1000h\033[?1002h\033[?1006h"
#define MOUSE_OFF "\033[?1006l\033[?1002l\033[?1000l"
#define PASTE_ON "\033[?2004h"
#define PASTE_OFF "\033[?2004l"

enum { CRASH_STACK = 64 << 10, LONGEST_COPY = 70000 };

/* The main loop attends to those before FIRST_FATAL. */
static const int caught[] = {SIGWINCH, SIGTSTP, SIGCONT, SIGINT, SIGTERM, SIGHUP,
                             SIGSEGV,  SIGBUS,  SIGABRT, SIGFPE, SIGILL,  SIGQUIT};
enum { FIRST_FATAL = 6 };

static struct {
    FILE *file;
    int fd, wake[2];
    SCREEN *screen;
    const char *type;
    bool real, no_mouse;
    struct termios modes; /* as the shell had them */
    char restore[256];    /* what undoes everything, ready for a crash */
    struct sigaction old_actions[COUNT_OF(caught)];
    void *stack;
    atomic_bool pending[NSIG];
} tty;

static void send_text(const char *text)
{
    while (*text) {
        ssize_t sent = write(tty.fd, text, strlen(text));
        if (sent < 0 && errno != EINTR)
            return;
        text += MAX(sent, 0);
    }
}

void terminal_wake(void)
{
    int saved = errno;
    if (write(tty.wake[1], "", 1) < 0)
        errno = saved; /* a full pipe wakes the loop just as well */
}

static void note_signal(int number)
{
    tty.pending[number] = true;
    terminal_wake();
}

static void restore_in_haste(void)
{
    send_text(tty.restore);
    tcsetattr(tty.fd, TCSANOW, &tty.modes);
}

static void crash(int number)
{
    restore_in_haste();
    outfile_abandon_all();
    raise(number);
}

void *terminal_guard_thread(void)
{
    stack_t stack = {.ss_sp = tty.real ? xmalloc(CRASH_STACK, 1) : NULL, .ss_size = CRASH_STACK};
    if (stack.ss_sp)
        sigaltstack(&stack, NULL);
    return stack.ss_sp;
}

void terminal_unguard_thread(void *stack)
{
    if (stack)
        sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    free(stack);
}

/* Before curses starts, or it installs handlers of its own that leave the mouse on. */
static void catch_signals(void)
{
    struct sigaction note = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    struct sigaction die = {.sa_handler = crash, .sa_flags = SA_RESETHAND | SA_ONSTACK};
    for (size_t i = 0; i < COUNT_OF(caught); i++)
        sigaction(caught[i], i < FIRST_FATAL ? &note : &die, &tty.old_actions[i]);
    tty.stack = terminal_guard_thread();
    alloc_on_failure(restore_in_haste);
}

static void release_signals(void)
{
    alloc_on_failure(NULL);
    for (size_t i = 0; i < COUNT_OF(caught); i++)
        sigaction(caught[i], &tty.old_actions[i], NULL);
    terminal_unguard_thread(tty.stack);
}

static const char *capability(const char *name)
{
    const char *value = tigetstr(name);
    return value && (intptr_t)value != -1 ? value : "";
}

static void follow_size(void)
{
    struct winsize size;
    if (!ioctl(tty.fd, TIOCGWINSZ, &size) && size.ws_col && size.ws_row)
        terminal_resize(size.ws_col, size.ws_row);
}

static void enter(void)
{
    clearok(curscr, TRUE);
    refresh();
    keypad(stdscr, TRUE); /* refresh does not send this again */
    send_text(tty.no_mouse ? PASTE_ON : PASTE_ON MOUSE_ON);
    follow_size();
}

static void leave(void)
{
    send_text(MOUSE_OFF PASTE_OFF);
    endwin();
}

bool terminal_open(const char *device, const char *type, struct error *error)
{
    if (!(tty.file = fopen(device, "r+e")))
        return error_set(error, "the explorer needs a terminal (%s: %s)", device, strerror(errno));
    tty.fd = fileno(tty.file);
    if (pipe2(tty.wake, O_CLOEXEC | O_NONBLOCK))
        return error_system(error, "pipe");
    tty.real = !tcgetattr(tty.fd, &tty.modes);
    if (tty.real)
        catch_signals();
    use_env(FALSE);
    use_tioctl(TRUE);
    const char *const types[] = {type, "xterm-256color", "xterm", "vt100"};
    for (size_t i = 0; i < (*type ? COUNT_OF(types) : 1) && !tty.screen; i++)
        tty.screen = newterm(tty.type = types[i], tty.file, tty.file);
    if (!tty.screen || !*capability("cup")) {
        terminal_close();
        return error_set(error,
                         "TERM is '%s', which is unknown here or cannot move the cursor; try "
                         "TERM=xterm-256color, or a command such as opscope op",
                         type);
    }
    snprintf(tty.restore, sizeof tty.restore, MOUSE_OFF PASTE_OFF "\033[m%s%s%s",
             capability("cnorm"), capability("rmkx"), capability("rmcup"));
    raw();
    noecho();
    nonl();
    typeahead(-1);
    enter();
    return true;
}

/* The wake pipe stays open, since a job that is being abandoned may still write to it. */
void terminal_close(void)
{
    if (tty.screen) {
        leave();
        delscreen(tty.screen);
    }
    if (tty.real) {
        tcsetattr(tty.fd, TCSADRAIN, &tty.modes);
        release_signals();
    }
    fclose(tty.file);
    tty.screen = NULL;
}

const char *terminal_type(void)
{
    return tty.type;
}

int terminal_fd(void)
{
    return tty.fd;
}

int terminal_wake_fd(void)
{
    return tty.wake[0];
}

void terminal_resize(int width, int height)
{
    if (width != COLS || height != LINES) {
        resize_term(height, width);
        clearok(curscr, TRUE);
    }
}

void terminal_set_mouse(bool on)
{
    tty.no_mouse = !on;
    if (tty.screen)
        send_text(on ? MOUSE_ON : MOUSE_OFF);
}

void terminal_suspend(void)
{
    if (!tty.real || !tty.screen)
        return;
    struct sigaction ours;
    leave();
    sigaction(SIGTSTP, &(struct sigaction){.sa_handler = SIG_DFL}, &ours);
    kill(0, SIGTSTP); /* the whole pipeline, or the shell gives no prompt */
    sigaction(SIGTSTP, &ours, NULL);
    tty.pending[SIGCONT] = false;
    enter();
}

static bool take(int number)
{
    return atomic_exchange(&tty.pending[number], false);
}

int terminal_attend(void)
{
    char bytes[256];
    while (read(tty.wake[0], bytes, sizeof bytes) > 0)
        continue;
    if (take(SIGTSTP))
        terminal_suspend();
    if (take(SIGCONT)) { /* after a stop that could not be caught */
        leave();
        enter();
    }
    if (take(SIGWINCH))
        follow_size();
    return tty.pending[SIGINT]    ? SIGINT
           : tty.pending[SIGTERM] ? SIGTERM
           : tty.pending[SIGHUP]  ? SIGHUP
                                  : 0;
}

/* By default tmux drops a program's OSC 52, but sends its own for a buffer that is set with -w. */
static bool copy_through_tmux(const char *text)
{
    int ends[2], status = -1;
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK))
        return false;
    bool written = write(ends[1], text, strnlen(text, LONGEST_COPY)) >= 0;
    close(ends[1]);
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, ends[0], STDIN_FILENO);
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
        posix_spawn_file_actions_addopen(&files, fd, "/dev/null", O_WRONLY, 0);
    pid_t child;
    char *argv[] = {"tmux", "load-buffer", "-w", "-", NULL};
    if (written && !posix_spawnp(&child, argv[0], &files, NULL, argv, environ))
        while (waitpid(child, &status, 0) < 0 && errno == EINTR)
            continue;
    posix_spawn_file_actions_destroy(&files);
    close(ends[0]);
    return !status;
}

static void send_osc52(const char *text)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    struct buf out = {0};
    size_t length = strnlen(text, LONGEST_COPY);
    buf_puts(&out, "\033]52;c;");
    for (size_t at = 0; at < length; at += 3) {
        uint32_t group = 0;
        for (size_t i = at; i < at + 3; i++)
            group = group << 8 | (i < length ? (unsigned char)text[i] : 0);
        for (size_t i = 0; i < 4; i++)
            buf_putc(&out, at + i <= length ? digits[group >> (18 - 6 * i) & 63] : '=');
    }
    buf_putc(&out, '\a');
    send_text(buf_text(&out));
    buf_free(&out);
}

const char *terminal_copy(const char *text)
{
    const char *server = getenv("TMUX");
    bool in_tmux = tty.real && server && *server;
    if (in_tmux && copy_through_tmux(text))
        return NULL;
    send_osc52(text);
    return in_tmux || text_starts(tty.type, "tmux") || text_starts(tty.type, "screen")
               ? "tmux passes it on only after: tmux set -g set-clipboard on"
               : NULL;
}

bool terminal_run(char *const *argv, struct error *error)
{
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        posix_spawn_file_actions_adddup2(&files, tty.fd, fd);
    leave();
    /* A Ctrl-Z in the program stops this one too, so that the shell gets the terminal back. */
    struct sigaction ours;
    sigaction(SIGTSTP, &(struct sigaction){.sa_handler = SIG_DFL}, &ours);
    pid_t child;
    int status = 0, problem = posix_spawnp(&child, argv[0], &files, NULL, argv, environ);
    while (!problem && waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    sigaction(SIGTSTP, &ours, NULL);
    posix_spawn_file_actions_destroy(&files);
    tty.pending[SIGINT] = tty.pending[SIGCONT] = false; /* those were meant for the program */
    enter();
    if (problem)
        return error_set(error, "cannot run %s: %s; set $VISUAL or $EDITOR", argv[0],
                         strerror(problem));
    return !status || error_set(error, "%s failed", argv[0]);
}
