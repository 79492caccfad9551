/* The explorer at work: its keys, its jobs on their threads, and its screen. */
#pragma once

#include <pthread.h>

#include "tui/keyboard.h"
#include "tui/screen.h"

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
    struct worker workers[QUEUE_COUNT];
    struct job *running[QUEUE_COUNT];
    double asked_at; /* when the main pane began to wait for a job; 0 if it does not */
    int signal;      /* that asks the program to end, or 0 */
};

/* Reads the configuration file. The terminal is not touched yet. */
struct app *app_new(const struct explorer_setup *setup);
void app_free(struct app *app);
bool app_set_theme(void *app, const char *name, struct error *error);

/* Takes in the jobs that have finished, and starts those that are wanted. */
void app_pump(struct app *app);
bool app_is_busy(const struct app *app);
/* Sleeps until a job finishes, a signal comes, or the time is up; then pumps. */
void app_wait(struct app *app, int milliseconds);
void app_key(struct app *app, const struct key *key);
void app_draw(struct app *app);
/* Cancels the jobs. False if one is stuck, as on a pipe that nobody writes to. */
bool app_stop_jobs(struct app *app, double seconds);

/* Runs on the terminal until the user leaves. */
bool app_run(struct app *app, struct error *error);
/* Runs a script of keys on a hidden screen: see opscope(5). */
bool app_run_script(struct app *app, const char *path, struct error *error);
