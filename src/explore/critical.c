/* Asking what-if of a row, and taking the suggestion of what marks steps. */
#include "base/text.h"
#include "explore/actions.h"
#include "query/options.h"

/* A merged row's star stands for any number. */
static void quote_name(struct buf *regex, const char *name, bool is_merged)
{
    for (const char *star; is_merged && (star = strchr(name, '*')); name = star + 1) {
        char *before = xstrndup(name, star - name);
        text_quote_regex(regex, before);
        buf_puts(regex, "[0-9*]+");
        free(before);
    }
    text_quote_regex(regex, name);
}

/* What what_if must match for the row. Below an op type, only a kernel or a node has a name. */
static void regex_of_row(const struct result *result, uint32_t row, struct buf *regex)
{
    const struct tree *tree = result->tree;
    struct buf scratch = {0};
    if (tree->key.view == VIEW_OP && tree->parent[row] && tree->key.op_detail != DETAIL_KERNELS) {
        id_vec sites = {0};
        result_sites(result, SIDE_MAIN, row, &sites);
        const struct profile *p = result->slices[SIDE_MAIN].profile;
        if (!sites.n || strcmp(profile_text(p, p->sites.v[*sites.v].name), tree->label[row]) != 0)
            row = tree->parent[row];
        vec_free(&sites);
    }
    bool by_label = tree->key.invert || tree->has_passes;
    buf_puts(regex, tree->has_passes ? "(\\w+\\()*" : "");
    quote_name(regex, by_label ? tree->label[row] : tree_name(tree, row, &scratch),
               tree->key.merge_repeats);
    buf_puts(regex, tree->has_passes ? "\\)*" : "");
    buf_free(&scratch);
}

static void predict(struct explorer *x, const char *rules)
{
    struct error error;
    if (!query_set(&x->query, "what_if", rules, &error)) {
        explorer_complain(x, "%s", error.text);
        return;
    }
    x->query.order_by = ORDER_AUTO;
    x->query.swap = false;
    explorer_show_tab(x, x->query.view);
}

void act_what_if(struct explorer *x, char *rules)
{
    struct pane *pane = explorer_pane(x, x->focus);
    if (*rules) {
        predict(x, strcmp(rules, "off") ? rules : "");
        return;
    }
    if (pane->type->what_if) {
        pane->type->what_if(x, pane);
        return;
    }
    struct item item = explorer_item(x, PANE_MAIN);
    struct buf *regex = &x->what_if_regex;
    regex->n = 0;
    if (item.shown && item.id && item.id != NO_ROW)
        regex_of_row(tree_pane_result(explorer_tree(x)), item.id, regex);
    else if (item.site)
        text_quote_regex(regex,
                         item.event && x->profile->sites.v[item.site].kernel
                             ? item.name
                             : profile_text(x->profile, x->profile->sites.v[item.site].type));
    if (regex->n)
        prompt_open(x, PROMPT_FACTOR, "");
    else if (x->query.what_if[0])
        predict(x, "");
    else
        explorer_say(x, "put the cursor on the row that could be faster");
}

void what_if_answer(struct explorer *x, const char *factor)
{
    struct buf rules = {0};
    struct query unused = x->query;
    struct error error;
    /* It adds to the rules that there are, unless those are a finding's, or about this row. */
    buf_putc(&x->what_if_regex, '=');
    if (!strstr(x->query.what_if, buf_text(&x->what_if_regex)) &&
        query_set(&unused, "what_if", x->query.what_if, &error))
        buf_puts(&rules, x->query.what_if);
    buf_join(&rules, ";", buf_text(&x->what_if_regex));
    buf_puts(&rules, factor);
    predict(x, *factor ? buf_text(&rules) : "");
    buf_free(&rules);
}

void act_mark_steps(struct explorer *x)
{
    const char *hint = profile_text(x->profile, x->profile->marker_hint);
    struct error error;
    if (x->query.step_marker[0])
        x->query.step_marker[0] = '\0';
    else if (x->profile->has_markers)
        explorer_say(x, "the recording marks its own steps; :set step_marker REGEX chooses others");
    else if (!*hint)
        explorer_say(x, "nothing is seen to repeat; :set step_marker REGEX names a step");
    else if (!query_set(&x->query, "step_marker", hint, &error))
        explorer_complain(x, "%s", error.text);
    explorer_want(x, JOB_QUERY);
}
