/* How the C library's allocator deals with the system. */
#pragma once

/* Tables of a few megabytes then take each other's place; larger ones go back to the system. */
void heap_keep_medium_blocks(void);
/*
 * For a program that makes and drops large tables again and again: fresh pages cost more than the
 * work on them. Call it before any thread starts.
 */
void heap_keep_freed_memory(void);
