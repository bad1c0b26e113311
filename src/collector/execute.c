#include "collector/execute.h"

#include "base/io.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define DEFAULT_PATH "/usr/local/bin:/usr/bin:/bin"

/* The shells' own test: a binary has a NUL byte in its first line. */
static bool is_script(const char *path)
{
    char start[128] = "";
    SCOPED(fd) int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = read(fd, start, sizeof start - 1);
    size_t line_length = strcspn(start, "\n");
    return size >= 0 && !text_starts_with(start, "\177ELF") &&
           (line_length == (size_t)size || start[line_length] == '\n');
}

static void execute_script(const char *path, const string_list *arguments)
{
    SCOPED(string_list) string_list words = {0};
    string_list_add(&words, "sh");
    string_list_add(&words, "--");
    string_list_add(&words, path);
    for (size_t i = 1; i < arguments->count; i++)
        string_list_add(&words, arguments->items[i]);
    execv("/bin/sh", words.items);
}

static struct execute_failure execute_file(const char *path, const string_list *arguments)
{
    execv(path, arguments->items);
    int cause = errno;
    if (cause == ENOEXEC && is_script(path)) {
        execute_script(path, arguments);
        cause = ENOENT;
    }
    return (struct execute_failure){cause, access(path, F_OK) == 0};
}

struct execute_failure execute(const char *name, const string_list *arguments)
{
    if (strchr(name, '/'))
        return execute_file(name, arguments);
    struct execute_failure first = {ENOENT, false};
    const char *setting = getenv("PATH");
    SCOPED(heap) char *directories = xstrdup(setting ? setting : DEFAULT_PATH);
    for (char *rest = directories, *directory; *name && (directory = strsep(&rest, ":"));) {
        SCOPED(heap) char *path = xasprintf("%s/%s", *directory ? directory : ".", name);
        struct execute_failure failure = execute_file(path, arguments);
        /* A directory that may not be searched says nothing about the program. */
        if (!failure.was_found)
            continue;
        if (failure.cause != EACCES && failure.cause != ENOENT)
            return failure;
        if (!first.was_found)
            first = failure;
    }
    return first;
}
