/* Text to take elsewhere: a row's name, and the command that prints what is on screen. */
#include "base/text.h"
#include "explore/actions.h"
#include "query/options.h"

static void put_word(struct buf *out, const char *flag, const char *value)
{
    buf_putc(out, ' ');
    if (flag)
        buf_printf(out, "--%s=", flag);
    else if (value[0] == '-' && value[1])
        buf_puts(out, "./");
    text_quote_shell(out, value);
}

static void put_inputs(const struct explorer *x, struct buf *out)
{
    const struct load_request *request = &x->setup.request;
    if (x->captured) {
        put_word(out, NULL, x->captured);
        return;
    }
    if (request->memory)
        buf_puts(out, " --demo");
    if (request->format)
        put_word(out, "format", request->format);
    for (size_t i = 0; i < request->path_count; i++)
        put_word(out, NULL, request->paths[i]);
    /* As plain paths, since tfprof's flags would bring tfprof's defaults with them. */
    for (int flag = 0; flag < LOAD_FLAGS; flag++) {
        char *copy = xstrdup(request->flags[flag] ? request->flags[flag] : ""), *rest = copy;
        for (char *path; (path = strsep(&rest, flag == LOAD_RUN_META ? "," : ""));)
            if (*path)
                put_word(out, NULL, path);
        free(copy);
    }
}

static void put_literal_pattern(const char *name, struct buf *out)
{
    for (; *name; name++) {
        if (*name == ',')
            buf_puts(out, "\\x2c");
        else
            buf_printf(out, "%s%c", strchr("\\^$.|?*+()[]{}~", *name) ? "\\" : "", *name);
    }
}

/* The query less what its view ignores, with the zoom said in patterns. */
static void flatten(const struct tree_pane *pane, struct query *query)
{
    const struct result *result = tree_pane_result(pane);
    uint32_t top = result->lines.v[tree_pane_report(pane).top].row;
    *query = result->query;
    query->fold_library = result->tree->key.fold_library;
    query->consumers = result->tree->key.consumers;
    query->references = result->tree->key.references;
    query->op_detail = result->tree->key.op_detail;
    if (!top)
        return;
    struct buf name = {0}, pattern = {0};
    struct error unused;
    put_literal_pattern(tree_name(result->tree, top, &name), &pattern);
    query_set(query, query->view == VIEW_OP ? "show_name_regexes" : "start_name_regexes",
              buf_text(&pattern), &unused);
    buf_free(&name);
    buf_free(&pattern);
}

void act_command(struct explorer *x)
{
    if (!explorer_tree(x))
        return;
    struct query query;
    struct buf line = {0}, value = {0};
    flatten(explorer_tree(x), &query);
    buf_printf(&line, "opscope %s", view_names[query.view]);
    put_inputs(x, &line);
    for (const struct option *option = options; option->name; option++) {
        value.n = 0;
        option_get(option, &query, &value);
        if (!option_is_default(option, &query) || option->type == OPTION_SELECT)
            put_word(&line, option->name, buf_text(&value));
    }
    page_add(explorer_open_pager(x, "Command"), ENTRY_FACT, "", "%s", buf_text(&line));
    buf_free(&line);
    buf_free(&value);
}

void act_copy(struct explorer *x)
{
    struct buf scratch = {0};
    struct item item = explorer_item(x, x->focus);
    item = item.name ? item : explorer_item(x, PANE_MAIN);
    const char *text = item.name;
    for (size_t i = 0; x->pager_title && i < x->pager.entries.n; i++)
        buf_join(&scratch, "\n", x->pager.entries.v[i].text);
    if (x->pager_title)
        text = buf_text(&scratch);
    else if (item.shown)
        text = tree_name(item.shown->result->tree, item.id, &scratch);
    if (text) {
        x->host.copy(text);
        explorer_say(x, "copied %s", x->pager_title ? "this page" : text);
    }
    buf_free(&scratch);
}
