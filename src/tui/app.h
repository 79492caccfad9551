/* The explorer at work: its keys, its jobs on their threads, and its screen. */
#pragma once

#include "explore/editor.h"
#include "explore/explorer.h"

/* Reads the configuration file. The terminal is not touched yet. */
struct app *app_new(const struct explorer_setup *setup);
void app_free(struct app *app);
struct query *app_query(struct app *app);
bool app_set_theme(void *app, const char *name, struct error *error);

/* Runs on the terminal until the user leaves. */
bool app_run(struct app *app, struct error *error);
/* Runs a script of keys on a hidden screen: see opscope(5). Tests are written in it. */
bool app_run_script(struct app *app, const char *path, struct error *error);

/* Reads the shell's lines at a terminal, with the explorer's own line editor. */
struct readline *readline_new(editor_completer *completer);
void readline_free(struct readline *reader);
/* The next line, which the caller frees, or NULL at the end of input. */
char *readline_read(struct readline *reader, const char *prompt);
