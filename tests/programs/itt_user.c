/* Knows only Intel's ITT API. An argument makes it detach at the end; "busy" only marks tasks. */
#if __has_include(<ittnotify.h>) /* the linters run without it */
#include "spin.h"

#include <ittnotify.h>
#include <string.h>

FRAME static void decode(void)
{
    SPIN_SECONDS(0.03);
}

FRAME static void unwanted(void)
{
    SPIN_SECONDS(0.03);
}

int main(int argc, char **argv)
{
    /* These two come before libittnotify loads a collector's library, and the others after. */
    __itt_domain *video = __itt_domain_create("video");
    __itt_string_handle *outer = __itt_string_handle_create("outer");
    __itt_thread_set_name("a name of more than 15 bytes");
    __itt_domain *audio = __itt_domain_create("audio");
    if (argc > 1 && strcmp(argv[1], "busy") == 0) {
        for (int task = 0; task < 2000000; task++) {
            __itt_task_begin(video, __itt_null, __itt_null, outer);
            __itt_task_end(video);
        }
        return 0;
    }
    for (int round = 0; round < 3; round++) {
        __itt_frame_begin_v3(video, NULL);
        __itt_task_begin(video, __itt_null, __itt_null, outer);
        __itt_task_begin(audio, __itt_null, __itt_null, __itt_string_handle_create("inner"));
        decode();
        __itt_task_end(audio);
        __itt_task_end(video);
        __itt_frame_end_v3(video, NULL);
    }
    __itt_timestamp now = __itt_get_timestamp();
    __itt_frame_submit_v3(audio, NULL, now - 5000000, now);
    __itt_task_begin_overlapped(video, __itt_id_make(video, 1), __itt_null, outer);
    __itt_task_end_overlapped(video, __itt_id_make(video, 1));
    __itt_pause();
    unwanted();
    __itt_resume();
    __itt_task_begin(video, __itt_null, __itt_null, __itt_string_handle_create("last"));
    if (argc > 1) {
        __itt_detach();
        unwanted();
    }
    return 0;
}
#endif
