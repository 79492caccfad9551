/* tfprof's prompt. */
#pragma once

#include "query/engine.h"

/* Runs commands from standard input until it ends. A bad line is reported and has no effect. */
bool shell_run(struct engine *engine, struct query *settings, struct error *error);
