/* `opscope run`: runs a program with the recorder in each of its Python processes, and opens what
 * that leaves. The other half is src/python/opscope_recorder/process.py. */
#include "cli/command.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/embedded.h"
#include "base/input.h"
#include "base/text.h"
#include "capture/response.h"
#include "cli/child.h"

struct run {
    const char *logdir;
    int64_t skip, steps;
    bool stop, on_signal, memory;

    struct run_folder folder;
    char *mailbox; /* a private folder that holds the recorder, and what it has to say */
    int request_fd;
};

enum { MOST_STEPS = 1000000000, OPEN_FOLDERS = 8 };

static const struct flag flags[] = {
    {"logdir", "DIR", "Save under DIR/plugins/profile (opscope-logs)",
     FLAG_TEXT(struct run, logdir)},
    {"skip", "N", "The steps of the warm-up (6)", FLAG_NUMBER(struct run, skip, 0, MOST_STEPS)},
    {"steps", "N", "The steps to record (5)", FLAG_NUMBER(struct run, steps, 1, MOST_STEPS)},
    {"stop", NULL, "End the program once they are recorded", FLAG_BOOLEAN(struct run, stop)},
    {"on_signal", NULL, "Record only at each SIGUSR1", FLAG_BOOLEAN(struct run, on_signal)},
    {"memory", NULL, "Record allocations too", FLAG_BOOLEAN(struct run, memory)},
    {0},
};

/* Valid until the next call. */
static const char *in_mailbox(const struct run *run, const char *folder, const char *name)
{
    static char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s%s", run->mailbox, folder, name);
    return path;
}

/* The recorder comes out of this program, so that it suits any interpreter and needs no installing.
 */
static bool unpack_recorder(const struct run *run, struct error *error)
{
    static const char package[] = "opscope_recorder/";
    bool ok = !mkdir(in_mailbox(run, package, ""), S_IRWXU) || error_system(error, run->mailbox);
    for (const struct embedded *file = recorder_files; ok && file->name; file++) {
        const char *folder = strcmp(file->name, "sitecustomize.py") ? package : "";
        FILE *out = fopen(in_mailbox(run, folder, file->name), "we");
        ok = out && fwrite(file->data, 1, file->size, out) == file->size;
        ok = (out && !fclose(out) && ok) || error_system(error, run->mailbox);
    }
    return ok;
}

static bool prepare(struct run *run, struct error *error)
{
    if (!run_folder_make(&run->folder, run->logdir, NULL, error))
        return false;
    const char *temporary = getenv("TMPDIR"), *path = getenv("PYTHONPATH");
    bool usable = temporary && *temporary == '/' && !strchr(temporary, ':');
    char *mailbox = xasprintf("%s/opscope-XXXXXX", usable ? temporary : "/tmp");
    if (!(run->mailbox = mkdtemp(mailbox))) {
        error_system(error, mailbox);
        free(mailbox);
        return false;
    }
    if (!unpack_recorder(run, error))
        return false;
    if (run->on_signal)
        run->request_fd = open(in_mailbox(run, "", "requests"),
                               O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, S_IRUSR | S_IWUSR);
    char *paths = xasprintf("%s%s%s", mailbox, path && *path ? ":" : "", path ? path : "");
    char *settings = xasprintf("%" PRId64 " %" PRId64 " %d %d %d %s", run->skip, run->steps,
                               run->stop, run->on_signal, run->memory, run->folder.absolute);
    setenv("PYTHONPATH", paths, true);
    setenv("OPSCOPE_RUN", settings, true);
    free(paths);
    free(settings);
    return true;
}

PRINTF(1) static void say(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&text, format, arguments) < 0)
        alloc_failed();
    va_end(arguments);
    struct error note;
    error_set(&note, "%s", text);
    print_failure(&note);
    free(text);
}

/* Says each distinct line of a file in the mailbox. False if there is none. */
static bool relay(const struct run *run, const char *name)
{
    struct input in;
    struct error absent;
    if (!input_open(&in, in_mailbox(run, "", name), NULL, &absent))
        return false;
    struct memo said = {0};
    for (char *line; (line = input_line(&in)); free(line)) {
        size_t known = memo_count(&said), length = strcspn(line, "\n");
        if (memo_add(&said, line, length) > known)
            say("%.*s", (int)length, line);
    }
    memo_free(&said);
    input_close(&in);
    return true;
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *walk)
{
    (void)info, (void)type, (void)walk;
    return remove(path) && errno != ENOENT;
}

static void remove_tree(const char *path)
{
    nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

/* Counts a folder's files, and moves them unless `to` is NULL. What is hidden was left half done or
 * is outranked, and with `tidy` is removed. */
static size_t gather(const char *folder, const char *to, bool tidy)
{
    size_t count = 0;
    DIR *listing = opendir(folder);
    for (struct dirent *entry; listing && (entry = readdir(listing));) {
        const char *name = entry->d_name;
        char *path = xasprintf("%s/%s", to ? to : folder, name);
        count += *name != '.';
        if (to && *name != '.')
            renameat(dirfd(listing), name, AT_FDCWD, path);
        else if (tidy && *name == '.' && name[strspn(name, ".")])
            remove_tree(path);
        free(path);
    }
    if (listing)
        closedir(listing);
    return count;
}

/* Each SIGUSR1 after the first makes a folder with the next number. */
static char *last_folder(const struct run *run)
{
    char *last = xstrdup(run->folder.path);
    for (int number = 2; run->on_signal; number++) {
        char *next = xasprintf("%s_%d", run->folder.path, number);
        bool exists = !access(next, F_OK);
        free(exists ? last : next);
        if (!exists)
            break;
        last = next;
    }
    return last;
}

static const char *why_nothing(const struct run *run, int ending)
{
    if (access(in_mailbox(run, "", "started"), F_OK))
        return "the command started no Python, or one that ignores or replaces PYTHONPATH";
    if (run->on_signal)
        return "no step followed a SIGUSR1";
    return WIFSIGNALED(ending)
               ? "the program was killed before its first steps were written"
               : "the program took no step, and left by os._exit or ran no line of its own";
}

/* Says what became of the recording. Gives its folder, or NULL if there is none. */
static char *collect(const struct run *run, int ending)
{
    const char *folder = run->folder.absolute;
    char *stepless = xasprintf("%s/.stepless", folder);
    bool said = relay(run, "notes");
    if (!gather(folder, NULL, false) && gather(stepless, folder, false))
        relay(run, "stepless");
    free(stepless);
    if (gather(folder, NULL, true))
        return last_folder(run);
    say("nothing was recorded%s%s", said ? "" : ": ", said ? "" : why_nothing(run, ending));
    return NULL;
}

/* Standard output is the program's, so a summary goes to standard error. */
static void show(struct args *args, const char *folder, int ending)
{
    say("saved in %s", folder);
    bool attended = tcgetpgrp(STDOUT_FILENO) == getpgrp() &&
                    (!WIFSIGNALED(ending) || WTERMSIG(ending) == SIGINT);
    if (!attended && !args->script)
        dup2(STDERR_FILENO, STDOUT_FILENO);
    struct command opening = {.print = print_summary, .explores = attended || args->script};
    args->command = &opening;
    args->operands.n = 0;
    vec_push(&args->operands, folder);
    struct error error;
    if (!command_open(args, &error))
        print_failure(&error);
    args->command = &no_command;
}

static bool run_program(struct args *args, struct error *error)
{
    struct run run = {"opscope-logs", .skip = 6, .steps = 5, .request_fd = -1};
    struct query query; /* a wrong option must not cost a run */
    query_init(&query, DIALECT_NATIVE);
    if (!args_read_flags(args, &run, error) || !args_apply(args, &query, error))
        return false;
    if (!args->operands.n)
        return error_usage(error, "name the program to run, as in: opscope run -- python train.py");
    vec_push(&args->operands, NULL);
    struct error obstacle;
    bool recording = prepare(&run, &obstacle);
    if (recording && run.on_signal && isatty(STDERR_FILENO))
        say("to record, send: kill -USR1 %ld", (long)getpid());
    int ending = 0;
    bool ran = child_run((char *const *)args->operands.v, run.request_fd, &ending, error);
    command_handle_signals();
    signal(SIGPIPE, SIG_IGN); /* whatever becomes of the summary, the status is the program's */
    if (ran && !recording)
        say("nothing was recorded: %s", obstacle.text);
    char *folder = ran && recording ? collect(&run, ending) : NULL;
    if (run.mailbox)
        remove_tree(run.mailbox);
    free(run.mailbox);
    run_folder_free(&run.folder);
    if (folder)
        show(args, folder, ending);
    free(folder);
    if (ran)
        child_end_alike(ending);
    return false;
}

const struct command run_command = {
    "run",
    "-- PROGRAM [ARGUMENT...]",
    "Record a few steps of a PyTorch, JAX or Keras program",
    flags,
    run_program,
    .wraps_program = true,
};
