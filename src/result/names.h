/* Naming and finding results. In a template, "@@@" is a running number and "{at}" the analysis
 * type. */
#pragma once

#include "result/result.h"

#define DEFAULT_RESULT_TEMPLATE "r@@@{at}"

struct new_directory {
    char *path;
    bool existed; /* the user made it, empty */
};

/* Never gives a directory that has anything in it, even to two commands at once. */
MUST_USE struct error *result_directory_create(const char *template, const char *abbreviation,
                                               struct new_directory *out);
/* Undoes it, with whatever has been put there. */
void result_directory_discard(const struct new_directory *directory);
void new_directory_cleanup(struct new_directory *directory);

typedef VECTOR(struct result *) result_list;

/* The results in a directory, in alphabetical order. */
void results_list(const char *directory, result_list *out);
void result_list_cleanup(result_list *results);

/* A path opens that result; a template the last one that fits it. */
MUST_USE struct error *result_find(const char *name, struct result **out);
/* The one started last, whatever its name. */
MUST_USE struct error *result_find_latest(const char *directory, struct result **out);
