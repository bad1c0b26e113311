#include "base/memory.h"

#include <errno.h>
#include <malloc.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LARGE_SIZE = 4 << 20 };

static void *checked(void *memory)
{
    if (!memory) {
        fputs("sonde: out of memory\n", stderr);
        _exit(1);
    }
    return memory;
}

/* With small pages, a large table costs more in faults and TLB misses than in the work on it. */
static void *prepared(void *memory, size_t size)
{
    checked(memory);
#ifdef WANTS_HUGE_PAGES
    if (size >= LARGE_SIZE) {
        /* From its first page to its last, or the mapping would split and realloc have to copy. */
        size_t lead = (uintptr_t)memory % (size_t)sysconf(_SC_PAGESIZE);
        madvise((char *)memory - lead, lead + malloc_usable_size(memory), MADV_HUGEPAGE);
    }
#else
    (void)size;
#endif
    return memory;
}

void *xmalloc(size_t size)
{
    return prepared(malloc(size ? size : 1), size);
}

void *xcalloc(size_t count, size_t size)
{
    return prepared(calloc(count ? count : 1, size ? size : 1), count * size);
}

void *xreallocarray(void *memory, size_t count, size_t size)
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total))
        return checked(NULL);
    return prepared(realloc(memory, total ? total : 1), total);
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
