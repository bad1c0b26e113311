/* What every unit test needs: cmocka, a seeded generator, and a few more assertions. */
#pragma once

#include "base/error.h"
#include "base/text.h"

#include <setjmp.h>

#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))

#define RUN_TESTS(...)                                                                             \
    int main(void)                                                                                 \
    {                                                                                              \
        const struct CMUnitTest tests[] = {__VA_ARGS__};                                           \
        return cmocka_run_group_tests(tests, NULL, NULL);                                          \
    }

#define BYTES(...)                                                                                 \
    ((struct bytes){(const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__})})

/* The same sequence on every machine, so that a failure repeats. */
uint64_t random_next(uint64_t *seed);
uint64_t random_below(uint64_t *seed, uint64_t limit);

/* Pairs of hex digits; spaces between them are ignored. */
void buffer_hex(struct buffer *out, const char *hex);

/* These three free their first argument. */
void assert_text(char *text, const char *expected);
void assert_no_error(struct error *error);
void assert_error_says(struct error *error, const char *words);
void assert_contains(const char *text, const char *words);
