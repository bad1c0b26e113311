/* A function that can fail returns an error or NULL. Each layer adds what only it knows. */
#pragma once

#include "base/memory.h"

struct error {
    char *message;
    bool is_usage; /* the command line was wrong, as opposed to the world */
};

MUST_USE NEVER_NULL struct error *error_new(const char *format, ...) PRINTF_LIKE(1, 2);
MUST_USE NEVER_NULL struct error *error_usage(const char *format, ...) PRINTF_LIKE(1, 2);
/* Appends the text of the current errno. */
MUST_USE NEVER_NULL struct error *error_errno(const char *format, ...) PRINTF_LIKE(1, 2);
/* Puts a context before the message. */
MUST_USE NEVER_NULL struct error *error_wrap(struct error *error, const char *format, ...)
    PRINTF_LIKE(2, 3);
void error_free(struct error *error);
DEFINE_CLEANUP(error, struct error *, error_free)

/* For a step whose failure has a fallback: frees the error and says whether there was none. */
bool succeeded(struct error *error);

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
