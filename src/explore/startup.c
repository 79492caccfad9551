/* Makes an explorer from the table of panes and the default keys, and frees it. */
#include "explore/actions.h"
#include "query/options.h"

#define DECLARE(id, name, ...) extern const struct pane_type name##_pane_type;
TABS(DECLARE)
PANELS(DECLARE)

#define ROW(id_, name, title_, command_, ...)                                                      \
    [PANE_##id_] = {                                                                               \
        .type = &name##_pane_type, .title = (title_), .command = (command_), .id = PANE_##id_},
static const struct pane_type no_type;
static const struct pane panes[PANE_COUNT] = {[PANE_MAIN] = {.type = &no_type, .open = true},
                                              TABS(ROW) PANELS(ROW)};

/* clang-format off */
#define BIND(id, name, title, command, key, help) "bind " key " " command "\n"
/* In the configuration file's own syntax. */
static const char defaults[] =
    TABS(BIND) PANELS(BIND)
    "bind v next-view\n bind F flame\n"
    "bind Tab next-pane\n bind S-Tab previous-pane\n bind Escape escape\n"
    "bind j down\n bind Down down\n bind k up\n bind Up up\n"
    "bind PageDown page-down\n bind PageUp page-up\n bind C-d half-down\n bind C-u half-up\n"
    "bind C-f page-down\n bind C-b page-up\n bind C-o go-back\n bind C-n go-forward\n"
    "bind g first\n bind Home first\n bind G last\n bind End last\n"
    "bind l right\n bind Right right\n bind h left\n bind Left left\n"
    "bind Space toggle\n bind E unfold-all\n bind C fold-all\n bind H hot-path\n"
    "bind Enter enter\n bind Backspace back\n bind C-h back\n"
    "bind / search\n bind n next-match\n bind N previous-match\n bind f filter\n"
    "bind s sort\n bind S reverse\n bind m metric\n"
    "bind I flip\n bind L library\n bind u op-detail\n"
    "bind R merge-repeats\n bind B invert\n bind D split\n bind K group-by\n"
    "bind [ previous-step\n bind ] next-step\n bind = mean-step\n bind r next-rank\n"
    "bind P pin-rank\n bind c compare\n bind x swap\n"
    "bind + closer\n bind - farther\n bind < pan-left\n bind , pan-left\n"
    "bind > pan-right\n bind . pan-right\n bind J jump\n bind V range\n"
    "bind p peak-or-end\n bind d device\n bind t memory-tree\n"
    "bind { previous-event\n bind } next-event\n"
    "bind w what-if\n bind T mark-steps\n bind ) next-critical\n bind ( previous-critical\n"
    "bind e export\n bind y copy\n bind O edit\n"
    "bind : prompt\n bind ? help\n bind F1 help\n"
    "bind q close\n bind Q quit\n bind C-c interrupt\n bind C-z suspend\n"
    "bind F3 search\n bind F4 filter\n bind F6 sort-by\n bind F10 quit\n"
    "bind timeline:W closer\n bind timeline:S farther\n"
    "bind timeline:A pan-left\n bind timeline:D pan-right\n";
/* clang-format on */

struct explorer *explorer_new(const struct explorer_setup *setup, const struct explorer_host *host)
{
    struct explorer *x = xcalloc(1, sizeof *x);
    x->setup = *setup;
    x->host = *host;
    memcpy(x->panes, panes, sizeof panes);
    for (int id = 0; id < PANE_COUNT; id++)
        x->panes[id].state = xcalloc(1, MAX(panes[id].type->size, 1));
    x->focus = PANE_MAIN;
    x->page_height = 1;
    x->hosts = xstrdup(setup->capture.hosts ? setup->capture.hosts : "");
    query_init(&x->query, DIALECT_NATIVE);
    x->query.for_people = x->query.fold_library = x->query.references = true;
    x->query.select.count = 0; /* unless they are set, these two are chosen to suit the profile */
    x->query.op_detail = DETAIL_NONE;
    action_run_config(x, "defaults", defaults);
    explorer_want(x, JOB_LOAD);
    return x;
}

void explorer_free(struct explorer *x)
{
    explorer_unload(x);
    menu_close(x);
    for (int id = 0; id < PANE_COUNT; id++)
        free(x->panes[id].state);
    vec_each(binding, &x->bindings) {
        free(binding->key);
        free(binding->command);
    }
    vec_free(&x->bindings);
    for (int prompt = 0; prompt < PROMPT_COUNT; prompt++)
        editor_free(&x->editors[prompt]);
    free(x->search.text);
    page_free(&x->pager);
    buf_free(&x->completions);
    buf_free(&x->what_if_regex);
    buf_free(&x->notice);
    text_vec_free(&x->messages);
    free(x->captured);
    free(x->hosts);
    free(x);
}
