/* The generated code of a capture's processes: which of it lay at an address when a stack was
 * taken. */
#pragma once

#include "profile/profile.h"
#include "stream/decoder.h"
#include "symbols/jit_file.h"
#include "unwind/unwinder.h"

struct jit_process {
    struct jit_code code;
    uint64_t parent, born_ns; /* a forked process has its parent's code */
};

struct jit_index {
    VECTOR(struct jit_file) files;
    struct map file_rows, processes; /* by the stream's ids */
    uint64_t gap_size, total_size;
    struct jit_damage damage;
    VECTOR(const struct jit_entry *) reached; /* an entry's handle is its place here, plus one */
    /* The stack being taken. */
    uint64_t process_id, time_ns;
    uint32_t arch;
    bool is_named, is_doubtful;
    uint64_t named_stacks, doubtful_stacks;
};

void jit_index_add(struct jit_index *index, const struct code_piece *piece, struct bytes bytes);
/* Once all pieces are there. */
void jit_index_read(struct jit_index *index, struct unwinder *unwinder);
/* The unwinder's next questions are about this process at this time. */
void jit_index_focus(struct jit_index *index, const struct decoded_thread *thread,
                     const struct stack *stack, uint64_t time_ns);
/* Says what could not be read, and what is in doubt. */
void jit_index_add_notices(const struct jit_index *index, struct profile *profile);
void jit_index_cleanup(struct jit_index *index);
