/* Files and directories on the host. */
#pragma once

#include "base/io.h"
#include "base/text.h"

struct file_status {
    bool is_regular, is_directory;
    unsigned mode;
    uint64_t size, modified_ns, device, inode;
};

/* Follows links. False with errno set. */
bool file_status(const char *path, struct file_status *status);
bool file_exists(const char *path);
bool file_is_regular(const char *path);
bool file_is_directory(const char *path);
bool file_is_searchable(const char *path);
bool file_is_writable(const char *path);
/* Changes whenever the file does. 0 if there is no such file. */
uint64_t file_stamp(const char *path);
/* Refuses devices and pipes, which a path from outside could name. -1 with errno set. */
int file_open_regular(const char *path);

struct file_view {
    struct bytes bytes;
};

MUST_USE struct error *file_view_open(const char *path, struct file_view *view);
/* For a reader who is done with this part: it stays readable, but stops taking up our memory. */
void file_view_pass(const struct file_view *view, struct bytes part);
void file_view_cleanup(struct file_view *view);

/* A file that appears under its name whole, or not at all. */
struct draft {
    char *path; /* NULL once committed or abandoned */
    int fd;
};

MUST_USE struct error *draft_open(struct draft *draft, const char *directory);
MUST_USE struct error *draft_write(struct draft *draft, struct bytes bytes);
MUST_USE struct error *draft_commit(struct draft *draft, const char *path);
void draft_cleanup(struct draft *draft);
/* Removes what killed writers left behind. Call it only while holding the directory's lock. */
void drafts_remove(const char *directory);

MUST_USE struct error *file_replace(const char *path, struct bytes bytes);
/* Replaces `to` by a hard link, or by a copy where there can be none. */
MUST_USE struct error *file_link_or_copy(const char *from, const char *to);
MUST_USE struct error *symlink_replace(const char *target, const char *path);
/* With its parents, all private. */
MUST_USE struct error *directory_make_all(const char *path);
/* False with errno set, to EEXIST if the name is taken. */
bool directory_make_new(const char *path);
/* Never replaces anything. False with errno set. */
bool path_rename_new(const char *from, const char *to);

enum entry_kind { ENTRY_FILE, ENTRY_DIRECTORY, ENTRY_LINK, ENTRY_OTHER };

void directory_each(const char *path,
                    void (*visit)(void *context, const char *name, enum entry_kind kind),
                    void *context);
/* Sorted. */
void directory_names(const char *path, string_list *names);

/* Without links; NULL if the path does not exist. */
char *path_resolve(const char *path);
NEVER_NULL char *path_absolute(const char *path);

/* A lock ends with its descriptor, so a killed process leaves none behind. */
bool fd_lock(int fd, bool waits);
/* Returns the locked descriptor, or -1. */
int path_lock(const char *path, bool waits);
bool path_is_locked(const char *path);
