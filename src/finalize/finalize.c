#include "finalize/finalize.h"

#include "finalize/guess.h"
#include "finalize/made_sources.h"
#include "finalize/module_files.h"
#include "finalize/name_all.h"
#include "finalize/replay.h"
#include "finalize/sources.h"
#include "image/cache_hold.h"
#include "image/cache_trim.h"
#include "os/file.h"
#include "os/parallel.h"
#include "profile/lacks.h"
#include "profile/limits.h"
#include "profile/store.h"

struct locator locator_for(const struct search_settings *search)
{
    struct locator locator = {0};
    string_list_add_all(&locator.known_files, &search->known_files);
    string_list_add_all(&locator.search.roots, &search->binary_directories);
    return locator;
}

/* What is left to do once a profile is made, and is done while it is being saved. */
struct remains {
    struct code_packing packing;
    struct module_set modules;
    struct earlier earlier;
    struct profile *profile; /* NULL after a failure */
    struct background *tidying;
};

/* Unmapping large binaries takes as long as writing their code. */
static void tidy(void *context)
{
    struct remains *remains = context;
    module_set_cleanup(&remains->modules);
    earlier_cleanup(&remains->earlier);
    cache_trim();
}

static void await_code(void *context)
{
    struct remains *remains = context;
    if (!remains->packing.packer)
        return;
    code_packing_finish(&remains->packing, remains->profile);
    remains->tidying = background_start(tidy, remains);
}

static void remains_cleanup(struct remains *remains)
{
    await_code(remains);
    background_cleanup(&remains->tidying);
    *remains = (struct remains){0};
}

static struct error *make_profile(const struct result *result, const struct profile *known,
                                  bool may_write, struct remains *remains, struct profile **out)
{
    SCOPED(builder) struct builder builder;
    builder_open(&builder);
    SCOPED(locator) struct locator locator = locator_for(&result->search);
    locator.servers = debuginfod_open();
    SCOPED(heap) char *directory = result_path(result, MODULES_NAME);
    SCOPED(heap) char *capture = result_path(result, CAPTURE_NAME);
    SCOPED(module_set)
    struct module_set modules = {.builder = &builder,
                                 .locator = &locator,
                                 .directory = directory,
                                 .may_write = may_write,
                                 .known = known};
    SCOPED(waits) struct waits waits;
    waits_open(&waits, &modules);
    TRY(replay_capture(capture, &modules, &waits));
    module_guesses_announce(&modules);

    struct earlier *earlier = &remains->earlier;
    earlier_open(earlier, known);
    name_all(&modules, earlier, &remains->packing);
    waits_finish(&waits, known);
    SCOPED(search_path) struct search_path sources = {0};
    string_list_add_all(&sources.roots, &result->search.source_directories);
    keep_sources(&modules, earlier,
                 &(struct source_finder){result->search.source_maps, &sources, &locator.search,
                                         locator.servers});
    struct error *error = module_files_finish(&modules);
    if (modules.backlog) /* its chores point to the set */
        backlog_close(TAKE(modules.backlog));
    remains->modules = modules;
    modules = (struct module_set){0};
    TRY(error);
    *out = remains->profile = TAKE(builder.profile);
    return NULL;
}

static struct error *store(struct result *result, struct profile *profile, struct remains *remains)
{
    SCOPED(heap) char *path = result_path(result, PROFILE_NAME);
    SCOPED(heap)
    struct profile_file *with_text =
        xmemcopy(profile->files.items, profile->files.count * sizeof *with_text);
    if (result->omits_source)
        forget_source_texts(profile);
    struct error *error = profile_save_awaiting_code(profile, path, await_code, remains);
    memcpy(profile->files.items, with_text, profile->files.count * sizeof *with_text);
    TRY(error);
    cache_hold_release(result_created_ns(result));
    result_set(result, "analysis", profile_property(profile, "analysis"));
    result_set(result, "state", profile_is_complete(profile) ? "complete" : "partial");
    return result_save(result);
}

/* Another command may have remembered directories while this one waited for the lock. */
static struct error *refresh_settings(struct result *result, const struct finalize_options *options)
{
    SCOPED(result) struct result *current = NULL;
    TRY(result_open(result->directory, &current));
    search_settings_merge(&result->search, &current->search);
    if (options->search)
        search_settings_merge(&result->search, options->search);
    result->omits_source = current->omits_source || options->omits_source;
    return NULL;
}

static struct error *load_or_make(struct result *result, const struct finalize_options *options,
                                  struct profile **out)
{
    SCOPED(heap) char *path = result_path(result, PROFILE_NAME);
    SCOPED(heap) char *capture = result_path(result, CAPTURE_NAME);
    SCOPED(fd) int lock = path_lock(result->directory, true);
    TRY(refresh_settings(result, options));
    bool is_newer, is_running = result_is_running(result);
    SCOPED(profile) struct profile *known = NULL;
    SCOPED(error) struct error *load_error = profile_load(path, &known, &is_newer);
    struct file_status status;
    bool has_capture = file_status(capture, &status);
    if (is_newer || (load_error && !has_capture))
        return TAKE(load_error);
    SCOPED(remains) struct remains remains = {0};
    bool wants_change = options->is_forced || options->omits_source ||
                        (options->search && !search_settings_are_empty(options->search));
    if (known && !has_capture && profile_is_made(known)) {
        *out = TAKE(known);
        if (wants_change || options->needs_source)
            find_made_sources(*out, &result->search);
        return wants_change && file_is_writable(result->directory) ? store(result, *out, &remains)
                                                                   : NULL;
    }
    /* A copy that broke off must not cost the samples that the profile has. */
    bool is_cut = known && has_capture && status.size < known->run.capture_size;
    if (is_cut && wants_change)
        return error_new("%s is shorter than when it was finalized, so finalizing again would lose "
                         "samples; copy it again",
                         capture);
    bool is_current = known && (!has_capture || is_cut || known->run.capture_size == status.size);
    if (!has_capture && wants_change)
        return error_new("%s has no " CAPTURE_NAME ", so it cannot be finalized again",
                         result->directory);
    if (is_current && !wants_change &&
        !(options->needs_source && result->omits_source && has_capture)) {
        *out = TAKE(known);
        return NULL;
    }
    bool may_write =
        !is_running && file_is_writable(result->directory) && (wants_change || !is_current);
    if (options->is_forced && !may_write)
        return error_new(is_running
                             ? "%s is still being collected; end it with 'sonde command stop'"
                             : "%s is read-only; copy it with 'sonde import', or give the "
                               "directories to 'sonde report'",
                         result->directory);
    if (may_write)
        drafts_remove(result->directory);

    SCOPED(error) struct error *store_error = make_profile(result, known, may_write, &remains, out);
    if (store_error && (options->is_forced || !may_write))
        return TAKE(store_error);
    /* With a full disk the profile can still be shown, and is made again next time. */
    if (store_error) {
        remains_cleanup(&remains);
        TRY(make_profile(result, known, false, &remains, out));
    } else if (may_write) {
        store_error = store(result, *out, &remains);
    }
    if (store_error && options->is_forced)
        return TAKE(store_error);
    SCOPED(heap)
    char *notice =
        store_error ? xasprintf("this profile was not saved: %s", store_error->message) : NULL;
    if (notice || is_running)
        profile_add_notice(
            *out,
            notice ? notice : "the collection is still running; this is what it has stored so far");
    return NULL;
}

struct error *result_profile(struct result *result, const struct finalize_options *options,
                             struct profile **out)
{
    TRY(load_or_make(result, options, out));
    TRY_WHILE(profile_check_limits(*out), "cannot read %s", result->directory);
    profile_index_stalls(*out);
    return NULL;
}
