/* Text for a pane to wrap and scroll: the details, the help, the messages. */
#pragma once

#include "base/buf.h"
#include "base/units.h"

enum entry_style {
    ENTRY_FACT, /* a label, and text that wraps beside it */
    ENTRY_TITLE,
    ENTRY_HEADING,
    ENTRY_KEYS,    /* keys, what they do, and perhaps "  :COMMAND" */
    ENTRY_LISTED,  /* a figure in the margin, and one line that does not wrap */
    ENTRY_FAINT,   /* the same, to recede */
    ENTRY_SOURCE,  /* the same, for a line of code, which loses its end rather than its middle */
    ENTRY_HOTTEST, /* the one that costs most */
    ENTRY_CURRENT, /* the line of code in question */
};

struct entry {
    enum entry_style style;
    char *label, *text;
};

/* A zeroed page is empty. */
struct page {
    VEC(struct entry) entries;
    size_t in_sight; /* 1 + an entry that drawing scrolls to, once; or 0 */
    int scroll;      /* screen lines; drawing keeps it in range */
};

/* The label and the text are cleaned. */
PRINTF(4)
void page_add(struct page *page, enum entry_style style, const char *label, const char *format,
              ...);
/* Adds a fact unless the text is empty, and empties the text. */
void page_take(struct page *page, const char *label, struct buf *text);
void page_free(struct page *page);
/* A time that is not negative, to the nanosecond: "33,549.5 us". */
struct number_text page_exact_time(double time);
