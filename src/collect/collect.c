#include "collect/collect.h"

#include "collect/dialogue.h"
#include "events/run_options.h"
#include "image/cache_hold.h"
#include "os/terminal.h"
#include "result/names.h"

struct collection {
    struct collect_options *options;
    const struct collect_listener *listener;
    struct target *target;
    struct uploader uploader;
    struct new_directory directory;
    struct result *result;
    struct capture_writer *writer;
    struct steering steering;
};

static void collection_cleanup(struct collection *collection)
{
    target_cleanup(&collection->target);
    uploader_cleanup(&collection->uploader);
    new_directory_cleanup(&collection->directory);
    result_cleanup(&collection->result);
    capture_writer_cleanup(&collection->writer);
    steering_cleanup(&collection->steering);
}

static struct error *plan_uploads(struct collection *collection)
{
    const struct collect_options *options = collection->options;
    if (options->companions.count && !options->uploads_program)
        return error_usage("--upload-also puts files beside an uploaded program; add --upload");
    if (options->uploads_program)
        TRY(uploader_add_program(&collection->uploader, options->request.arguments.items[0]));
    FOR_EACH (path, &options->companions)
        TRY(uploader_add(&collection->uploader, *path));
    return NULL;
}

static void complete_request(struct collect_options *options, bool is_remote)
{
    struct request *request = &options->request;
    text_replace(&request->analysis, options->analysis->name);
    request->runs_upload = options->uploads_program;
    request->forwards_io = is_remote && request->arguments.count;
    /* A local link cannot die in silence, and Ctrl-Z may stop both its ends for any time. */
    if (!is_remote)
        request->link_timeout_ns = 0;
}

/* The capture's lock is taken before the manifest appears, or the run would look interrupted. */
static struct error *fill_directory(struct collection *collection)
{
    const struct collect_options *options = collection->options;
    const char *address = options->target.address;
    struct result *result = collection->result = result_new(
        collection->directory.path, options->analysis->name, address ? address : "local");
    result->omits_source = options->omits_source;
    uploader_list_binaries(&collection->uploader, &result->search.known_files);
    search_settings_merge(&result->search, &options->search);
    SCOPED(heap) char *capture = result_path(result, CAPTURE_NAME);
    TRY(capture_writer_open(capture, &collection->writer));
    capture_writer_keep_epochs(
        collection->writer, request_fit_window(&collection->options->request, options->window_ns));
    collection->steering.result_directory = collection->directory.path;
    SCOPED(error)
    struct error *error =
        control_server_open(&collection->steering.server, collection->directory.path);
    if (error)
        target_notify(collection->target, "'sonde command' cannot reach this run: %s",
                      error->message);
    return result_save(result);
}

static struct error *record(struct collection *collection, int interrupts_before)
{
    const struct collect_listener *listener = collection->listener;
    collection->target->notice = listener->notice;
    collection->target->notice_context = listener->context;
    TRY(fill_directory(collection));
    if (listener->progress)
        listener->progress(listener->context,
                           &(struct collect_progress){.phase = PHASE_CONNECTING});

    TRY(target_start_collector(collection->target));
    return dialogue_run(&(struct dialogue_setting){
        .target = collection->target,
        .request = &collection->options->request,
        .result = collection->result,
        .uploader = &collection->uploader,
        .writer = collection->writer,
        .steering = &collection->steering,
        .data_limit = collection->options->data_limit,
        .listener = listener,
        .interrupts_before = interrupts_before,
    });
}

static struct error *record_new_result(struct collection *collection, struct result **out)
{
    const char *template = collection->options->result_template;
    int interrupts_before = interrupt_count();
    TRY(result_directory_create(template ? template : DEFAULT_RESULT_TEMPLATE,
                                collection->options->analysis->abbreviation,
                                &collection->directory));
    SCOPED(error) struct error *error = record(collection, interrupts_before);
    if (collection->steering.is_cancelled) {
        error_free(error);
        error = error_new("the collection was cancelled by the user; its data is discarded");
    }
    if (collection->steering.is_cancelled ||
        (error && !(collection->writer && capture_writer_size(collection->writer)))) {
        if (collection->result)
            cache_hold_release(result_created_ns(collection->result));
        result_directory_discard(&collection->directory);
        return TAKE(error);
    }
    /* Finalization, which may be deferred, has the last word on this. */
    result_set(collection->result, "state", error ? "partial" : "complete");
    SCOPED(error) struct error *save_error = result_save(collection->result);
    *out = TAKE(collection->result);
    return error ? TAKE(error) : TAKE(save_error);
}

struct error *collect_run(struct collect_options *options, const struct collect_listener *listener,
                          struct result **out)
{
    SCOPED(collection) struct collection collection = {.options = options, .listener = listener};
    *out = NULL;

    TRY(target_new(&options->target, &collection.target));
    TRY(plan_uploads(&collection));
    complete_request(options, target_is_remote(collection.target));
    interrupts_catch(true);
    struct error *error = record_new_result(&collection, out);
    /* Whoever sent "stop" may read the result next, so it must no longer look like a running one.
     */
    if (collection.writer)
        capture_writer_close(TAKE(collection.writer));
    steering_finish(&collection.steering, error);
    interrupts_catch(false);
    return error;
}
