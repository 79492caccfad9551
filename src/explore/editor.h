/* A line of text with readline's keys, for the prompts, the sidebar and the shell. */
#pragma once

#include "base/buf.h"
#include "explore/key.h"

/* A zeroed editor is empty. */
struct editor {
    struct buf text, killed;
    size_t at;
    text_vec history;
    size_t recalled; /* how far back in the history the text comes from */
};

enum edit { EDIT_IGNORED, EDIT_MOVED, EDIT_CHANGED };

/* Appends what could stand for the end of the line, and returns where that end starts. */
typedef size_t editor_completer(const char *line, text_vec *candidates);

void editor_set(struct editor *editor, const char *text);
enum edit editor_key(struct editor *editor, const struct key *key);
/* Adds the text to the history that Up and Down walk. */
void editor_remember(struct editor *editor);
/* Completes as far as is certain. If several candidates are left, lists them in `choices`. */
void editor_complete(struct editor *editor, editor_completer *completer, struct buf *choices);
/* The text from which the cursor is within `width` cells, and in *cursor the cursor's cell. */
const char *editor_window(struct editor *editor, int width, int *cursor);
void editor_free(struct editor *editor);

/* A completer's helper: the files whose path begins with `word`. */
void editor_complete_file(const char *word, text_vec *candidates);

/* The path less its quotes, or with a leading ~/ spelled out. The caller frees it. */
char *editor_typed_path(const char *typed);

static inline const char *editor_text(struct editor *editor)
{
    return buf_text(&editor->text);
}
