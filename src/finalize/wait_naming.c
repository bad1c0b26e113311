#include "finalize/wait_kinds.h"
#include "finalize/waits.h"
#include "symbols/demangle.h"

#include <inttypes.h>

struct stack_reading {
    struct stack_clues clues;
    enum c_library library;
};

struct wait_naming {
    struct waits *waits;
    struct data_symbols symbols;
    VECTOR(struct stack_reading) readings;
    struct map by_stack; /* a reading, plus one */
    struct map earlier_rows;
};

static enum c_library library_of(const struct waits *waits, uint32_t row)
{
    const char *name = waits->profile->modules.items[row].name;
    if (text_starts_with(name, "libc.so.6") || text_starts_with(name, "libc-2.") ||
        text_starts_with(name, "libpthread"))
        return LIBRARY_SHARED_GLIBC;
    /* Only glibc's start files leave this note, and strip keeps it. */
    struct image *image =
        row ? images_find(&waits->modules->by_row.items[row]->binary.images, HAS_CODE) : NULL;
    return image && image_section(image, ".note.ABI-tag").bytes.size ? LIBRARY_STATIC_GLIBC
                                                                     : LIBRARY_OTHER;
}

static const struct stack_reading *read_stack(struct wait_naming *naming, uint32_t stack)
{
    if (!map_get(&naming->by_stack, stack)) {
        struct stack_clues clues = stack_clues_read(naming->waits->profile, stack);
        vector_push(&naming->readings,
                    (struct stack_reading){clues, library_of(naming->waits, clues.module)});
        map_put(&naming->by_stack, stack, naming->readings.count);
    }
    return &naming->readings.items[map_get(&naming->by_stack, stack) - 1];
}

static void name_object(struct wait_naming *naming, struct profile_interval *row,
                        struct data_place place, const struct wait_verdict *verdict)
{
    const struct data_symbol *symbol =
        data_symbols_find(&naming->symbols, naming->waits->modules, place, verdict->address);
    if (!symbol)
        return;
    uint64_t offset = verdict->address - place.bias - symbol->start;
    uint64_t within = symbol->size <= verdict->size ? offset : MIN(verdict->offset, offset);
    row->object = verdict->address - within;
    offset -= within;
    SCOPED(heap) char *variable = demangle(symbol->name);
    SCOPED(heap) char *member = offset ? xasprintf("%s+0x%" PRIx64, variable, offset) : NULL;
    row->object_name = profile_text(naming->waits->profile, member ? member : variable);
}

static void name_wait(struct wait_naming *naming, struct profile_interval *row,
                      const struct switch_point *point)
{
    struct profile *profile = naming->waits->profile;
    const struct stack_reading *reading = read_stack(naming, point->stack);
    struct wait_verdict verdict = wait_judge(&(struct wait_evidence){
        point->arch, point->call, point->sp, reading->clues, reading->library});
    row->name = profile_text(profile, wait_kind_name(verdict.kind));
    row->object = verdict.address - verdict.offset;
    if (verdict.prefix) {
        SCOPED(heap) char *name = xasprintf("%s %u", verdict.prefix, verdict.number);
        row->object_name = profile_text(profile, name);
    } else if (verdict.address) {
        name_object(naming, row, point->place, &verdict);
    }
}

static uint64_t row_key(const struct profile *profile, const struct profile_interval *row)
{
    return hash_pair(profile->threads.items[row->thread].serial, row->start_ns);
}

/* The tables that a result keeps have neither variables nor notes. */
static void keep_earlier_names(struct wait_naming *naming, struct profile_interval *row)
{
    struct profile *profile = naming->waits->profile;
    const struct profile_interval *old =
        map_get_pointer(&naming->earlier_rows, row_key(profile, row));
    if (!old)
        return;
    bool knew_kind = wait_name_is_specific(old->name) && !wait_name_is_specific(row->name);
    if (knew_kind)
        row->name = profile_text(profile, old->name);
    if (!*row->object_name && (knew_kind || *old->object_name)) {
        row->object = old->object;
        row->object_name = profile_text(profile, old->object_name);
    }
}

void waits_name(struct waits *waits, const struct profile *earlier)
{
    struct wait_naming naming = {.waits = waits};
    if (earlier) {
        FOR_EACH (row, &earlier->intervals)
            if (row->kind == INTERVAL_WAIT && row->thread != NO_THREAD && !row->merged_count)
                map_put_pointer(&naming.earlier_rows, row_key(earlier, row), row);
    }
    FOR_EACH (placed, &waits->placed) {
        struct profile_interval *row = &waits->profile->intervals.items[placed->row];
        if (row->kind == INTERVAL_WAIT) {
            name_wait(&naming, row, &placed->point);
            keep_earlier_names(&naming, row);
        }
    }
    data_symbols_cleanup(&naming.symbols);
    vector_free(&naming.readings);
    map_cleanup(&naming.by_stack);
    map_cleanup(&naming.earlier_rows);
}
