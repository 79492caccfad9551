/* Owns the terminal: its modes, its signals, and putting it back on every way out. */
#pragma once

#include "base/error.h"

/* Takes over a device such as /dev/tty. Standard input stays free for a piped profile. */
bool terminal_open(const char *device, const char *type, struct error *error);
void terminal_close(void);

/* TERM, or the common type that stands in for an unknown one. */
const char *terminal_type(void);
int terminal_fd(void);
/* Readable after a signal or terminal_wake, until terminal_attend is called. */
int terminal_wake_fd(void);
/* Any thread may call this. */
void terminal_wake(void);
/* Deals with resizing and suspension. Returns the signal that asks the program to end, or 0. */
int terminal_attend(void);
/* Prepares the calling thread so that even its stack's overflow restores the terminal. The thread
 * passes the result to terminal_unguard_thread before it ends. */
void *terminal_guard_thread(void);
void terminal_unguard_thread(void *stack);

void terminal_resize(int width, int height);
void terminal_set_mouse(bool on);
void terminal_suspend(void);
/* Puts the text on the clipboard of the user's own machine (OSC 52). Returns why it may not
 * arrive, or NULL. */
const char *terminal_copy(const char *text);
/* Lends the terminal to a program, which is run without a shell, and waits for it. */
bool terminal_run(char *const *argv, struct error *error);
