/* Drives the explorer from a text file, on a screen that nobody sees. Tests are written in it. */
#include <ctype.h>

#include "base/text.h"
#include "query/options.h"
#include "tui/app.h"
#include "tui/terminal.h"

enum { LARGEST_SCREEN = 1000, LONG_ENOUGH_SECONDS = 600 };

static void finish_jobs(struct app *app)
{
    while (app_is_busy(app) && app->x->state != LEFT)
        app_wait(app, -1);
}

/* Turns \e, \r, \t, \\ and \xNN into their bytes, in place. Returns the length. */
static size_t unescape(char *text)
{
    char *to = text;
    for (const char *from = text; *from; from++) {
        const char *letters = "ert\\",
                   *letter = *from == '\\' && from[1] ? strchr(letters, from[1]) : NULL;
        if (letter) {
            *to++ = "\033\r\t\\"[letter - letters];
            from++;
        } else if (text_starts(from, "\\x") && isxdigit((unsigned char)from[2]) &&
                   isxdigit((unsigned char)from[3])) {
            *to++ = (char)strtol((char[]){from[2], from[3], '\0'}, NULL, 16);
            from += 3;
        } else {
            *to++ = *from;
        }
    }
    return to - text;
}

/* The bytes go through the decoder, as a terminal's do. */
static void press(struct app *app, char *text, bool waits)
{
    size_t length = unescape(text);
    for (size_t at = 0; at <= length; at++) {
        if (at < length && keyboard_room(app->keyboard))
            keyboard_push(app->keyboard, text + at, 1);
        for (struct key key; keyboard_next(app->keyboard, at == length, &key);) {
            app_key(app, &key);
            if (waits)
                finish_jobs(app);
            app_draw(app);
        }
    }
}

static bool resize(struct app *app, char *rest, struct error *error)
{
    int64_t size[2];
    for (int i = 0; i < 2; i++) {
        const char *word = language_word(&rest);
        if (!word || !text_to_int(word, &size[i]) || size[i] < 1 || size[i] > LARGEST_SCREEN)
            return error_usage(error, "size takes a width and a height, from 1 to %d",
                               LARGEST_SCREEN);
    }
    terminal_resize((int)size[0], (int)size[1]);
    app_draw(app);
    return true;
}

static bool run_line(struct app *app, char *line, struct error *error)
{
    line[strcspn(line, "\r")] = '\0';
    const char *word = language_word(&line);
    if (!word || *word == '#')
        return true;
    if (!strcmp(word, "size"))
        return resize(app, line, error);
    if (!strcmp(word, "keys") || !strcmp(word, "rush")) {
        press(app, line, !strcmp(word, "keys"));
        return true;
    }
    if (strcmp(word, "display") != 0)
        return error_usage(error, "unknown command '%s'; there are size, keys, rush and display",
                           word);
    finish_jobs(app);
    app_draw(app);
    canvas_dump(stdout);
    puts("\f");
    return true;
}

bool app_run_script(struct app *app, const char *path, struct error *error)
{
    char *text = config_read(path, error);
    bool ok = text && terminal_open_hidden(error);
    if (!ok) {
        free(text);
        return false;
    }
    app->keyboard = keyboard_new("xterm-256color");
    terminal_resize(80, 24);
    app_pump(app);
    finish_jobs(app);
    app_draw(app);
    char *rest = text, *line;
    for (int number = 1; ok && app->x->state != LEFT && (line = strsep(&rest, "\n")); number++)
        ok = run_line(app, line, error) ||
             error_usage(error, "%s:%d: %s", path, number, error->text);
    finish_jobs(app);
    app_stop_jobs(app, LONG_ENOUGH_SECONDS);
    terminal_close();
    free(text);
    if (app->x->failure.status)
        *error = app->x->failure;
    return ok && !app->x->failure.status;
}
