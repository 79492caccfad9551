#include "capture/run_folder.h"

#include <errno.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"

static bool make(struct run_folder *folder, const char *path)
{
    if (mkdir(path, 0777))
        return false;
    vec_push(&folder->made, xstrdup(path));
    return true;
}

static bool make_with_parents(struct run_folder *folder, const char *path, struct error *error)
{
    bool ok = true;
    for (const char *end = path; ok && *end;) {
        end = strchrnul(end + 1, '/');
        char *part = xstrndup(path, end - path);
        ok = make(folder, part) || errno == EEXIST ||
             error_set(error, "%s: %s; give another --logdir", part, strerror(errno));
        free(part);
    }
    return ok;
}

static bool make_named(struct run_folder *folder, const char *root, char *session)
{
    free(folder->session);
    free(folder->path);
    folder->session = session;
    folder->path = xasprintf("%s/%s", root, session);
    return make(folder, folder->path);
}

static bool make_timed(struct run_folder *folder, const char *root)
{
    char now[32];
    struct tm local;
    strftime(now, sizeof now, "%F_%T", localtime_r(&(time_t){time(NULL)}, &local));
    bool ok = make_named(folder, root, xstrdup(now));
    for (int serial = 2; !ok && errno == EEXIST; serial++)
        ok = make_named(folder, root, xasprintf("%s_%d", now, serial));
    return ok;
}

static bool make_run(struct run_folder *folder, const char *root, const char *session,
                     struct error *error)
{
    if (session ? make_named(folder, root, xstrdup(session)) : make_timed(folder, root))
        return true;
    return error_set(error, "%s: %s; give another %s", folder->path, strerror(errno),
                     errno == EEXIST ? "--session_id" : "--logdir");
}

bool run_folder_make(struct run_folder *folder, const char *logdir, const char *session,
                     struct error *error)
{
    *folder = (struct run_folder){0};
    if (!*logdir)
        return error_usage(error, "--logdir needs a folder");
    if (strstr(logdir, "://"))
        return error_usage(error,
                           "--logdir takes a local folder; to have the server write to "
                           "%s, give it as --repository_root",
                           logdir);
    if (session && (!*session || strchr(session, '/')))
        return error_usage(error, "--session_id takes a plain name, not '%s'", session);
    char *root = xasprintf("%s%splugins/profile", logdir, text_ends(logdir, "/") ? "" : "/");
    bool ok = make_with_parents(folder, root, error) && make_run(folder, root, session, error) &&
              ((folder->root = realpath(root, NULL)) || error_system(error, root));
    if (ok)
        folder->absolute = xasprintf("%s/%s", folder->root, folder->session);
    free(root);
    return ok;
}

void run_folder_free(struct run_folder *folder)
{
    for (size_t i = folder->made.n; i--;)
        rmdir(folder->made.v[i]);
    text_vec_free(&folder->made);
    free(folder->path);
    free(folder->absolute);
    free(folder->root);
    free(folder->session);
}
