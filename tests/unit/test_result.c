#include "capture/writer.h"
#include "result/names.h"
#include "support_scratch.h"

static char *create(const char *template, const char *abbreviation)
{
    struct new_directory directory = {0};
    assert_no_error(result_directory_create(template, abbreviation, &directory));
    return directory.path;
}

static void make_result(const char *name, json_int_t created_ns)
{
    free(create(name, "hs"));
    SCOPED(result) struct result *result = result_new(name, "hotspots", "local");
    json_object_set_new(result->manifest, "created_ns", json_integer(created_ns));
    assert_no_error(result_save(result));
}

static struct result *find(const char *name)
{
    struct result *result = NULL;
    assert_no_error(name ? result_find(name, &result) : result_find_latest(".", &result));
    return result;
}

static void assert_finds(const char *name, const char *directory)
{
    SCOPED(result) struct result *result = find(name);
    assert_string_equal(result->directory, directory);
}

static void assert_refused(const char *name, const char *words)
{
    struct result *result = NULL;
    assert_error_says(result_find(name, &result), words);
    assert_null(result);
}

TEST(numbers_run_on_across_analysis_types_and_gaps)
{
    assert_text(create(DEFAULT_RESULT_TEMPLATE, "hs"), "r000hs");
    assert_text(create(DEFAULT_RESULT_TEMPLATE, "ge"), "r001ge");
    write_text("r041hs", "a file takes its number too");
    write_text("r500hs.txt", "this does not fit");
    assert_text(create(DEFAULT_RESULT_TEMPLATE, "hs"), "r042hs");
}

TEST(a_number_outgrows_its_width)
{
    write_text("run9", "");
    assert_text(create("run@", "hs"), "run10");
    assert_text(create("run@", "hs"), "run11");
}

TEST(parents_are_made_and_the_result_is_private)
{
    assert_text(create("out/a b/{at}-@@/", "hs"), "out/a b/hs-00");
    struct file_status status;
    assert_true(file_status("out/a b/hs-00", &status));
    assert_int_equal(status.mode & 0777, 0700);
}

TEST(a_name_is_given_only_once)
{
    struct new_directory directory = {0};
    assert_text(create("mine", "hs"), "mine");
    assert_error_says(result_directory_create("mine", "hs", &directory), "never overwrites");
    write_text("file", "");
    assert_error_says(result_directory_create("file", "hs", &directory), "never overwrites");
    assert_error_says(result_directory_create("file/r@", "hs", &directory), "file");
}

TEST(discarding_leaves_only_what_was_there)
{
    assert_true(directory_make_new("empty"));
    SCOPED(new_directory) struct new_directory users = {0}, ours = {0};
    assert_no_error(result_directory_create("empty", "hs", &users));
    assert_no_error(result_directory_create("new", "hs", &ours));
    result_directory_discard(&users);
    result_directory_discard(&ours);
    assert_true(file_is_directory("empty"));
    assert_false(file_exists("empty/" MODULES_NAME));
    assert_false(file_exists("new"));
}

TEST(results_are_found_by_path_by_template_and_by_age)
{
    make_result("r000hs", 20);
    make_result("r001ge", 10);
    make_result("Zeta", 30);
    assert_true(directory_make_new("r002hs"));
    assert_finds("r001ge/", "r001ge");
    assert_finds("r001ge/" MANIFEST_NAME, "r001ge");
    assert_finds(DEFAULT_RESULT_TEMPLATE, "r000hs");
    assert_finds("r@@@ge", "r001ge");
    assert_finds(NULL, "Zeta");
    SCOPED(result_list) result_list results = {0};
    results_list(".", &results);
    assert_int_equal(results.count, 3);
    assert_string_equal(results.items[2]->directory, "Zeta");
}

TEST(what_is_no_result_is_refused_with_its_reason)
{
    assert_refused("r", "there is no result r");
    assert_refused("r@@@", "there is no result like r@@@ in this directory");
    write_text("file", "");
    assert_refused("file", "is a file, not a result");
    assert_true(directory_make_new("r"));
    assert_refused("r", "it has no " MANIFEST_NAME);
    static const char *const damaged[] = {"", "{\"format_ver", "[]", "{\"format_version\": \"1\"}"};
    FOR_EACH_IN_ARRAY (text, damaged) {
        write_text("r/" MANIFEST_NAME, *text);
        assert_refused("r", "cannot read r/" MANIFEST_NAME);
    }
}

TEST(a_later_version_is_listed_but_not_opened)
{
    assert_true(directory_make_new("r"));
    write_text("r/" MANIFEST_NAME, "{\"format_version\": 2, \"sonde_version\": \"9.1\"}");
    assert_refused("r", "result format 2, written by sonde 9.1");
    SCOPED(result_list) result_list results = {0};
    results_list(".", &results);
    assert_int_equal(results.count, 1);
}

TEST(unknown_keys_survive_a_rewrite)
{
    assert_true(directory_make_new("r"));
    write_text("r/" MANIFEST_NAME, "\xef\xbb\xbf{\"format_version\": 1,\r\n\"project\": \"p\"}");
    SCOPED(result) struct result *first = find("r");
    result_set(first, "target", "bad \xff byte");
    assert_no_error(result_save(first));
    SCOPED(result) struct result *second = find("r");
    assert_string_equal(result_get(second, "project"), "p");
    assert_string_equal(result_get(second, "target"), "bad \xef\xbf\xbd byte");
    assert_false(second->omits_source);
}

TEST(search_settings_come_back_byte_for_byte)
{
    make_result("r", 1);
    SCOPED(result) struct result *first = find("r");
    static const char *const paths[] = {"/caf\xc3\xa9", "/caf\xe9", "/a\nb"};
    FOR_EACH_IN_ARRAY (path, paths)
        string_list_add(&first->search.binary_directories, *path);
    string_list_add(&first->search.source_maps, "/a=/b");
    first->omits_source = true;
    assert_no_error(result_save(first));
    SCOPED(result) struct result *second = find("r");
    assert_text(string_list_join(&second->search.binary_directories, " "),
                "/caf\xc3\xa9 /caf\xe9 /a\nb");
    assert_text(string_list_join(&second->search.source_maps, " "), "/a=/b");
    assert_true(second->omits_source);
}

TEST(search_settings_that_someone_else_wrote_are_inactive)
{
    make_result("r", 1);
    SCOPED(json) json_t *manifest = json_load_file("r/" MANIFEST_NAME, 0, NULL);
    json_t *list = json_object_get(json_object_get(manifest, "search"), "source_directories");
    assert_int_equal(json_array_append_new(list, json_string("/home")), 0);
    assert_int_equal(json_dump_file(manifest, "r/" MANIFEST_NAME, 0), 0);
    SCOPED(result) struct result *result = find("r");
    assert_true(search_settings_are_empty(&result->search));
}

TEST(newer_settings_go_in_front_once)
{
    SCOPED(search_settings) struct search_settings settings = {0}, newer = {0};
    string_list_split(&settings.source_directories, "a b", " ");
    string_list_split(&newer.source_directories, "c b", " ");
    search_settings_merge(&settings, &newer);
    assert_text(string_list_join(&settings.source_directories, " "), "c b a");
}

TEST(a_collection_whose_writer_is_gone_was_interrupted)
{
    make_result("r", 1);
    SCOPED(result) struct result *result = find("r");
    struct capture_writer *writer = NULL;
    assert_no_error(capture_writer_open("r/" CAPTURE_NAME, &writer));
    assert_string_equal(result_state(result), "collecting");
    capture_writer_close(writer);
    assert_string_equal(result_state(result), "interrupted");
}

RUN_TESTS(SCRATCH_TEST(numbers_run_on_across_analysis_types_and_gaps),
          SCRATCH_TEST(a_number_outgrows_its_width),
          SCRATCH_TEST(parents_are_made_and_the_result_is_private),
          SCRATCH_TEST(a_name_is_given_only_once),
          SCRATCH_TEST(discarding_leaves_only_what_was_there),
          SCRATCH_TEST(results_are_found_by_path_by_template_and_by_age),
          SCRATCH_TEST(what_is_no_result_is_refused_with_its_reason),
          SCRATCH_TEST(a_later_version_is_listed_but_not_opened),
          SCRATCH_TEST(unknown_keys_survive_a_rewrite),
          SCRATCH_TEST(search_settings_come_back_byte_for_byte),
          SCRATCH_TEST(search_settings_that_someone_else_wrote_are_inactive),
          SCRATCH_TEST(newer_settings_go_in_front_once),
          SCRATCH_TEST(a_collection_whose_writer_is_gone_was_interrupted))
