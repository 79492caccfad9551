/* Reads the shell's lines at a terminal, with the explorer's own line editor. */
#pragma once

#include "explore/editor.h"

struct readline *readline_new(editor_completer *completer);
void readline_free(struct readline *reader);
/* The next line, which the caller frees, or NULL at the end of input. */
char *readline_read(struct readline *reader, const char *prompt);
