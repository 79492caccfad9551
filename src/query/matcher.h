/* Matches one pattern against the names of a tree's rows, and remembers each verdict. */
#pragma once

#include "query/pattern.h"
#include "query/tree.h"

struct matcher {
    char *list;
    const struct tree *tree;
    struct pattern *pattern; /* NULL if every name gets `constant` */
    bool constant;
    uint8_t *verdicts; /* for each row: 0 untried, 1 no, 2 yes */
    struct buf path;   /* the name of the row last tried, in the scope view */
    id_vec path_rows, path_ends;
};

/* Keeps what it knows if the list and the tree are the same as before. */
bool matcher_prepare(struct matcher *matcher, const char *list, const struct tree *tree,
                     struct error *error);
/* Quickest when rows are tried in order. */
bool matcher_try(struct matcher *matcher, uint32_t row);
void matcher_free(struct matcher *matcher);

static inline bool matcher_matches(struct matcher *matcher, uint32_t row)
{
    if (!matcher->pattern)
        return matcher->constant;
    return matcher->verdicts[row] ? matcher->verdicts[row] == 2 : matcher_try(matcher, row);
}
