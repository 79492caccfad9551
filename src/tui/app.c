#include "tui/app.h"

#include <ctype.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "base/outfile.h"
#include "base/text.h"
#include "explore/actions.h"
#include "explore/history.h"
#include "query/options.h"
#include "tui/keyboard.h"
#include "tui/screen.h"
#include "tui/terminal.h"

enum { TICK_MS = 100 };

/* A key typed ahead waits this long for the rows that it is meant for, and a frame this long, so
 * that a quick job shows no state in between. Both count from when the job was asked for. */
static const double KEY_PATIENCE = 0.1, FRAME_PATIENCE = 0.004;

struct worker {
    pthread_t thread;
    struct job *job;
    atomic_bool finished;
};

struct app {
    struct explorer *x;
    struct screen screen;
    struct keyboard *keyboard;
    struct theme theme;
    bool theme_changed;
    bool theme_insists; /* it was asked for in this run, which counts for more than NO_COLOR */
    struct worker workers[QUEUE_COUNT];
    struct job *running[QUEUE_COUNT];
    double asked_at; /* when the main pane began to wait for a job; 0 if it does not */
    int signal;      /* that asks the program to end, or 0 */
};

struct query *app_query(struct app *app)
{
    return &app->x->query;
}

bool app_set_theme(void *self, const char *name, struct error *error)
{
    struct app *app = self;
    text_vec problems = {0};
    bool ok = theme_load(&app->theme, name, &problems, error);
    vec_each(problem, &problems)
        explorer_warn(app->x, "%s", *problem);
    text_vec_free(&problems);
    app->theme_changed |= ok;
    app->theme_insists |= ok;
    return ok;
}

/* $VISUAL or $EDITOR may hold arguments, but no shell ever reads it or the path. */
static bool run_editor(const char *path, int line, struct error *error)
{
    const char *editor = getenv("VISUAL");
    editor = editor && *editor ? editor : getenv("EDITOR");
    char *words = xstrdup(editor ? editor : ""), *rest = words;
    text_vec argv = {0};
    for (const char *word; (word = language_word(&rest));)
        vec_push(&argv, xstrdup(word));
    if (!argv.n)
        vec_push(&argv, xstrdup("vi"));
    vec_push(&argv, xasprintf("+%d", line));
    vec_push(&argv, xstrdup(path));
    vec_push(&argv, NULL);
    bool ok = terminal_run(argv.v, error);
    text_vec_free(&argv);
    free(words);
    return ok;
}

static void read_config(struct explorer *x)
{
    struct error error;
    char *path = config_path("config"), *text = NULL;
    if (!access(path, F_OK) && !(text = config_read(path, &error)))
        explorer_warn(x, "%s", error.text);
    if (text)
        action_run_config(x, path, text);
    free(text);
    free(path);
}

struct app *app_new(const struct explorer_setup *setup)
{
    struct app *app = xcalloc(1, sizeof *app);
    struct explorer_host host = {app,           app_set_theme,    terminal_set_mouse,
                                 terminal_copy, terminal_suspend, run_editor};
    app->x = explorer_new(setup, &host);
    app->screen = (struct screen){.x = app->x, .running = app->running};
    theme_built_in(&app->theme, "dark");
    app->theme_changed = true;
    read_config(app->x);
    app->theme_insists = false;
    return app;
}

void app_free(struct app *app)
{
    if (app->keyboard)
        keyboard_free(app->keyboard);
    explorer_free(app->x);
    vec_free(&app->screen.spots);
    free(app);
}

static void *work(void *argument)
{
    struct worker *worker = argument;
    void *stack = terminal_guard_thread();
    job_run(worker->job);
    terminal_unguard_thread(stack);
    worker->finished = true;
    terminal_wake();
    return NULL;
}

static void collect_jobs(struct app *app)
{
    for (int queue = 0; queue < QUEUE_COUNT; queue++) {
        if (app->running[queue] && app->workers[queue].finished) {
            pthread_join(app->workers[queue].thread, NULL);
            job_finish(app->x, app->running[queue]);
            app->running[queue] = NULL;
            app->screen.spots.n = 0; /* they may name rows that are gone */
        }
    }
}

static bool main_pane_waits(const struct explorer *x)
{
    bool waits = false;
    for (int kind = 0; kind < JOB_PANE + TAB_COUNT; kind++)
        waits |= kind != JOB_CAPTURE && kind != JOB_MATCHES && explorer_awaits(x, kind);
    return waits;
}

/* Takes in the jobs that have finished, and starts those that are wanted. */
static void app_pump(struct app *app)
{
    collect_jobs(app);
    screen_arrange(&app->screen);
    explorer_update(app->x);
    history_update(app->x);
    for (int queue = 0; queue < QUEUE_COUNT && app->x->state != LEFT; queue++) {
        struct worker *worker = &app->workers[queue];
        if (app->running[queue]) {
            job_review(app->x, app->running[queue]);
        } else if ((app->running[queue] = worker->job = job_next(app->x, queue, app->running))) {
            worker->finished = false;
            if (pthread_create(&worker->thread, NULL, work, worker))
                alloc_failed();
        }
    }
    if (!main_pane_waits(app->x))
        app->asked_at = 0;
    else if (app->asked_at == 0)
        app->asked_at = progress_seconds();
    if (app->x->state == LEAVING && !explorer_awaits(app->x, JOB_EXPORT))
        app->x->state = LEFT;
}

static bool app_is_busy(const struct app *app)
{
    bool busy = false;
    for (int queue = 0; queue < QUEUE_COUNT; queue++)
        busy |= app->running[queue] != NULL;
    return busy;
}

/* Sleeps until a job finishes, a signal comes, or the time is up; then pumps. */
static void app_wait(struct app *app, int milliseconds)
{
    poll(&(struct pollfd){terminal_wake_fd(), POLLIN, 0}, 1, milliseconds);
    if ((app->signal = terminal_attend()))
        app->x->state = LEFT;
    app_pump(app);
}

static void be_patient(struct app *app, double seconds)
{
    for (double left; app->asked_at > 0 && app->x->state != LEFT &&
                      (left = app->asked_at + seconds - progress_seconds()) > 0;)
        app_wait(app, (int)(left * 1000) + 1);
}

static void app_draw(struct app *app)
{
    if (app->theme_changed)
        canvas_set_theme(&app->theme, app->theme_insists);
    app->theme_changed = false;
    screen_draw(&app->screen);
}

static void app_key(struct app *app, const struct key *key)
{
    if (!explorer_is_typing(app->x))
        be_patient(app, KEY_PATIENCE);
    if (app->x->state == LEFT)
        return;
    if (key->type == KEY_TYPED || key->type == KEY_PASTED) {
        explorer_key(app->x, key);
    } else {
        if (!app->screen.spots.n)
            app_draw(app);
        screen_mouse(&app->screen, key);
    }
    app->screen.spots.n = 0;
    app_pump(app);
}

/* False if a job is stuck, as on a pipe that nobody writes to. */
static bool app_stop_jobs(struct app *app, double seconds)
{
    double deadline = progress_seconds() + seconds;
    app->x->state = LEFT;
    app->x->capturing.stop = CAPTURE_ABANDON;
    for (int queue = 0; queue < QUEUE_COUNT; queue++)
        if (app->running[queue])
            app->running[queue]->progress.cancel = true;
    while (app_is_busy(app) && progress_seconds() < deadline)
        app_wait(app, 10);
    return !app_is_busy(app);
}

/* Takes every waiting key, and then draws once. With nothing to do it sleeps for good. */
static void take_turn(struct app *app)
{
    int patience = keyboard_patience(app->keyboard);
    struct pollfd fds[] = {{terminal_fd(), POLLIN, 0}, {terminal_wake_fd(), POLLIN, 0}};
    int ready = poll(fds, COUNT_OF(fds),
                     patience >= 0      ? patience
                     : app_is_busy(app) ? TICK_MS
                                        : -1);
    if (fds[0].revents && !keyboard_read(app->keyboard, terminal_fd()))
        app->x->state = LEFT;
    for (struct key key; keyboard_next(app->keyboard, !ready, &key);)
        app_key(app, &key);
    app_wait(app, 0);
}

static bool app_open(struct app *app, const char *device, const char *type, struct error *error)
{
    if (!terminal_open(device, type, error))
        return false;
    if (strcmp(type, terminal_type()) != 0) {
        explorer_warn(app->x, "TERM is '%s', which is unknown here; using %s", type,
                      terminal_type());
        explorer_say(app->x, "%s", vec_last(&app->x->messages));
    }
    app->keyboard = keyboard_new(terminal_type());
    app_pump(app);
    return true;
}

bool app_run(struct app *app, struct error *error)
{
    const char *type = getenv("TERM");
    if (!app_open(app, "/dev/tty", type ? type : "", error))
        return false;
    be_patient(app, KEY_PATIENCE);
    while (app->x->state != LEFT) {
        app_draw(app);
        take_turn(app);
        be_patient(app, FRAME_PATIENCE);
    }
    int signal = app->signal;
    bool stopped = app_stop_jobs(app, KEY_PATIENCE);
    terminal_close();
    if (signal)
        raise(signal);
    *error = app->x->failure;
    if (!stopped && !error->status) {
        outfile_abandon_all();
        _exit(STATUS_OK);
    }
    return !error->status;
}

/* Scripts */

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
        if (at < length)
            keyboard_push(app->keyboard, text[at]);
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
    app_pump(app);
    finish_jobs(app);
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
    bool ok = text && app_open(app, "/dev/null", "xterm-256color", error);
    if (!ok) {
        free(text);
        return false;
    }
    terminal_resize(80, 24);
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
