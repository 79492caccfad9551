/* From sums to lines: which rows are shown, and in what order. */
#pragma once

#include "query/pattern.h"
#include "query/result.h"

/* Matches one pattern against the names of a tree's rows, and remembers each verdict. */
struct matcher {
    char *list;
    const struct tree *tree;
    struct pattern *pattern; /* NULL if every name gets `constant` */
    bool constant, anywhere;
    struct buf title;
    uint8_t *verdicts; /* for each row: 0 untried, 1 no, 2 yes, 3 yes by a title */
    struct buf path;   /* the name of the row last tried, in the scope view */
    id_vec path_rows, path_ends;
};

/* Keeps what it knows if the list and the tree are the same as before. A list that matches anywhere
 * is taken literally if some name holds it as it is. Such lists are kept in `literals`, which may
 * be NULL, so that they mean the same in other trees. */
bool matcher_prepare(struct matcher *matcher, const char *list, const struct tree *tree,
                     struct strtab *literals, const atomic_bool *cancel, struct error *error);
/* Quickest when rows are tried in order. */
bool matcher_try(struct matcher *matcher, uint32_t row);
void matcher_free(struct matcher *matcher);

static inline bool matcher_matches(struct matcher *matcher, uint32_t row)
{
    if (!matcher->pattern)
        return matcher->constant;
    return matcher->verdicts[row] ? matcher->verdicts[row] >= 2 : matcher_try(matcher, row);
}

/* Fills in the result's lines, `hidden` and `hiders`, which mean nothing once *cancel is set. */
void filter_lines(struct result *result, struct matcher matchers[PATTERN_COUNT],
                  const atomic_bool *cancel);
/* Sorts rows as the query asks. Ties keep their order. */
void arrange_sort(const struct result *result, uint32_t *rows, size_t count);
