#include "collect/gather.h"

#include "target/target.h"

#define BINARY_SIZE_LIMIT (UINT64_C(8) << 30)
#define MEMORY_IMAGE_SIZE_LIMIT (UINT64_C(16) << 20)
#define KERNEL_SYMBOLS_SIZE_LIMIT (UINT64_C(256) << 20)

enum { WARNING_LIMIT = 10 };

struct errand {
    struct worker *worker;
    struct gathering *gathering;
    const struct used_module *module;
};

static void pull_cleanup(struct pull *pull)
{
    string_list_cleanup(&pull->places);
    cache_entry_cleanup(&pull->entry);
    free(pull->found_path);
    error_free(pull->problem);
}

/* Takes the error, if there is one. */
static void warn(const struct errand *errand, const char *what, struct error *error)
{
    string_list *warnings = &errand->gathering->warnings;
    if (error && warnings->count < WARNING_LIMIT) {
        SCOPED(heap)
        char *text = xasprintf("%s%s was not fetched from the target: %s", what,
                               errand->module->info.path, error->message);
        string_list_take(warnings, target_quote(bytes_of_text(text)));
    }
    error_free(error);
}

static struct error *pull_file(const struct errand *errand, struct pull *pull)
{
    pull->module = errand->module;
    TRY(cache_entry_open(&pull->entry));
    if (!worker_ask(errand->worker, &(struct gather_question){.pull = pull}))
        return error_new("the transfer was broken off");
    return TAKE(pull->problem);
}

static bool has_identity(const struct image *image, const struct identity *wanted)
{
    struct identity found = image_identity(image, wanted->kind);
    return identity_equal(&found, wanted);
}

/* The list has no checksum to compare with; its identity names a boot. */
static struct error *pull_kernel_symbols(const struct errand *errand)
{
    const struct identity *identity = &errand->module->info.identity;
    SCOPED(heap) char *cached = cache_path(identity, CACHED_FILE);
    if (identity->kind != IDENTITY_BOOT || (cached && file_exists(cached)))
        return NULL;
    SCOPED(pull) struct pull pull = {.size_limit = KERNEL_SYMBOLS_SIZE_LIMIT};
    TRY(pull_file(errand, &pull));
    return cache_entry_commit(&pull.entry, identity, CACHED_FILE);
}

static struct error *pull_code(const struct errand *errand)
{
    const struct module_info *info = &errand->module->info;
    SCOPED(pull)
    struct pull pull = {.size_limit = info->kind == MODULE_MEMORY ? MEMORY_IMAGE_SIZE_LIMIT
                                                                  : BINARY_SIZE_LIMIT};
    TRY(pull_file(errand, &pull));
    SCOPED(image) struct image *image = NULL;
    TRY(image_open(pull.entry.draft.path, &image));
    if (!has_identity(image, &info->identity))
        return error_new("the file there is not the build that ran");
    return cache_entry_commit(&pull.entry, &info->identity, CACHED_FILE);
}

/* Without a build id, only the checksum in the binary's debug link vouches for a debug file. */
static bool is_debug_file_for(const struct image *debug, const struct identity *identity,
                              const struct image *code)
{
    if (identity->kind == IDENTITY_BUILD_ID)
        return has_identity(debug, identity);
    return code && code->debug_link && crc32_extend(0, debug->bytes) == code->debug_link_crc;
}

/* The file from the cache or else from the pull's places. Most targets have none: that is NULL. */
static struct image *get_debug_file(const struct errand *errand, struct pull *pull,
                                    const struct identity *identity, const struct image *code)
{
    SCOPED(heap) char *cached = cache_path(identity, CACHED_DEBUG);
    SCOPED(image) struct image *known = NULL, *pulled = NULL;
    if (cached && succeeded(image_open(cached, &known)) && is_debug_file_for(known, identity, code))
        return TAKE(known);
    pull->role = FILE_ROLE_DEBUG;
    pull->size_limit = BINARY_SIZE_LIMIT;
    if (identity->kind == IDENTITY_BUILD_ID)
        pull->build_id = *identity;
    SCOPED(error) struct error *error = pull_file(errand, pull);
    bool has_arrived = !error, was_begun = pull->entry.sha.length;
    if (was_begun)
        warn(errand, "the debug file of ", TAKE(error));
    if (!has_arrived || !succeeded(image_open(pull->entry.draft.path, &pulled)) ||
        !is_debug_file_for(pulled, identity, code))
        return NULL;
    warn(errand, "the debug file of ", cache_entry_commit(&pull->entry, identity, CACHED_DEBUG));
    return TAKE(pulled);
}

static void get_shared_debug_file(const struct errand *errand, struct image *debug,
                                  const char *target_path)
{
    struct identity build_id;
    SCOPED(pull) struct pull pull = {0};
    if (!shared_debug_places(debug, target_path, &build_id, &pull.places) || !build_id.kind)
        return;
    cache_hold_add(&errand->gathering->hold, &build_id);
    struct image *shared = get_debug_file(errand, &pull, &build_id, NULL);
    image_cleanup(&shared);
}

static void get_debug_files(const struct errand *errand)
{
    const struct module_info *info = &errand->module->info;
    SCOPED(binary) struct binary binary = {0};
    binary_locate(&binary, &errand->gathering->locator, info, NULL);
    if (binary.shared_debug)
        cache_hold_add(&errand->gathering->hold, &binary.shared_debug->build_id);
    if (binary.contents & HAS_DWARF)
        return;
    struct image *code = NULL;
    FOR_EACH (image, &binary.images) {
        /* The search does not count debug information whose shared part is missing. */
        if ((*image)->contents & HAS_CODE && image_section(*image, ".debug_info").bytes.size) {
            get_shared_debug_file(errand, *image, info->path);
            return;
        }
        if (!code && (*image)->contents & HAS_CODE)
            code = *image;
    }
    const char *link = code ? code->debug_link : NULL;
    if (!link && info->identity.kind != IDENTITY_BUILD_ID)
        return;
    SCOPED(pull) struct pull pull = {0};
    debug_file_places(info->path, &info->identity, link, &pull.places);
    SCOPED(image) struct image *debug = get_debug_file(errand, &pull, &info->identity, code);
    if (debug)
        get_shared_debug_file(errand, debug, pull.found_path ? pull.found_path : info->path);
}

enum whereabouts { NOWHERE, IN_CACHE, ON_HOST };

static enum whereabouts find_code(const struct errand *errand)
{
    SCOPED(binary) struct binary binary = {0};
    binary_locate_code(&binary, &errand->gathering->locator, &errand->module->info);
    FOR_EACH (image, &binary.images)
        if ((*image)->contents & HAS_CODE)
            return (*image)->is_foreign ? IN_CACHE : ON_HOST;
    return NOWHERE;
}

/* Returns whether it relies on a file of the user's. */
static bool gather_binary(const struct errand *errand)
{
    enum whereabouts code = find_code(errand);
    if (code == NOWHERE)
        warn(errand, "", pull_code(errand));
    /* A local binary that the host cannot find may be a container's, with debug files beside it. */
    if (errand->module->info.kind == MODULE_FILE &&
        (errand->gathering->is_remote || code != ON_HOST))
        get_debug_files(errand);
    return code == ON_HOST;
}

void gather_files(struct worker *worker, void *context)
{
    SCOPED(vector) VECTOR(struct errand) on_host = {0};
    for (;;) {
        struct gather_question question = {0};
        if (!worker_ask(worker, &question))
            return;
        if (!question.module)
            break;
        struct errand errand = {worker, context, question.module};
        cache_hold_add(&errand.gathering->hold, &question.module->info.identity);
        if (question.module->info.kind == MODULE_KERNEL_SYMBOLS)
            warn(&errand, "", pull_kernel_symbols(&errand));
        else if (gather_binary(&errand))
            vector_push(&on_host, errand);
    }
    /* The user may have rebuilt or deleted one since, but the collector still holds what ran. */
    FOR_EACH (errand, &on_host)
        if (find_code(errand) == NOWHERE)
            gather_binary(errand);
}
