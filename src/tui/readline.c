/* The shell's line editor on a terminal. */
#include "tui/app.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "base/text.h"
#include "tui/keyboard.h"

struct readline {
    struct editor editor;
    struct keyboard *keyboard;
    editor_completer *completer;
};

static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
static struct sigaction old_actions[COUNT_OF(endings)];
static struct termios cooked;

struct readline *readline_new(editor_completer *completer)
{
    struct readline *reader = xcalloc(1, sizeof *reader);
    reader->keyboard = keyboard_new(getenv("TERM"));
    reader->completer = completer;
    return reader;
}

void readline_free(struct readline *reader)
{
    editor_free(&reader->editor);
    keyboard_free(reader->keyboard);
    free(reader);
}

static void leave_raw_mode(void)
{
    tcsetattr(STDIN_FILENO, TCSADRAIN, &cooked);
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        sigaction(endings[i], &old_actions[i], NULL);
}

static void end_by_signal(int number)
{
    leave_raw_mode();
    raise(number);
}

static void enter_raw_mode(void)
{
    tcgetattr(STDIN_FILENO, &cooked);
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        sigaction(endings[i], &(struct sigaction){.sa_handler = end_by_signal}, &old_actions[i]);
    struct termios raw = cooked;
    cfmakeraw(&raw);
    raw.c_oflag = cooked.c_oflag;
    tcsetattr(STDIN_FILENO, TCSADRAIN, &raw);
}

/* A line longer than the terminal scrolls sideways. */
static void show(struct editor *editor, const char *prompt)
{
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    int cursor, room = MAX((size.ws_col ? size.ws_col : 80) - text_width(prompt) - 1, 1);
    const char *text = editor_window(editor, room, &cursor), *end = text + strlen(text),
               *cut = text;
    for (const char *next = text;
         next < end && (room -= text_char_width(text_decode(&next, end))) >= 0;)
        cut = next;
    fprintf(stderr, "\r%s%.*s\033[K\r\033[%dC", prompt, (int)(cut - text), text,
            text_width(prompt) + cursor);
}

static bool next_key(struct keyboard *keyboard, struct key *key)
{
    for (bool force = false; !keyboard_next(keyboard, force, key);) {
        int ready = poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, keyboard_patience(keyboard));
        if (ready > 0 && !keyboard_read(keyboard, STDIN_FILENO))
            return false;
        force = !ready;
    }
    return true;
}

static void edit(struct readline *reader, const struct key *key)
{
    struct buf choices = {0};
    if (key_is(key, "Tab")) {
        editor_complete(&reader->editor, reader->completer, &choices);
        if (choices.n)
            fprintf(stderr, "\n%s\n", buf_text(&choices));
    } else if (key_is(key, "C-c")) {
        fputs("^C\n", stderr);
        editor_set(&reader->editor, "");
    } else if (key_is(key, "C-z")) {
        leave_raw_mode();
        kill(0, SIGTSTP);
        enter_raw_mode();
    } else {
        editor_key(&reader->editor, key);
    }
    buf_free(&choices);
}

char *readline_read(struct readline *reader, const char *prompt)
{
    struct editor *editor = &reader->editor;
    struct key key;
    bool open;
    editor_set(editor, "");
    enter_raw_mode();
    for (;; edit(reader, &key)) {
        show(editor, prompt);
        open = next_key(reader->keyboard, &key) && !(key_is(&key, "C-d") && !editor->text.n);
        if (!open || key_is(&key, "Enter"))
            break;
    }
    leave_raw_mode();
    fputc('\n', stderr);
    editor_remember(editor);
    return open ? xstrdup(editor_text(editor)) : NULL;
}
