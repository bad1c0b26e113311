/* A function that can fail returns an error or NULL. Each layer adds what only it knows. */
#pragma once

#include "base/memory.h"

/* The failures that a caller treats apart from the rest. */
enum error_kind {
    ERROR_OTHER,
    ERROR_INCOMPARABLE, /* a difference between some runs would mislead */
    ERROR_INCOMPLETE,   /* the same, for a reason that the user may overrule */
};

struct error {
    char *message;
    enum error_kind kind;
    bool is_usage;    /* the command line was wrong, as opposed to the world */
    bool lacks_space; /* a disk or quota is full, and the message has no remedy yet */
};

MUST_USE NEVER_NULL struct error *error_new(const char *format, ...) PRINTF_LIKE(1, 2);
MUST_USE NEVER_NULL struct error *error_usage(const char *format, ...) PRINTF_LIKE(1, 2);
/* Appends the text of the current errno. */
MUST_USE NEVER_NULL struct error *error_errno(const char *format, ...) PRINTF_LIKE(1, 2);
/* Puts a context before the message. */
MUST_USE NEVER_NULL struct error *error_wrap(struct error *error, const char *format, ...)
    PRINTF_LIKE(2, 3);
/* Appends the remedy if the error is for lack of space. It passes NULL and other errors on. */
MUST_USE struct error *error_advise_on_space(struct error *error, const char *remedy);
/* As JSON names it; NULL for ERROR_OTHER. */
const char *error_kind_key(enum error_kind kind);
void error_free(struct error *error);
DEFINE_CLEANUP(error, struct error *, error_free)

/* For a step whose failure has a fallback: frees the error and says whether there was none. */
bool succeeded(struct error *error);

/* clang's analyzer does not yet believe NEVER_NULL, and would follow failures as successes. */
#ifdef __clang_analyzer__
static inline struct error *error_certain(struct error *error)
{
    if (!error)
        abort();
    return error;
}
#define error_new(...) error_certain(error_new(__VA_ARGS__))
#define error_usage(...) error_certain(error_usage(__VA_ARGS__))
#define error_errno(...) error_certain(error_errno(__VA_ARGS__))
#define error_wrap(...) error_certain(error_wrap(__VA_ARGS__))
#endif

#define TRY(call)                                                                                  \
    do {                                                                                           \
        struct error *tried_ = (call);                                                             \
        if (tried_)                                                                                \
            return tried_;                                                                         \
    } while (0)

#define TRY_WHILE(call, ...)                                                                       \
    do {                                                                                           \
        struct error *tried_ = (call);                                                             \
        if (tried_)                                                                                \
            return error_wrap(tried_, __VA_ARGS__);                                                \
    } while (0)
