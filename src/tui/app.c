#include "tui/app.h"

#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "base/outfile.h"
#include "explore/actions.h"
#include "query/options.h"
#include "tui/terminal.h"

enum { TICK_MS = 100 };

/* A key typed ahead waits this long for the rows that it is meant for, and a frame this long, so
 * that a quick job shows no state in between. Both count from when the job was asked for. */
static const double KEY_PATIENCE = 0.1, FRAME_PATIENCE = 0.004;

bool app_set_theme(void *self, const char *name, struct error *error)
{
    struct app *app = self;
    text_vec problems = {0};
    bool ok = theme_load(&app->theme, name, &problems, error);
    vec_each(problem, &problems)
        explorer_warn(app->x, "%s", *problem);
    text_vec_free(&problems);
    app->theme_changed |= ok;
    return ok;
}

/* $EDITOR may hold arguments, but no shell ever reads it or the path. */
static bool run_editor(const char *path, int line, struct error *error)
{
    const char *editor = getenv("EDITOR");
    editor = editor && *editor ? editor : getenv("VISUAL");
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
        waits |= kind != JOB_CAPTURE && explorer_awaits(x, kind);
    return waits;
}

void app_pump(struct app *app)
{
    collect_jobs(app);
    explorer_update(app->x);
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

bool app_is_busy(const struct app *app)
{
    return app->running[QUEUE_ENGINE] || app->running[QUEUE_OTHER] || app->running[QUEUE_CAPTURE];
}

static void attend(struct app *app)
{
    if ((app->signal = terminal_attend()))
        app->x->state = LEFT;
    app_pump(app);
}

void app_wait(struct app *app, int milliseconds)
{
    poll(&(struct pollfd){terminal_wake_fd(), POLLIN, 0}, 1, milliseconds);
    attend(app);
}

static void be_patient(struct app *app, double seconds)
{
    for (double left; app->asked_at > 0 && app->x->state != LEFT &&
                      (left = app->asked_at + seconds - progress_seconds()) > 0;)
        app_wait(app, (int)(left * 1000) + 1);
}

void app_draw(struct app *app)
{
    if (app->theme_changed)
        canvas_set_theme(&app->theme);
    app->theme_changed = false;
    screen_draw(&app->screen);
}

void app_key(struct app *app, const struct key *key)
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

bool app_stop_jobs(struct app *app, double seconds)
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
    attend(app);
}

bool app_run(struct app *app, struct error *error)
{
    if (!terminal_open(error))
        return false;
    app->keyboard = keyboard_new(getenv("TERM"));
    app_pump(app);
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
