/* The rows of a view before any figure or filter: arrays in depth-first order, with row 0 the root.
 * A tree never changes once it is built. */
#pragma once

#include "base/text.h"
#include "query/query.h"

#define ROOT_NAME "_TFProfRoot"
#define STEP_MARKER_NAME "ProfilerStep*"

/* A comparison has two sides; any other query has the first alone. */
enum side { SIDE_MAIN, SIDE_BASE, SIDE_COUNT };

enum tree_mark {
    MARK_REFERENCE = BIT(0), /* graph: stands for the row `origin`, which is listed elsewhere */
    MARK_LIBRARY = BIT(1),   /* code: a run of library frames folded into one row */
    MARK_BASE_ONLY = BIT(2), /* its label and origin come from the base */
    MARK_PASS =
        BIT(3), /* scope: a layer's forward or backward pass, whose name lacks its parent's */
};

/* What a tree depends on. */
struct tree_key {
    const struct profile *profiles[SIDE_COUNT]; /* the base is NULL unless it is another profile */
    enum view view;
    enum grouping grouping;
    int op_detail;
    bool cut_functions, fold_library, consumers, references;
    bool merge_repeats, invert;
    bool for_people; /* scope: rows may differ from the recorded ones */
};

enum { NESTED_IN_TYPE = BIT(0), NESTED_IN_ROW = BIT(1) };

struct tree_side {
    uint32_t *site_row;  /* for each site; NO_ROW if it has no place */
    struct groups sites; /* of each row */
    uint8_t *nested;     /* op view: whether each site ran inside another of its type or row */
};

/* A scope's name has at most so many parts, then "..." and its own; or names would cost the square
 * of the depth. */
enum { LONGEST_PATH = 200 };

#define NO_ROW UINT32_MAX

struct tree {
    struct tree_key key;
    uint32_t count;
    uint32_t *parent;
    uint32_t *end;      /* the row after the subtree: r's children are r + 1, end[r + 1], ... */
    const char **label; /* in the scope view, the last part of the name */
    uint32_t *origin;   /* code: the place in profile->stacks that made the row; graph: the node */
    uint8_t *marks;
    const char **titles; /* what people get in place of some labels; may be NULL */
    uint32_t *repeats;   /* how many names were merged into a row; may be NULL */
    bool has_passes;
    struct text_span program; /* graph: the name of the only XLA program, if there is just one */
    uint32_t
        *trunk; /* scope: a row's ancestor at LONGEST_PATH if it is deeper, else 0; may be NULL */
    struct tree_side sides[SIDE_COUNT];
    struct strtab labels; /* those that no profile holds */
};

struct tree *tree_build(const struct tree_key *key);
void tree_free(struct tree *tree);

/* The side's sites. Two slices of one profile share theirs. */
static inline const struct tree_side *tree_side(const struct tree *tree, enum side side)
{
    return &tree->sides[tree->key.profiles[side] ? side : SIDE_MAIN];
}

/* The row's whole name: in the scope view its path, which is then built in `scratch`. */
const char *tree_name(const struct tree *tree, uint32_t row, struct buf *scratch);
/* The same, less the part that the ancestor `above` has already given. */
const char *tree_name_below(const struct tree *tree, uint32_t above, uint32_t row,
                            struct buf *scratch);
/* A row's label as people get it, which may be built in `scratch`. */
const char *tree_title(const struct tree *tree, uint32_t row, struct buf *scratch);
/* The same for a name that a framework gives to its own plumbing, and otherwise the name itself. */
const char *name_for_people(const char *name, struct buf *scratch);
/* The nodes of an XLA program are named PROGRAM(ID)/INSTRUCTION. Empty for any other name. */
struct text_span program_of_node(const char *name);
/* The source position of a row of the code view, and the profile that holds its strings. */
const struct frame *tree_frame(const struct tree *tree, uint32_t row,
                               const struct profile **profile);
