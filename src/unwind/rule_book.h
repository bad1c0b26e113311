/* Chooses the rule for an address of one module, from the best source that has one. */
#pragma once

#include "image/tables.h"
#include "unwind/rule.h"

struct rule_book;

/* The tables must outlive the book. `is_musl` says that this C library starts threads without
 * tables. */
struct rule_book *rule_book_open(const struct module_tables *tables, bool is_musl);
void rule_book_close(struct rule_book *book);

/* Where a frame stands. A return address follows a call; an interrupted pc does not. */
struct frame_place {
    uint64_t elf_addr;
    bool follows_call;
    bool is_thumb; /* known only after a call */
};

/* The rule's restores live in the arena. */
struct rule rule_book_find(struct rule_book *book, struct frame_place where, struct arena *arena);
struct rule rule_keep(const struct rule_draft *draft, struct arena *arena);
/* For generated code, where the frame pointer must be trusted. */
struct rule frame_pointer_rule(const struct arch *arch, struct arena *arena);
/* The register that holds the frame pointer, or -1. */
int frame_pointer_register(const struct arch *arch);
