/* tfprof's prompt. */
#pragma once

#include "query/engine.h"

/* Runs commands from standard input until it ends. A bad line is reported and has no effect. */
void shell_run(struct engine *engine, struct query *settings);
/* Runs one line, which it changes. Returns false if the line asks to quit. */
bool shell_line(struct engine *engine, struct query *settings, char *line);
