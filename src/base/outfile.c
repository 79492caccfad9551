#include "base/outfile.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

struct file_identity {
    dev_t device;
    ino_t inode;
};

static VEC(struct file_identity) inputs;
static pthread_mutex_t inputs_lock = PTHREAD_MUTEX_INITIALIZER;
/* Past this many at once, a temporary file is merely not cleared away after a signal. */
static _Atomic(char *) temporaries[256];

static void protect(const struct stat *info)
{
    pthread_mutex_lock(&inputs_lock);
    if (S_ISREG(info->st_mode))
        vec_push(&inputs, (struct file_identity){info->st_dev, info->st_ino});
    pthread_mutex_unlock(&inputs_lock);
}

void outfile_protect(int fd)
{
    struct stat info;
    if (!fstat(fd, &info))
        protect(&info);
}

static bool is_input(const struct stat *info)
{
    bool found = false;
    pthread_mutex_lock(&inputs_lock);
    vec_each(input, &inputs)
        found |= input->device == info->st_dev && input->inode == info->st_ino;
    pthread_mutex_unlock(&inputs_lock);
    return found;
}

static void replace_temporary(char *old, char *new)
{
    for (size_t i = 0; i < COUNT_OF(temporaries); i++) {
        char *expected = old;
        if (atomic_compare_exchange_strong(&temporaries[i], &expected, new))
            return;
    }
}

void outfile_abandon_all(void)
{
    for (int folders = 0; folders < 2; folders++) {
        for (size_t i = 0; i < COUNT_OF(temporaries); i++) {
            char *path = temporaries[i];
            if (path)
                (folders ? rmdir : unlink)(path);
        }
    }
}

bool scratch_make(struct scratch *scratch, const char *name)
{
    const char *given = getenv("TMPDIR");
    char *parent = realpath(given && *given ? given : "/tmp", NULL);
    *scratch = (struct scratch){.folder = parent ? xasprintf("%s/opscope-XXXXXX", parent) : NULL};
    free(parent);
    if (!scratch->folder || !mkdtemp(scratch->folder))
        return false;
    scratch->path = xasprintf("%s/%s", scratch->folder, name);
    replace_temporary(NULL, scratch->folder);
    replace_temporary(NULL, scratch->path);
    return true;
}

/* Another program may have left more there than it was asked to. */
void scratch_remove(struct scratch *scratch)
{
    DIR *folder = scratch->path ? opendir(scratch->folder) : NULL;
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        unlinkat(dirfd(folder), entry->d_name, 0);
    if (folder)
        closedir(folder);
    if (scratch->path) {
        rmdir(scratch->folder);
        replace_temporary(scratch->path, NULL);
        replace_temporary(scratch->folder, NULL);
    }
    free(scratch->path);
    free(scratch->folder);
    *scratch = (struct scratch){0};
}

/* Creates a file beside out->path, with the mode of the file it will replace, if any. */
static int open_temporary(struct outfile *out, const struct stat *old)
{
    static atomic_uint serial;
    const char *slash = strrchr(out->path, '/');
    int folder_length = slash ? slash + 1 - out->path : 0, fd;
    do {
        if (out->temporary)
            replace_temporary(out->temporary, NULL);
        free(out->temporary);
        out->temporary =
            xasprintf("%.*s.opscope-%ld-%u", folder_length, out->path, (long)getpid(), serial++);
        replace_temporary(NULL, out->temporary); /* first, for a signal may come as open returns */
        fd = open(out->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    } while (fd < 0 && errno == EEXIST);
    if (fd >= 0 && old)
        fchmod(fd, old->st_mode & 0777);
    return fd;
}

static bool is_stdout(const struct stat *info)
{
    struct stat out;
    return !fstat(STDOUT_FILENO, &out) && out.st_dev == info->st_dev && out.st_ino == info->st_ino;
}

bool outfile_open(struct outfile *out, const char *path, struct error *error)
{
    *out = (struct outfile){.stream = stdout};
    if (!path || !*path || !strcmp(path, "-"))
        return true;
    struct stat info;
    bool exists = !stat(path, &info);
    if (exists && is_input(&info))
        return error_set(error, "%s: is an input, and is not overwritten", path);
    if (exists && is_stdout(&info))
        return true;
    bool direct = exists && !S_ISREG(info.st_mode);
    if (exists && !direct && access(path, W_OK))
        return error_system(error, path);
    /* The rename goes to where a symbolic link points, so that the link stays. */
    out->path = exists && !direct ? realpath(path, NULL) : NULL;
    if (!out->path)
        out->path = xstrdup(path);
    int fd = direct ? open(path, O_WRONLY | O_CLOEXEC) : open_temporary(out, exists ? &info : NULL);
    out->stream = fd < 0 ? NULL : fdopen(fd, "w");
    if (out->stream)
        return true;
    error_system(error, path);
    outfile_discard(out);
    return false;
}

/* A pipe is not tried, for its reader would take that for the end. */
bool outfile_check(const char *path, const char *const *paths, size_t count, struct error *error)
{
    struct stat info;
    if (!stat(path, &info) && !S_ISREG(info.st_mode) && !S_ISDIR(info.st_mode))
        return true;
    for (size_t i = 0; i < count; i++)
        if (!stat(paths[i], &info))
            protect(&info);
    struct outfile out;
    bool ok = outfile_open(&out, path, error);
    outfile_discard(&out);
    return ok;
}

void outfile_discard(struct outfile *out)
{
    if (out->stream && out->stream != stdout)
        fclose(out->stream);
    if (out->temporary) {
        unlink(out->temporary);
        replace_temporary(out->temporary, NULL);
    }
    free(out->temporary);
    free(out->path);
    *out = (struct outfile){0};
}

bool outfile_commit(struct outfile *out, struct error *error)
{
    bool ok = !fflush(out->stream) && !ferror(out->stream);
    if (ok && out->temporary)
        ok = !fsync(fileno(out->stream)) && !rename(out->temporary, out->path);
    if (!ok)
        error_system(error, out->path ? out->path : "standard output");
    outfile_discard(out);
    return ok;
}
