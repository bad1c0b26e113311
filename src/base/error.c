#include "base/error.h"

#include <errno.h>

#define FORMATTED(format)                                                                          \
    ({                                                                                             \
        va_list arguments_;                                                                        \
        va_start(arguments_, format);                                                              \
        char *text_ = xvasprintf(format, arguments_);                                              \
        va_end(arguments_);                                                                        \
        text_;                                                                                     \
    })

#undef error_new
#undef error_usage
#undef error_errno
#undef error_wrap

static struct error *error_make(char *message, bool is_usage)
{
    struct error *error = xmalloc(sizeof *error);
    *error = (struct error){message, ERROR_OTHER, .is_usage = is_usage};
    return error;
}

struct error *error_new(const char *format, ...)
{
    return error_make(FORMATTED(format), false);
}

struct error *error_usage(const char *format, ...)
{
    return error_make(FORMATTED(format), true);
}

struct error *error_errno(const char *format, ...)
{
    int cause = errno;
    SCOPED(heap) char *what = FORMATTED(format);
    struct error *error = error_make(xasprintf("%s: %s", what, strerror(cause)), false);
    error->lacks_space = cause == ENOSPC || cause == EDQUOT;
    return error;
}

struct error *error_wrap(struct error *error, const char *format, ...)
{
    SCOPED(heap) char *context = FORMATTED(format);
    SCOPED(heap) char *cause = error->message;
    error->message = xasprintf("%s: %s", context, cause);
    return error;
}

struct error *error_advise_on_space(struct error *error, const char *remedy)
{
    if (error && error->lacks_space) {
        SCOPED(heap) char *cause = error->message;
        error->message = xasprintf("%s; %s", cause, remedy);
        error->lacks_space = false;
    }
    return error;
}

const char *error_kind_key(enum error_kind kind)
{
    static const char *const keys[] = {
        [ERROR_INCOMPARABLE] = "incomparable", [ERROR_INCOMPLETE] = "incomplete"};
    return keys[kind];
}

void error_free(struct error *error)
{
    if (error)
        free(error->message);
    free(error);
}

bool succeeded(struct error *error)
{
    bool fine = !error;
    error_free(error);
    return fine;
}
