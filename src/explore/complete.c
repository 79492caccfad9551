/* Completion on the explorer's command line. */
#include "base/text.h"
#include "explore/actions.h"
#include "explore/export.h"
#include "explore/themes.h"
#include "query/language.h"

static void offer(const char *word, const char *typed, text_vec *candidates)
{
    if (text_starts(word, typed))
        vec_push(candidates, xstrdup(word));
}

size_t action_complete(const char *line, text_vec *candidates)
{
    const char *space = strrchr(line, ' '), *word = space ? space + 1 : line;
    char *name = xstrndup(line, strcspn(line, " "));
    const struct action *action = space ? action_find(name) : NULL;
    bool first_argument = space == line + strlen(name);
    free(name);
    if (!space || (action && action->run == act_bind && !first_argument)) {
        for (action = actions; action->name; action++)
            if (action->run)
                offer(action->name, word, candidates);
    } else if (!action) {
        return 0;
    } else if (action->run == act_set || action->run == act_view) {
        return language_complete(line, candidates);
    } else if (action->run == act_export && first_argument) {
        for (const struct export_format *format = export_formats; format->name; format++)
            offer(format->name, word, candidates);
    } else if (action->run == act_export || action->run == act_compare) {
        editor_complete_file(word, candidates);
    } else if (!strcmp(action->name, "theme")) {
        for (const struct embedded *theme = theme_files; theme->name; theme++)
            offer(theme->name, word, candidates);
    }
    return word - line;
}
