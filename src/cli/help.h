/* Help and shell completion, made from the tables of commands, flags and options. */
#pragma once

#include <stdio.h>

#include "base/error.h"

/* One screen, which starts with examples. */
void help_brief(FILE *out);
void help_full(FILE *out);
void help_shell(FILE *out);
bool help_completion(const char *shell, FILE *out, struct error *error);
