/* The options sidebar: each option of the table as a field, edited in place. */
#pragma once

#include "explore/explorer.h"
#include "query/options.h"

struct field {
    const struct option *option;
    int column; /* for one of `select`'s check boxes; otherwise -1 */
};

struct sidebar {
    bool boxes_open;
    struct editor editor;
    char *problem; /* with what has been typed, or NULL */
};

static inline struct sidebar *sidebar_of(const struct explorer *x)
{
    return x->panes[PANE_OPTIONS].state;
}

enum { MOST_FIELDS = MOST_OPTIONS + COLUMN_COUNT };

/* The fields in the order shown. Returns how many there are. */
size_t sidebar_fields(const struct explorer *x, struct field fields[MOST_FIELDS]);
/* Appends an option's value as the sidebar shows it. */
void sidebar_value(const struct option *option, const struct query *query, struct buf *out);
bool sidebar_is_text(const struct option *option);

/* Moves to a field. With `editing`, letters go into it at once, even those that move the cursor. */
void sidebar_go(struct explorer *x, size_t index, bool editing);
/* Shows a problem beside the field in hand. False if the sidebar lacks the focus. */
bool sidebar_report(struct explorer *x, const char *problem);
