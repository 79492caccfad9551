/* Decodes a terminal's bytes into keys. This is the only user of libtermkey. */
#pragma once

#include "explore/key.h"

struct keyboard *keyboard_new(const char *terminal_type);
void keyboard_free(struct keyboard *keyboard);

void keyboard_push(struct keyboard *keyboard, char byte);
/* Reads what `fd` has ready. False if it has hung up. */
bool keyboard_read(struct keyboard *keyboard, int fd);

/* Takes the next whole key. With `force`, the start of one is taken for a key, as Escape is. */
bool keyboard_next(struct keyboard *keyboard, bool force, struct key *key);
/* For poll: how long to wait for the rest of a key before forcing it, or -1 if none has begun. */
int keyboard_patience(const struct keyboard *keyboard);

bool locale_is_utf8(void);
