/* The columns that name a group of tallies. */
#pragma once

#include "query/groups.h"
#include "query/table.h"

enum key_field {
    FIELD_FUNCTION,
    FIELD_MODULE,
    FIELD_PROCESS,
    FIELD_PID,
    FIELD_THREAD,
    FIELD_TID,
    FIELD_CPU,
    FIELD_FILE,
    FIELD_LINE,
    FIELD_PLACE,
    FIELD_PATH,
    FIELD_ADDRESS,
    FIELD_TASK,
    FIELD_WAIT_KIND,
    FIELD_WAIT_OBJECT,
    FIELD_WAKER,
    FIELD_END
};

/* The column of each field; 0 for one that is absent, as the costs come first. */
struct key_layout {
    size_t columns[FIELD_END];
};

/* Adds the columns of these keys, and those that help to read them. */
struct key_layout key_layout_of(struct table *table, const key_list *keys);
/* The fields end with FIELD_END. */
void key_layout_add(struct table *table, struct key_layout *layout, const enum key_field *field);
void key_layout_fill(struct table *table, uint32_t row, const struct key_layout *layout,
                     const struct profile *profile, const struct group *group);
