/* Profiles that are written out by hand, and their reports as text. */
#pragma once

#include "profile/builder.h"
#include "query/reports.h"

#define MS UINT64_C(1000000)

/* One thread of a program, with libc, the kernel and a clock. */
void start_profile(struct builder *builder);
/*
 * Names between bars, outermost first. "c:" and "k:" put one in libc and in the kernel,
 * "name@file:line" gives its source, and "outer~inner" inlines one into another.
 */
uint32_t stack_named(struct builder *builder, const char *names);
void add_sample(struct builder *builder, const char *names, uint64_t time_ms, uint64_t value_ms);

char *folded(const struct builder *builder, struct selection selection);
char *csv_of(const struct builder *builder, struct selection selection, report_maker *make,
             const char *keys, const char *columns, size_t limit);
