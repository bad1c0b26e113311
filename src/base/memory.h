/* Allocation that cannot fail, and scope guards that give each object one owner. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define MUST_USE __attribute__((warn_unused_result))
#define NEVER_NULL __attribute__((returns_nonnull))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
/* The three-way result that qsort wants, without the overflow of a subtraction. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Releases the variable when its scope ends, through KIND_cleanup. */
#define SCOPED(kind) __attribute__((cleanup(kind##_cleanup)))
/* Moves a pointer out of a scoped variable. */
#define TAKE(pointer)                                                                              \
    ({                                                                                             \
        __typeof__(pointer) taken_ = (pointer);                                                    \
        (pointer) = NULL;                                                                          \
        taken_;                                                                                    \
    })
#define DEFINE_CLEANUP(kind, type, release)                                                        \
    static inline void kind##_cleanup(__typeof__(type) *variable)                                  \
    {                                                                                              \
        if (*variable)                                                                             \
            release(*variable);                                                                    \
    }

NEVER_NULL void *xmalloc(size_t size);
NEVER_NULL void *xcalloc(size_t count, size_t size);
NEVER_NULL void *xreallocarray(void *memory, size_t count, size_t size);
NEVER_NULL void *xmemcopy(const void *memory, size_t size);
NEVER_NULL char *xstrdup(const char *text);
NEVER_NULL char *xstrndup(const char *text, size_t length);
NEVER_NULL char *xasprintf(const char *format, ...) PRINTF_LIKE(1, 2);
NEVER_NULL char *xvasprintf(const char *format, va_list arguments) PRINTF_LIKE(1, 0);

/* For any pointer that free() releases. */
static inline void heap_cleanup(void *variable)
{
    void *memory;
    memcpy(&memory, variable, sizeof memory);
    free(memory);
}

/* Closes the descriptor, if it is one, and sets it to -1. Keeps errno. */
void fd_cleanup(int *fd);

static inline int fd_take(int *fd)
{
    int taken = *fd;
    *fd = -1;
    return taken;
}
