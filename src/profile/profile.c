#include "profile/profile.h"

#include "base/text.h"
#include "capture/compress.h"
#include "capture/expansion.h"
#include "profile/schema.h"

enum { UNPACKED_SIZE_LIMIT = 1 << 30, ALLOWANCE = 64 << 20 };

/* Of properties and of notices, which are searched from the start. */
enum { LIST_LIMIT = 1000 };

struct profile *profile_new(void)
{
    return xcalloc(1, sizeof(struct profile));
}

void profile_free(struct profile *profile)
{
    for (const struct table_schema *table = table_schemas; table->name; table++)
        free(table_rows(profile, table).items);
    vector_free(&profile->stall_index.sites);
    vector_free(&profile->stall_index.stalls);
    vector_free(&profile->stall_index.pauses);
    string_pool_cleanup(&profile->strings);
    free(profile);
}

const char *profile_text(struct profile *profile, const char *text)
{
    return string_pool_intern(&profile->strings, text);
}

struct bytes profile_blob(struct profile *profile, struct bytes bytes)
{
    return (struct bytes){(const uint8_t *)arena_copy(&profile->strings.arena, bytes), bytes.size};
}

static struct profile_property *find_property(const struct profile *profile, const char *key)
{
    FOR_EACH (property, &profile->properties)
        if (text_equal(property->key, key))
            return property;
    return NULL;
}

const char *profile_property(const struct profile *profile, const char *key)
{
    const struct profile_property *property = find_property(profile, key);
    return property ? property->value : "";
}

void profile_set_property(struct profile *profile, const char *key, const char *value)
{
    struct profile_property *property = find_property(profile, key);
    if (property)
        property->value = profile_text(profile, value);
    else if (profile->properties.count >= LIST_LIMIT)
        profile_add_notice(profile, "the run's properties past the first 1000 were left out");
    else
        vector_push(&profile->properties, (struct profile_property){profile_text(profile, key),
                                                                    profile_text(profile, value)});
}

void profile_add_notice(struct profile *profile, const char *text)
{
    if (profile->notices.count > LIST_LIMIT)
        return;

    const char *interned = profile_text(profile, text);
    FOR_EACH (notice, &profile->notices)
        if (notice->text == interned)
            return;
    if (profile->notices.count == LIST_LIMIT)
        interned = profile_text(profile, "the notices past the first 1000 were left out");
    vector_push(&profile->notices, (struct profile_notice){interned});
}

uint32_t profile_outer_frame(const struct profile *profile, uint32_t frame)
{
    while (profile->frames.items[frame].caller)
        frame = profile->frames.items[frame].caller;
    return frame;
}

/* The last row of the module at or before the address. */
#define ROW_AT(rows, wanted_module, wanted_address)                                                \
    ({                                                                                             \
        size_t first_ = (wanted_module) ? vector_count_up_to(rows, module, (wanted_module)-1) : 0; \
        __typeof__(*(rows)) own_ = {(rows)->count ? (rows)->items + first_ : NULL,                 \
                                    vector_count_up_to(rows, module, wanted_module) - first_, 0};  \
        size_t before_ = own_.items ? vector_count_up_to(&own_, address, wanted_address) : 0;      \
        before_ ? &own_.items[before_ - 1] : NULL;                                                 \
    })

const struct profile_routine *profile_routine_at(const struct profile *profile, uint32_t module,
                                                 uint64_t address)
{
    const struct profile_routine *routine = ROW_AT(&profile->routines, module, address);
    return routine && address - routine->address < routine->size ? routine : NULL;
}

const struct profile_code_line *profile_line_at(const struct profile *profile, uint32_t module,
                                                uint64_t address)
{
    const struct profile_routine *routine = profile_routine_at(profile, module, address);
    const struct profile_code_line *line = ROW_AT(&profile->code_lines, module, address);
    return routine && line && line->address >= routine->address ? line : NULL;
}

bool profile_unpack(struct bytes packed, struct buffer *out)
{
    out->size = 0;
    size_t limit = (size_t)MIN(expansion_limit(ALLOWANCE, packed.size), UNPACKED_SIZE_LIMIT);
    return packed.size && decompress(packed, limit, out);
}

bool profile_is_complete(const struct profile *profile)
{
    const struct profile_run *run = &profile->run;
    return run->has_end && run->end.reason != END_BROKEN && !run->damaged_bytes &&
           !run->unusable_chunks;
}
