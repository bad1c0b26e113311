/* The user's terminal, and the signals that it sends. */
#pragma once

#include "base/error.h"

bool terminal_is(int fd);
/* Whether it also takes colour and cursor movement. */
bool terminal_is_capable(int fd);
size_t terminal_width(int fd);
/* Whether someone could answer a prompt. */
bool terminal_can_prompt(void);
/* Whether reading the descriptor would not stop us as a background job. */
bool terminal_may_read(int fd);
/* Asks without echo. NULL if there is no terminal, or no answer. */
char *terminal_ask_secret(const char *prompt);
/* Overwrites the text in a way that no compiler leaves out. */
void secret_erase(char *secret);

/* Call first: a closed standard descriptor would be given to the next file that is opened. */
void terminal_prepare(void);
/* Between fork and exec: ignores again what was ignored when this program started. */
void signals_restore_for_child(void);
/* While caught, INT, TERM and HUP are counted, and a broken pipe or a full quota is an error. */
void interrupts_catch(bool are_caught);
int interrupt_count(void);
