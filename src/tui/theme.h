/* Colours by role. Drawing code names a role, and a theme's text gives each role its look. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

enum role {
    ROLE_TEXT,
    ROLE_FAINT,
    ROLE_TITLE,
    ROLE_HEADER,
    ROLE_HEADER_TITLE,
    ROLE_HEADER_TAB,
    ROLE_HEADING,
    ROLE_SORTED,
    ROLE_BORDER,
    ROLE_FOCUS,
    ROLE_CURSOR,
    ROLE_CURSOR_AWAY,
    ROLE_MATCH,
    ROLE_KEY,
    ROLE_CHANGED,
    ROLE_ERROR,
    ROLE_WARNING,
    ROLE_COOL,
    ROLE_WARM,
    ROLE_HOT,
    ROLE_GREW,
    ROLE_SHRANK,
    ROLE_COMPUTE, /* these four are in the order of enum part */
    ROLE_COMMUNICATION,
    ROLE_INPUT,
    ROLE_IDLE,
    ROLE_OP, /* and these in that of enum event_kind */
    ROLE_CALL,
    ROLE_KERNEL,
    ROLE_COPY,
    ROLE_ANNOTATION,
    ROLE_STEP,
    ROLE_FRAME,
    ROLE_SPAN,
    ROLE_MEMORY,
    ROLE_WAIT,
    ROLE_COUNT
};

/* -1 is the terminal's own. `basic` is for terminals with fewer than 256 colours. */
struct colour {
    short rich, basic;
};

struct look {
    struct colour foreground, background;
    unsigned attributes; /* a bit each for bold, dim, reverse and underline */
};

struct theme {
    struct look looks[ROLE_COUNT];
};

/* Changes the roles that the text names. Each bad line adds "PATH:LINE: REASON" to `problems`. */
void theme_parse(struct theme *theme, const char *path, const char *text, text_vec *problems);
/* A theme by its name or path. The user's own folder of themes comes before the built-in ones. */
bool theme_load(struct theme *theme, const char *name, text_vec *problems, struct error *error);
void theme_built_in(struct theme *theme, const char *name);

/* The path of a file in the user's configuration folder. The caller frees it. */
char *config_path(const char *name);
/* The whole of a small text file, which the caller frees, or NULL. */
char *config_read(const char *path, struct error *error);
