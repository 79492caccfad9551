/* A key press, a click or a paste, as the terminal layer decodes it. */
#pragma once

#include <string.h>

#include "base/util.h"

enum key_type {
    KEY_TYPED,
    KEY_PASTED,
    KEY_CLICK,
    KEY_WHEEL_UP,
    KEY_WHEEL_DOWN,
    KEY_DRAG,
    KEY_RELEASE
};

struct key {
    enum key_type type;
    char name[24]; /* as `bind` takes it: "j", "Space", "Enter", "C-d", "M-b", "S-Tab", "F1" */
    char text[8];  /* what it inserts, if anything */
    int x, y;      /* of the mouse, from 0 */
};

static inline bool key_is(const struct key *key, const char *name)
{
    return key->type == KEY_TYPED && !strcmp(key->name, name);
}
