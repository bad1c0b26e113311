#include "base/memory.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

static void *checked(void *memory)
{
    if (!memory) {
        fputs("sonde: out of memory\n", stderr);
        _exit(1);
    }
    return memory;
}

void *xmalloc(size_t size)
{
    return checked(malloc(size ? size : 1));
}

void *xcalloc(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size ? size : 1));
}

void *xreallocarray(void *memory, size_t count, size_t size)
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total))
        return checked(NULL);
    return checked(realloc(memory, total ? total : 1));
}

void *xmemcopy(const void *memory, size_t size)
{
    void *copy = xmalloc(size);
    return size ? memcpy(copy, memory, size) : copy;
}

char *xstrdup(const char *text)
{
    return checked(strdup(text));
}

char *xstrndup(const char *text, size_t length)
{
    return checked(strndup(length ? text : "", length));
}

char *xvasprintf(const char *format, va_list arguments)
{
    char *text;
    return checked(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *xasprintf(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = xvasprintf(format, arguments);
    va_end(arguments);
    return text;
}

void fd_cleanup(int *fd)
{
    int saved = errno;
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    errno = saved;
}
