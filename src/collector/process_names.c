#include "collector/process_names.h"

#include "base/io.h"
#include "collector/procfs.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

/* Where the kernel cuts a command's name. */
enum { COMM_LENGTH = 15 };

void process_arguments(uint32_t pid, string_list *arguments)
{
    enum { READ_LIMIT = 32 << 10 };
    SCOPED(heap) char *path = xasprintf("/proc/%u/cmdline", pid);
    SCOPED(fd) int fd = open(path, O_RDONLY | O_CLOEXEC);
    SCOPED(buffer) struct buffer words = {0};
    if (fd < 0 || fd_read_some(fd, &words, READ_LIMIT) <= 0)
        return;
    size_t size = words.size;
    SCOPED(heap) char *text = buffer_take_text(&words);
    for (size_t at = 0; at < size; at += strlen(text + at) + 1)
        if (text[at])
            string_list_add(arguments, text + at);
}

static char *executable_of(uint32_t pid)
{
    static const char deleted[] = " (deleted)";
    SCOPED(heap) char *link = xasprintf("/proc/%u/exe", pid);
    char path[PATH_MAX] = {0};
    if (readlink(link, path, sizeof path - 1) <= 0)
        return NULL;
    return xstrndup(path, strlen(path) - (text_ends_with(path, deleted) ? strlen(deleted) : 0));
}

/* With any version after its name, as in python3.11. */
static bool is_interpreter(const char *path)
{
    static const char *const interpreters[] = {
        "sh",   "ash",  "bash", "dash",   "ksh", "zsh",    "python", "pypy",  "perl",
        "ruby", "node", "java", "nodejs", "lua", "luajit", "php",    "tclsh", "Rscript"};
    const char *name = path_base_name(path);
    SCOPED(heap) char *stem = xstrndup(name, strcspn(name, "0123456789"));
    FOR_EACH_IN_ARRAY (interpreter, interpreters)
        if (text_equal(stem, *interpreter))
            return true;
    return false;
}

static bool takes_value(const char *option)
{
    static const char *const options[] = {"-W", "-X", "-o", "-cp", "-classpath", "--require"};
    FOR_EACH_IN_ARRAY (known, options)
        if (text_equal(option, *known))
            return true;
    return false;
}

/* NULL if there is none, as when -c gives the code itself. */
static const char *first_operand(const string_list *arguments)
{
    for (size_t i = 1; i < arguments->count; i++) {
        const char *word = arguments->items[i];
        if (*word != '-')
            return word;
        if (word[1] != '-' && strlen(word) <= strlen("-euxc") && text_ends_with(word, "c"))
            return NULL;
        i += takes_value(word);
    }
    return NULL;
}

static bool is_cut_to(const char *path, const char *comm)
{
    return strncmp(path_base_name(path), comm, COMM_LENGTH) == 0;
}

static void list_paths(uint32_t pid, const char *comm, string_list *paths)
{
    SCOPED(string_list) string_list arguments = {0};
    process_arguments(pid, &arguments);
    char *executable = executable_of(pid);
    if (executable)
        string_list_take(paths, executable);
    if (!arguments.count)
        return;
    const char *program = arguments.items[0], *operand = first_operand(&arguments);
    string_list_add(paths, program);
    /* Whatever the interpreter, a script that starts with #! gives the command its name. */
    if (operand &&
        (is_interpreter(program) || (is_cut_to(operand, comm) && !is_cut_to(program, comm))))
        string_list_add(paths, operand);
}

static bool is_same_file(uint32_t pid, const char *path_there, const char *path_here)
{
    SCOPED(heap)
    char *path = xasprintf("/proc/%u/%s/%s", pid, *path_there == '/' ? "root" : "cwd", path_there);
    struct stat here, there;
    return stat(path_here, &here) == 0 && stat(path, &there) == 0 && here.st_ino == there.st_ino &&
           here.st_dev == there.st_dev;
}

bool process_has_name(uint32_t pid, const char *name)
{
    SCOPED(heap) char *comm = procfs_line("/proc/%u/comm", pid);
    if (!comm || text_equal(comm, name))
        return comm != NULL;
    SCOPED(string_list) string_list paths = {0};
    list_paths(pid, comm, &paths);
    bool is_path = strchr(name, '/'), knows_whole_comm = false;
    FOR_EACH (path, &paths) {
        if (is_path ? text_equal(*path, name) || is_same_file(pid, *path, name)
                    : text_equal(path_base_name(*path), name))
            return true;
        knows_whole_comm |= is_cut_to(*path, comm);
    }
    return !is_path && !knows_whole_comm && is_cut_to(name, comm);
}
