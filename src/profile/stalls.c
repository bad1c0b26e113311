#include "profile/stalls.h"

#include "base/text.h"
#include "profile/builder.h"

#include <inttypes.h>

struct indexing {
    struct builder builder;
    struct hash_index sites;
    VECTOR(const struct profile_interval *) examples; /* one for each site */
};

static const char *object_name_of(const struct profile_interval *interval)
{
    return interval->object_name && *interval->object_name ? interval->object_name : NULL;
}

/* The waker's thread tells sites apart only where there is no stack to name it by. */
static uint64_t waker_of(const struct profile_interval *interval)
{
    return interval->waker_stack ? interval->waker_stack : (uint64_t)interval->waker << 32;
}

static uint32_t mark(struct builder *builder, uint32_t caller, const char *name)
{
    uint32_t marker = builder_marker_stack(builder, name);
    return builder_stack(builder, caller, builder->profile->stacks.items[marker].location);
}

static struct stall_site site_for(struct builder *builder, const struct profile_interval *interval)
{
    struct profile *profile = builder->profile;
    if (interval->kind == INTERVAL_PREEMPTED)
        return (struct stall_site){.stack = mark(builder, interval->stack, "[preempted]")};
    const char *kind = *interval->name ? interval->name : "unknown",
               *name = object_name_of(interval);
    SCOPED(heap)
    char *marker = xasprintf("[waiting: %s%s%s]", kind, name ? " " : "", name ? name : ""),
         *object = name ? xstrdup(name) : xasprintf("0x%" PRIx64, interval->object);
    uint32_t caller = interval->stack ? interval->stack : mark(builder, 0, "[no stack]");
    struct stall_site site = {mark(builder, caller, marker), interval->waker_stack,
                              profile_text(profile, kind),
                              name || interval->object ? profile_text(profile, object) : NULL};
    if (interval->waker && !site.waker_stack) {
        SCOPED(heap)
        char *thread = xasprintf("[thread %s]", profile->threads.items[interval->waker - 1].name);
        site.waker_stack = mark(builder, 0, thread);
    }
    return site;
}

static uint32_t find_site(struct indexing *indexing, const struct profile_interval *interval)
{
    uint64_t hash = hash_pair(hash_pair(interval->stack, interval->object), waker_of(interval));
    FOR_EACH_MATCH (match, &indexing->sites, hash) {
        const struct profile_interval *old = indexing->examples.items[match.id];
        if (old->kind == interval->kind && old->stack == interval->stack &&
            old->object == interval->object && old->name == interval->name &&
            old->object_name == interval->object_name && waker_of(old) == waker_of(interval))
            return (uint32_t)match.id;
    }
    hash_index_add(&indexing->sites, hash, indexing->examples.count);
    vector_push(&indexing->examples, interval);
    struct stall_site site = site_for(&indexing->builder, interval);
    vector_push(&indexing->builder.profile->stall_index.sites, site);
    return (uint32_t)indexing->examples.count - 1;
}

void profile_index_stalls(struct profile *profile)
{
    /* Markers are new to the profile, so the builder need not know its other rows. */
    struct indexing indexing = {.builder.profile = profile};
    vector_reserve(&indexing.examples, 1);
    FOR_EACH (interval, &profile->intervals) {
        uint64_t span_ns = MIN(interval->duration_ns, UINT64_MAX - interval->start_ns);
        if (interval->kind == INTERVAL_PAUSE)
            vector_push(&profile->stall_index.pauses, (struct stall){.start_ns = interval->start_ns,
                                                                     interval->start_ns + span_ns});
        if ((interval->kind != INTERVAL_WAIT && interval->kind != INTERVAL_PREEMPTED) ||
            interval->thread == NO_THREAD)
            continue;
        struct stall stall = {interval->start_ns,
                              interval->start_ns + span_ns,
                              interval->merged_count ? MIN(interval->merged_ns, span_ns) : span_ns,
                              (uint32_t)MIN(MAX(interval->merged_count, 1), UINT32_MAX),
                              interval->thread,
                              find_site(&indexing, interval)};
        vector_push(&profile->stall_index.stalls, stall);
    }
    if (profile->stall_index.stalls.count)
        profile->stall_index.unknown_waker = mark(&indexing.builder, 0, "[waker unknown]");
    indexing.builder.profile = NULL;
    builder_cleanup(&indexing.builder);
    hash_index_cleanup(&indexing.sites);
    vector_free(&indexing.examples);
}
