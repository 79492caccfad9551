#include "tui/keyboard.h"

#include <errno.h>
#include <langinfo.h>
#include <stdio.h>
#include <termkey.h>
#include <unistd.h>

#include "base/text.h"

enum { PASTE_START = 200, PASTE_END = 201, WHEEL_UP = 4, WHEEL_DOWN = 5 };

struct keyboard {
    TermKey *decoder;
    bool partial, pasting;
};

bool locale_is_utf8(void)
{
    return !strcmp(nl_langinfo(CODESET), "UTF-8");
}

/* Terminfo's mouse prefix for xterm makes libtermkey misread SGR reports, which it decodes rightly
 * when it knows of no prefix. */
static const char *hide_mouse_prefix(const char *name, const char *value, void *unused)
{
    (void)unused;
    return strcmp(name, "key_mouse") ? value : NULL;
}

struct keyboard *keyboard_new(const char *terminal_type)
{
    int flags = TERMKEY_FLAG_NOSTART | TERMKEY_FLAG_CONVERTKP | TERMKEY_FLAG_UTF8;
    struct keyboard *keyboard = xcalloc(1, sizeof *keyboard);
    keyboard->decoder = termkey_new_abstract(terminal_type ? terminal_type : "vt100", flags);
    if (!keyboard->decoder)
        alloc_failed();
    termkey_hook_terminfo_getstr(keyboard->decoder, hide_mouse_prefix, NULL);
    termkey_set_canonflags(keyboard->decoder, TERMKEY_CANON_DELBS);
    termkey_start(keyboard->decoder);
    return keyboard;
}

void keyboard_free(struct keyboard *keyboard)
{
    termkey_destroy(keyboard->decoder);
    free(keyboard);
}

static size_t make_room(struct keyboard *keyboard)
{
    TermKeyKey dropped;
    while (!termkey_get_buffer_remaining(keyboard->decoder)) /* one endless sequence fills it */
        termkey_getkey_force(keyboard->decoder, &dropped);
    return termkey_get_buffer_remaining(keyboard->decoder);
}

void keyboard_push(struct keyboard *keyboard, char byte)
{
    make_room(keyboard);
    termkey_push_bytes(keyboard->decoder, &byte, 1);
}

bool keyboard_read(struct keyboard *keyboard, int fd)
{
    char bytes[256];
    size_t room = make_room(keyboard);
    ssize_t count = read(fd, bytes, MIN(sizeof bytes, room));
    if (count > 0)
        termkey_push_bytes(keyboard->decoder, bytes, count);
    return count > 0 || (count < 0 && (errno == EINTR || errno == EAGAIN));
}

static bool decode_mouse(TermKey *decoder, const TermKeyKey *raw, struct key *key)
{
    TermKeyMouseEvent event;
    int button;
    termkey_interpret_mouse(decoder, raw, &event, &button, &key->y, &key->x);
    key->x--;
    key->y--;
    key->type = button == WHEEL_UP     ? KEY_WHEEL_UP
                : button == WHEEL_DOWN ? KEY_WHEEL_DOWN
                                       : KEY_CLICK;
    if (event == TERMKEY_MOUSE_RELEASE || (event == TERMKEY_MOUSE_DRAG && button == 1)) {
        key->type = event == TERMKEY_MOUSE_DRAG ? KEY_DRAG : KEY_RELEASE;
        return true;
    }
    return event == TERMKEY_MOUSE_PRESS && (button == 1 || key->type != KEY_CLICK);
}

static void note_paste_marker(struct keyboard *keyboard, const TermKeyKey *raw)
{
    long arguments[16];
    size_t count = COUNT_OF(arguments);
    unsigned long command;
    if (termkey_interpret_csi(keyboard->decoder, raw, arguments, &count, &command) ==
            TERMKEY_RES_KEY &&
        command == '~' && count && (arguments[0] == PASTE_START || arguments[0] == PASTE_END))
        keyboard->pasting = arguments[0] == PASTE_START;
}

static void name_key(TermKey *decoder, TermKeyKey *raw, struct key *key)
{
    if (raw->type == TERMKEY_TYPE_KEYSYM && raw->code.sym == TERMKEY_SYM_FIND)
        raw->code.sym = TERMKEY_SYM_HOME;
    if (raw->type == TERMKEY_TYPE_KEYSYM && raw->code.sym == TERMKEY_SYM_SELECT)
        raw->code.sym = TERMKEY_SYM_END;
    if (raw->type == TERMKEY_TYPE_UNICODE && !raw->modifiers &&
        text_is_clean(raw->utf8, strlen(raw->utf8)))
        snprintf(key->text, sizeof key->text, "%s", raw->utf8);
    termkey_strfkey(decoder, key->name, sizeof key->name, raw, TERMKEY_FORMAT_ALTISMETA);
    if (text_ends(key->name, " ") && strlen(key->name) + strlen("Space") < sizeof key->name)
        memcpy(key->name + strlen(key->name) - 1, "Space", sizeof "Space");
    if (!strcmp(key->name, "C-j")) /* a newline, as when keys were typed ahead of raw mode */
        memcpy(key->name, "Enter", sizeof "Enter");
}

static bool decode(struct keyboard *keyboard, TermKeyKey *raw, struct key *key)
{
    *key = (struct key){.type = keyboard->pasting ? KEY_PASTED : KEY_TYPED};
    if (raw->type == TERMKEY_TYPE_MOUSE)
        return decode_mouse(keyboard->decoder, raw, key);
    if (raw->type == TERMKEY_TYPE_UNKNOWN_CSI)
        note_paste_marker(keyboard, raw);
    if (raw->type < TERMKEY_TYPE_UNICODE || raw->type > TERMKEY_TYPE_KEYSYM)
        return false;
    name_key(keyboard->decoder, raw, key);
    if (!strcmp(key->name, "C-c")) { /* a way out, should a paste never end */
        keyboard->pasting = false;
        return key->type == KEY_TYPED;
    }
    return true;
}

bool keyboard_next(struct keyboard *keyboard, bool force, struct key *key)
{
    for (;;) {
        TermKeyKey raw;
        TermKeyResult result =
            (force ? termkey_getkey_force : termkey_getkey)(keyboard->decoder, &raw);
        keyboard->partial = result == TERMKEY_RES_AGAIN;
        if (result != TERMKEY_RES_KEY)
            return false;
        if (decode(keyboard, &raw, key))
            return true;
    }
}

int keyboard_patience(const struct keyboard *keyboard)
{
    return keyboard->partial ? termkey_get_waittime(keyboard->decoder) : -1;
}
