#include "explore/sidebar.h"

#include "base/text.h"
#include "explore/export.h"
#include "explore/travel.h"
#include "query/language.h"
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
        int boxes = option->type == OPTION_SELECT && x->sidebar.boxes_open ? COLUMN_COUNT : 0;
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
    return fields[MIN(x->sidebar.cursor, count - 1)];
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
    free(x->sidebar.problem);
    x->sidebar.problem = problem ? xstrdup(problem) : NULL;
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
    x->sidebar.cursor = index;
    const struct option *option = current_field(x).option;
    struct buf value = {0};
    if (!option_is_default(option, &x->query))
        sidebar_value(option, &x->query, &value);
    editor_set(&x->sidebar.editor, buf_text(&value));
    buf_free(&value);
    x->sidebar.editing = editing && sidebar_is_text(option);
    set_problem(x, NULL);
}

static void set_value(struct explorer *x, const struct option *option, const char *value)
{
    struct error error;
    if (!option_set(option, &x->query, value, &error)) {
        const char *cause = strstr(error.text, ": ");
        set_problem(x, cause ? cause + 2 : error.text);
        return;
    }
    set_problem(x, NULL);
    explorer_want(x, JOB_QUERY);
    if (option->type == OPTION_STEP || option->type == OPTION_RANK)
        travel_to_step(x);
}

static void apply_text(struct explorer *x, const struct option *option)
{
    const char *text = editor_text(&x->sidebar.editor);
    char *value = !*text                            ? xstrdup(option->initial)
                  : option->type == OPTION_PATTERNS ? xasprintf("%c%s", PATTERN_ANYWHERE, text)
                                                    : export_typed_path(text);
    set_value(x, option, value);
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
}

static bool has_choices(const struct option *option)
{
    return option->type == OPTION_STEP || option->type == OPTION_RANK || !sidebar_is_text(option);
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
    sidebar_go(x, x->sidebar.cursor, x->sidebar.editing);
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
    struct sidebar *s = &x->sidebar;
    if (field.column >= 0 && motion != MOTION_LEFT) {
        tick(x, field.column);
    } else if (field.option->type == OPTION_SELECT) {
        s->cursor -= field.column + 1;
        s->boxes_open = motion == MOTION_RIGHT || (motion != MOTION_LEFT && !s->boxes_open);
    } else if (has_choices(field.option) &&
               (motion != MOTION_ENTER || !sidebar_is_text(field.option))) {
        cycle(x, field.option, motion == MOTION_LEFT ? -1 : 1);
    } else {
        s->editing = true;
    }
}

void sidebar_move(struct explorer *x, enum motion motion)
{
    struct field fields[MOST_FIELDS];
    if (motion <= MOTION_LAST)
        sidebar_go(x, motion_in_list(x, motion, x->sidebar.cursor, sidebar_fields(x, fields)),
                   false);
    else if (motion <= MOTION_TOGGLE || motion == MOTION_ENTER)
        change_field(x, motion);
}

/* A field that was reached with j or k leaves these to the bindings until typing begins. */
static bool is_left_to_bindings(const struct key *key)
{
    return key->type == KEY_TYPED && (!key->text[0] || strchr("jkoq?: ", key->text[0])) &&
           !key_is(key, "Backspace");
}

static bool edit_field(struct explorer *x, const struct option *option, const struct key *key)
{
    if (key_is(key, "Enter")) {
        if (option->type == OPTION_PATH)
            apply_text(x, option);
        x->focus = x->sidebar.problem ? PANE_OPTIONS : PANE_MAIN;
        return true;
    }
    enum edit edit = editor_key(&x->sidebar.editor, key);
    if (edit == EDIT_CHANGED && option->type != OPTION_PATH) /* a half-typed path is not loaded */
        apply_text(x, option);
    return edit != EDIT_IGNORED;
}

bool sidebar_key(struct explorer *x, const struct key *key)
{
    const struct option *option = current_field(x).option;
    if (key_is(key, "Up") || key_is(key, "Down")) {
        sidebar_move(x, key_is(key, "Up") ? MOTION_UP : MOTION_DOWN);
        x->sidebar.editing = sidebar_is_text(current_field(x).option);
        return true;
    }
    bool cycles = has_choices(option) &&
                  (key_is(key, "Left") || key_is(key, "Right") || key_is(key, "Space"));
    if (!sidebar_is_text(option) || cycles || (!x->sidebar.editing && is_left_to_bindings(key)))
        return false;
    x->sidebar.editing = true;
    return edit_field(x, option, key);
}

void act_filter(struct explorer *x, int unused, char *none)
{
    (void)unused, (void)none;
    struct field fields[MOST_FIELDS];
    x->sidebar.boxes_open = false;
    size_t index = sidebar_fields(x, fields) - 1;
    while (fields[index].option != option_find("show_name_regexes"))
        index--;
    if (x->tab >= VIEW_COUNT)
        explorer_show_tab(x, x->query.view);
    x->open[PANE_OPTIONS] = true;
    x->focus = PANE_OPTIONS;
    sidebar_go(x, index, true);
}
