/* The machine that Sonde runs on, for telling whether a recording was made here. */
#pragma once

#include "base/buffer.h"

bool host_has_name(const char *name);
/* Whether the running kernel, or its driver if that is not NULL, has this GNU build id. */
bool host_kernel_has_build_id(const char *driver, struct bytes build_id);
bool host_driver_is_at(const char *driver, uint64_t runtime_addr);
/* As /proc/kallsyms has them. */
void host_kernel_symbols(struct buffer *out);
/* The image that the kernel maps into this process; empty if there is none. */
struct bytes host_vdso(void);
/* Whether it is a plain file, and no link, of this user or of root. */
bool host_file_is_trusted(const char *path);
/* A generation of 0, or one that the file system does not tell, matches any. */
bool host_file_has_inode(const char *path, uint64_t inode, uint32_t generation);
