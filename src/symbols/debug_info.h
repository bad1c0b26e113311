/*
 * From an address to its function, line and chain of inlined calls. Only the compilation units
 * that are asked about get parsed, on all cores. For one caller at a time.
 */
#pragma once

#include "image/locate.h"
#include "symbols/line_table.h"

struct source_function {
    const char *name;
    const struct line_file *file; /* of its definition; may be NULL */
    uint32_t line;
    uint32_t handle; /* the caller's own; starts as 0 */
};

struct source_frame {
    struct source_function *function; /* NULL if only the line is known */
    const struct line_file *file;     /* may be NULL */
    uint32_t line;
};

typedef VECTOR(struct source_frame) source_frame_list;

struct debug_info;

/*
 * The image is one of the binary's that has DWARF. The binary must outlive the result, and gets
 * notes on what turns out to be missing.
 */
MUST_USE struct error *debug_info_open(struct binary *binary, struct image *image,
                                       struct search_path *search, struct debug_info **out);
void debug_info_close(struct debug_info *info);
DEFINE_CLEANUP(debug_info, struct debug_info *, debug_info_close)

struct resolution {
    uint64_t elf_addr;
    source_frame_list frames; /* outermost first; empty if nothing covers the address */
};

typedef VECTOR(struct resolution) resolution_list;

/* Fills the frames of each. Sorted addresses are quickest. `symbols` are the linker's. */
void debug_info_resolve(struct debug_info *info, const struct function_table *symbols,
                        resolution_list *resolutions);
void resolutions_cleanup(resolution_list *resolutions);

enum debug_state { DEBUG_WHOLE, DEBUG_LACKS_SPLIT_FILE, DEBUG_DAMAGED };

/* Of the unit that covers the address, or might have but for damage. */
enum debug_state debug_info_state_at(struct debug_info *info, uint64_t elf_addr);
/* Visits the start of each stretch of the range that belongs to one line. */
void debug_info_each_line(struct debug_info *info, struct range range,
                          void (*visit)(void *context, uint64_t elf_addr,
                                        const struct line_file *file, uint32_t line),
                          void *context);
