#include "explore/explorer.h"

#include <stdarg.h>

#include "base/text.h"
#include "explore/bindings.h"
#include "explore/dialogs.h"
#include "query/options.h"

struct explorer *explorer_new(const struct explorer_setup *setup, const struct explorer_host *host)
{
    struct explorer *x = xcalloc(1, sizeof *x);
    x->setup = *setup;
    x->host = *host;
    x->open[PANE_MAIN] = true;
    x->page_height = 1;
    x->hosts = xstrdup(setup->capture.hosts ? setup->capture.hosts : "");
    query_init(&x->query, DIALECT_NATIVE);
    x->query.fold_library = x->query.references = true;
    x->query.select.count = 0; /* unless they are set, these two are chosen to suit the profile */
    x->query.op_detail = DETAIL_NONE;
    bindings_set_defaults(x);
    explorer_want(x, JOB_LOAD);
    return x;
}

void explorer_unload(struct explorer *x)
{
    for (int view = 0; view < VIEW_COUNT; view++)
        tree_pane_free(&x->trees[view]);
    timeline_free(&x->timeline);
    vec_free(&x->steps.rows);
    if (x->advisor.advice)
        advice_free(x->advisor.advice);
    page_free(&x->details);
    engine_free(x->engine);
    profile_free(x->profile);
    memset(&x->steps, 0, sizeof x->steps);
    memset(&x->advisor, 0, sizeof x->advisor);
    x->destination.set = false;
    x->rendezvous.kind = MEET_NOTHING;
    x->followed_site = x->search.from = x->search.unfolded.n = 0;
    x->engine = NULL;
    x->profile = NULL;
}

void explorer_free(struct explorer *x)
{
    explorer_unload(x);
    menu_close(x);
    bindings_free(x);
    for (int prompt = 0; prompt < PROMPT_COUNT; prompt++)
        editor_free(&x->editors[prompt]);
    editor_free(&x->sidebar.editor);
    free(x->sidebar.problem);
    free(x->search.text);
    vec_free(&x->search.unfolded);
    page_free(&x->pager);
    buf_free(&x->completions);
    buf_free(&x->notice);
    text_vec_free(&x->messages);
    free(x->captured);
    free(x->hosts);
    free(x);
}

static void format_clean(struct buf *out, const char *format, va_list arguments)
{
    char text[4096];
    vsnprintf(text, sizeof text, format, arguments);
    out->n = 0;
    text_clean(out, text, strlen(text));
}

void explorer_say(struct explorer *x, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    format_clean(&x->notice, format, arguments);
    va_end(arguments);
    x->notice_is_error = false;
}

void explorer_complain(struct explorer *x, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    format_clean(&x->notice, format, arguments);
    va_end(arguments);
    x->notice_is_error = true;
}

void explorer_warn(struct explorer *x, const char *format, ...)
{
    struct buf text = {0};
    va_list arguments;
    va_start(arguments, format);
    format_clean(&text, format, arguments);
    va_end(arguments);
    vec_push(&x->messages, buf_take(&text));
    x->warnings++;
}

void explorer_show_tab(struct explorer *x, int tab)
{
    x->tab = tab;
    x->tab_chosen = true;
    x->destination.set = false;
    x->search.unfolded.n = 0;
    if (tab < VIEW_COUNT) {
        x->query.view = tab;
        explorer_want(x, JOB_QUERY);
    } else if (tab == TAB_STEPS && !x->steps.rows.v) {
        explorer_want(x, JOB_STEPS);
    } else if (tab == TAB_TIMELINE && !x->timeline.lanes && !explorer_awaits(x, JOB_LANES)) {
        x->rendezvous.kind = MEET_STEP;
        explorer_want(x, JOB_LANES);
    }
}

struct page *explorer_open_pager(struct explorer *x, const char *title)
{
    menu_close(x);
    page_free(&x->pager);
    x->pager_title = title;
    return &x->pager;
}
