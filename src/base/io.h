/* The few POSIX calls that the collector and the host both need. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#include <sys/types.h>

#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_SECOND UINT64_C(1000000000)

uint64_t monotonic_ns(void);
/* Since 1970. */
uint64_t wall_clock_ns(void);
void sleep_ns(uint64_t duration_ns);

/* False with errno set. */
bool fd_write_all(int fd, struct bytes bytes);
/* Appends what one read gives, up to `limit`, and returns as read does. */
ssize_t fd_read_some(int fd, struct buffer *out, size_t limit);
/* Writes what fits and consumes it. False if the descriptor is broken, not if it is full. */
bool fd_write_some(int fd, struct buffer *pending);
/* After a read that gave `result`: whether more may come. */
bool read_may_continue(ssize_t result);
void fd_set_nonblocking(int fd);
MUST_USE struct error *file_read(const char *path, struct buffer *out);
/* The whole text, or NULL if it cannot be read. */
char *file_read_text(const char *path);
/* Removes a file, or a directory and its contents. Follows no link. */
void tree_remove(const char *path);
