/* An empty working directory and an empty cache for one test. */
#pragma once

#include "os/file.h"
#include "support_test.h"

#define SCRATCH_TEST(name) cmocka_unit_test_setup_teardown(name, scratch_enter, scratch_leave)

int scratch_enter(void **state);
int scratch_leave(void **state);

void write_text(const char *path, const char *text);
