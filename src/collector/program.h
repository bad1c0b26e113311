/* A launched program. It is held before exec until the sampler is ready for it. */
#pragma once

#include "stream/records.h"
#include "stream/request.h"

#include <sys/types.h>

struct annotation_files;
struct login;

struct program {
    const struct login *login; /* NULL unless sudo has started this collector */
    const struct annotation_files *annotation_files;
    pid_t pid, keeper_pid; /* 0 if nothing was launched; the latter also if by the launcher */
    int keeper;            /* readable when the program has ended */
    int gate;
    int pipes[3]; /* our ends of its standard descriptors, if they are forwarded, else -1 */
    bool has_ended, is_let_go;
    bool would_not_end; /* it outlived program_end */
    int wait_status;
};

#define NO_PROGRAM ((struct program){.keeper = -1, .gate = -1, .pipes = {-1, -1, -1}})

/* Keeps our own descriptors off the numbers of closed ones. The program still finds them closed. */
void program_reserve_standard_fds(void);
/* `link_fds` are closed in the children, which must not keep the connection alive. */
MUST_USE struct error *program_prepare(struct program *program, const struct request *request,
                                       const char *upload_directory, const int link_fds[2]);
/* Lets it call exec. The gate becomes readable when that has worked or failed. */
void program_open_gate(const struct program *program);
MUST_USE struct error *program_await_exec(struct program *program, const struct request *request);
/* Notes an exit that the keeper has reported. Never waits. */
void program_check(struct program *program);
/* TERM and then KILL, to it and its descendants. */
void program_end(struct program *program);
/* Closes every read end of that pipe, so that whoever writes to it gets SIGPIPE. */
void program_break_output(struct program *program, int standard);
/* Whatever is still running stays so when the collector exits. */
void program_let_go(struct program *program);
bool program_was_interrupted(const struct program *program);
void program_describe_exit(const struct program *program, struct run_end *end);
void program_cleanup(struct program *program);
