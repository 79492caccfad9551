#include "explore/panes/sidebar.h"

#include <ctype.h>

#include "base/text.h"
#include "explore/actions.h"
#include "query/pattern.h"

/* These come first. The rest follow in the table's order. */
static const char *const leading[] = {
    "order_by",
    "select",
    "step",
    "show_name_regexes",
    "hide_name_regexes",
    "min_micros",
    "max_depth",
    "account_type_regexes",
    "start_name_regexes",
    "trim_name_regexes",
    "account_displayed_op_only",
};

size_t sidebar_fields(const struct explorer *x, struct field fields[MOST_FIELDS])
{
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(leading); i++) {
        const struct option *option = option_find(leading[i]);
        int boxes = option->type == OPTION_SELECT && sidebar_of(x)->boxes_open ? COLUMN_COUNT : 0;
        for (int column = -1; column < boxes; column++)
            fields[count++] = (struct field){option, column};
    }
    for (const struct option *option = options; option->name; option++) {
        bool listed = option->type == OPTION_PERCENT; /* the gate means nothing on screen */
        for (size_t i = 0; i < COUNT_OF(leading); i++)
            listed |= !strcmp(leading[i], option->name);
        if (!listed)
            fields[count++] = (struct field){option, -1};
    }
    return count;
}

static struct field current_field(const struct explorer *x)
{
    struct field fields[MOST_FIELDS];
    size_t count = sidebar_fields(x, fields);
    return fields[MIN(x->panes[PANE_OPTIONS].list.cursor, count - 1)];
}

bool sidebar_is_text(const struct option *option)
{
    return option->type != OPTION_FLAG && option->type != OPTION_CHOICE &&
           option->type != OPTION_ORDER && option->type != OPTION_SELECT;
}

void sidebar_value(const struct option *option, const struct query *query, struct buf *out)
{
    struct buf value = {0};
    option_get(option, query, &value);
    const char *text = buf_text(&value);
    if (option->type == OPTION_PATTERNS)
        text = !strcmp(text, option->initial) ? "" : text + (*text == PATTERN_ANYWHERE);
    text_clean(out, text, strlen(text));
    buf_free(&value);
}

static void set_problem(struct explorer *x, const char *problem)
{
    free(sidebar_of(x)->problem);
    sidebar_of(x)->problem = problem ? xstrdup(problem) : NULL;
}

bool sidebar_report(struct explorer *x, const char *problem)
{
    if (x->focus == PANE_OPTIONS)
        set_problem(x, problem);
    return x->focus == PANE_OPTIONS;
}

/* A field at its default starts empty, so that typing replaces it. */
void sidebar_go(struct explorer *x, size_t index, bool editing)
{
    x->panes[PANE_OPTIONS].list.cursor = index;
    const struct option *option = current_field(x).option;
    struct buf value = {0};
    if (!option_is_default(option, &x->query))
        sidebar_value(option, &x->query, &value);
    editor_set(&sidebar_of(x)->editor, buf_text(&value));
    buf_free(&value);
    x->panes[PANE_OPTIONS].typing = editing && sidebar_is_text(option);
    set_problem(x, NULL);
}

static void apply(struct explorer *x, const struct option *option)
{
    set_problem(x, NULL);
    explorer_want(x, JOB_QUERY);
    if (option->type == OPTION_STEP || option->type == OPTION_RANK)
        explorer_follow_step(x);
    else if (!x->panes[x->tab].type->shows_tree)
        explorer_show_tab(x, x->query.view);
}

static void set_value(struct explorer *x, const struct option *option, const char *value)
{
    struct error error;
    if (!option_set(option, &x->query, value, &error)) {
        const char *cause = strstr(error.text, ": ");
        set_problem(x, cause ? cause + 2 : error.text);
        return;
    }
    apply(x, option);
}

static void apply_text(struct explorer *x, const struct option *option)
{
    const char *text = editor_text(&sidebar_of(x)->editor);
    char *value = !*text                            ? xstrdup(option->initial)
                  : option->type == OPTION_PATTERNS ? xasprintf("%c%s", PATTERN_ANYWHERE, text)
                                                    : editor_typed_path(text);
    /* What is no regex may still be part of a name, which only the query can tell. */
    if (*value == PATTERN_ANYWHERE && option->type == OPTION_PATTERNS &&
        strlen(value) < QUERY_TEXT_MAX) {
        memcpy((char *)&x->query + option->offset, value, strlen(value) + 1);
        apply(x, option);
    } else {
        set_value(x, option, value);
    }
    free(value);
}

/* The values that Left and Right go through: the option's words, and the profile's numbers. */
static void list_choices(const struct explorer *x, const struct option *option, text_vec *choices)
{
    const struct profile *p = x->profile;
    for (size_t i = 0; option_word(option, i); i++)
        if (option->type != OPTION_ORDER || i >= METRIC_COUNT || p->metrics & BIT(i))
            vec_push(choices, xstrdup(option_word(option, i)));
    for (size_t i = 1; option->type == OPTION_STEP && i < p->steps.n; i++)
        vec_push(choices, xasprintf("%lld", (long long)p->steps.v[i].number));
    for (size_t i = 0; option->type == OPTION_RANK && i < p->ranks.n; i++)
        vec_push(choices, xasprintf("%lld", (long long)p->ranks.v[i].number));
    if (option->type == OPTION_DEVICE)
        slice_memory_devices(&(struct slice){p, .rank = RANK_ALL}, choices);
}

static bool has_choices(const struct option *option)
{
    return option->type == OPTION_STEP || option->type == OPTION_RANK ||
           option->type == OPTION_MOMENT || option->type == OPTION_DEVICE ||
           !sidebar_is_text(option);
}

static void cycle(struct explorer *x, const struct option *option, int direction)
{
    text_vec choices = {0};
    struct buf value = {0};
    list_choices(x, option, &choices);
    option_get(option, &x->query, &value);
    size_t at = 0;
    while (at < choices.n && strcmp(choices.v[at], buf_text(&value)) != 0)
        at++;
    if (choices.n)
        set_value(x, option, choices.v[(at + choices.n + direction) % choices.n]);
    sidebar_go(x, x->panes[PANE_OPTIONS].list.cursor, x->panes[PANE_OPTIONS].typing);
    text_vec_free(&choices);
    buf_free(&value);
}

static void tick(struct explorer *x, int column)
{
    struct selection *select = &x->query.select;
    uint8_t *at = memchr(select->columns, column, select->count);
    if (at)
        memmove(at, at + 1, select->columns + --select->count - at);
    else
        select->columns[select->count++] = column;
    explorer_want(x, JOB_QUERY);
}

static void change_field(struct explorer *x, enum motion motion)
{
    struct field field = current_field(x);
    struct sidebar *s = sidebar_of(x);
    if (field.column >= 0 && motion != MOTION_LEFT) {
        tick(x, field.column);
    } else if (field.option->type == OPTION_SELECT) {
        x->panes[PANE_OPTIONS].list.cursor -= field.column + 1;
        s->boxes_open = motion == MOTION_RIGHT || (motion != MOTION_LEFT && !s->boxes_open);
    } else if (has_choices(field.option) &&
               (motion != MOTION_ENTER || !sidebar_is_text(field.option))) {
        cycle(x, field.option, motion == MOTION_LEFT ? -1 : 1);
    } else {
        x->panes[PANE_OPTIONS].typing = true;
    }
}

static void move(struct explorer *x, struct pane *pane, enum motion motion)
{
    struct field fields[MOST_FIELDS];
    if (motion <= MOTION_LAST)
        sidebar_go(x, motion_in_list(x, motion, pane->list.cursor, sidebar_fields(x, fields)),
                   false);
    else if (motion <= MOTION_TOGGLE || motion == MOTION_ENTER)
        change_field(x, motion);
}

/* Every letter types into a pattern or a path. A number that was reached with j or k leaves a few
 * to the bindings until typing begins. */
static bool is_left_to_bindings(const struct option *option, const struct key *key)
{
    bool words = option->type == OPTION_PATTERNS || option->type == OPTION_PATH;
    return key->type == KEY_TYPED &&
           (!key->text[0] || strchr(words ? "?: " : "jkoq?: ", key->text[0])) &&
           !key_is(key, "Backspace");
}

static bool edit_field(struct explorer *x, const struct option *option, const struct key *key)
{
    if (key_is(key, "Enter")) {
        if (option->type == OPTION_PATH)
            apply_text(x, option);
        x->focus = sidebar_of(x)->problem ? PANE_OPTIONS : PANE_MAIN;
        return true;
    }
    enum edit edit = editor_key(&sidebar_of(x)->editor, key);
    if (edit == EDIT_CHANGED && option->type != OPTION_PATH) /* a half-typed path is not loaded */
        apply_text(x, option);
    return edit != EDIT_IGNORED;
}

static bool take_key(struct explorer *x, struct pane *pane, const struct key *key)
{
    const struct option *option = current_field(x).option;
    if (key_is(key, "Up") || key_is(key, "Down")) {
        move(x, pane, key_is(key, "Up") ? MOTION_UP : MOTION_DOWN);
        pane->typing = sidebar_is_text(current_field(x).option);
        return true;
    }
    /* On a field that takes no text, a word is meant for the filter. */
    if (!sidebar_is_text(option) && islower((unsigned char)key->text[0]) &&
        !strchr("hjklgoqf", key->text[0])) {
        act_filter(x);
        editor_set(&sidebar_of(x)->editor, "");
        option = current_field(x).option;
    }
    bool cycles = has_choices(option) &&
                  (key_is(key, "Left") || key_is(key, "Right") || key_is(key, "Space"));
    if (!sidebar_is_text(option) || cycles || (!pane->typing && is_left_to_bindings(option, key)))
        return false;
    pane->typing = true;
    return edit_field(x, option, key);
}

static void show(struct explorer *x, struct pane *pane)
{
    sidebar_go(x, pane->list.cursor, false);
}

static void release(struct pane *pane)
{
    struct sidebar *sidebar = pane->state;
    editor_free(&sidebar->editor);
    free(sidebar->problem);
}

const struct pane_type sidebar_pane_type = {.size = sizeof(struct sidebar),
                                            .release = release,
                                            .show = show,
                                            .move = move,
                                            .key = take_key};

void act_filter(struct explorer *x)
{
    size_t index = 0;
    sidebar_of(x)->boxes_open = false;
    while (strcmp(leading[index], "show_name_regexes") != 0)
        index++;
    if (!x->panes[x->tab].type->shows_tree)
        explorer_show_tab(x, x->query.view);
    explorer_focus(x, PANE_OPTIONS);
    sidebar_go(x, index, true);
}
