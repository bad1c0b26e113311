/*
 * An index of the files under one search directory, by name and by build id. It is kept in the
 * cache, and only directories that have changed since are read again.
 */
#pragma once

#include "base/text.h"
#include "os/lock.h"
#include "stream/identity.h"

struct tree_index;

struct tree_index *tree_index_open(const char *root);
/* Saves what it has learned. */
void tree_index_close(struct tree_index *index);

/* Both add paths, shallowest first. Only the second has to look inside files. */
void tree_index_find_name(struct tree_index *index, const char *name, string_list *paths);
void tree_index_find_build_id(struct tree_index *index, const struct identity *build_id,
                              string_list *paths);

/* Several trees, each indexed when first searched. Several threads may search at once. */
struct search_path {
    string_list roots;
    VECTOR(struct tree_index *) indexes;
    struct lock lock;
};

void search_path_find_name(struct search_path *search, const char *name, string_list *paths);
void search_path_find_build_id(struct search_path *search, const struct identity *build_id,
                               string_list *paths);
/* Adds the directories that could not be read, of the trees that have been searched. */
void search_path_find_unreadable(struct search_path *search, string_list *paths);
void search_path_cleanup(struct search_path *search);
