"""The calls that tests/programs/call_chains.c makes, and the checks of stacks against them."""

import itertools
import re
from collections import Counter

CUT, FAILED = "[stack cut]", "[unwind failed]"
BURN = ("burn", "leaf")
SIGNALLED = ("await_signal", "interrupted")
RECURSION_DEPTH = 300

# For each scene, the program's own functions in a stack that it must have, outermost first.
WHOLE = {
    "big_frame": ("main", "big_frame", *BURN),
    "recursion": ("main", "recursion", *["recurse"] * RECURSION_DEPTH, *BURN),
    "realigned": ("main", "realigned", "variable_frame", *BURN),
    "short_calls": ("main", "short_calls", "tiny_outer", "tiny_inner"),
    "callback": ("main", "callback", "compare"),
    "allocate": ("main", "allocate"),
    "stubs": ("main", "stubs"),
    "read_clock": ("main", "read_clock"),
    "plain_signal": ("main", "plain_signal", *SIGNALLED, "handler", *BURN),
    "info_signal": ("main", "info_signal", *SIGNALLED, "info_handler", *BURN),
    "threaded": ("thread_body", *BURN),
    "thread_storm": ("main", "thread_storm", "run_thread"),
    "forked": ("main", "forked", *BURN),
    "executing": ("main", "executing", *BURN),
    "after_exec": ("main", "after_exec", *BURN),
    "last_call": ("main", "last_call", "never_returns", *BURN),
    "coroutine": ("coroutine_body", *BURN),
}
# The same for the scenes whose stacks cannot be whole: what is left under the marker.
CUT_SHORT = {
    "alternate_stack": ("interrupted", "alternate_handler", *BURN),
    "too_deep": ("too_deep", *BURN),
    "untouched_page": ("untouched_page", *BURN),
}
ALSO_TRUE = [
    (*WHOLE["short_calls"], "tiny_leaf"),
    ("main", "is_wanted"),
    ("main", "coroutine"),
    ("main", "threaded", "run_thread"),
    ("main", "alternate_stack", "await_signal", *CUT_SHORT["alternate_stack"]),
    ("main", *CUT_SHORT["too_deep"]),
    ("main", *CUT_SHORT["untouched_page"]),
]
CHAINS = [*WHOLE.values(), *ALSO_TRUE]
OWN_FUNCTIONS = set(itertools.chain(*CHAINS))


def own_calls(stack):
    """Without the C library, the kernel and the clock, which any function may read."""
    names = (re.sub(r"\..*", "", name) for name in stack)
    return tuple(name for name in names if name in OWN_FUNCTIONS)


def is_true(stack):
    """Whether a whole stack starts a known chain, and any other is a piece of one."""
    calls = own_calls(stack)
    starts = range(RECURSION_DEPTH + 5) if stack[0] in (CUT, FAILED) else [0]
    return any(chain[at:at + len(calls)] == calls for chain in CHAINS for at in starts)


def is_cut_on_purpose(stack):
    return stack[0] == CUT and any(
        name in own_calls(stack) for name in ("alternate_handler", "too_deep", "untouched_page")
    )


def describe(stacks):
    return "\n".join(
        f"{weight} " + ";".join(name for name, _ in itertools.groupby(stack))
        for stack, weight in Counter(stacks).most_common(12)
    )


def check_none_is_wrong(stacks):
    wrong = {stack: weight for stack, weight in stacks.items() if not is_true(stack)}
    assert not wrong, describe(wrong)


def check_nearly_all_are_whole(stacks, percent=99):
    broken = {
        stack: weight
        for stack, weight in stacks.items()
        if stack[0] in (CUT, FAILED) and not is_cut_on_purpose(stack)
    }
    assert 100 * sum(broken.values()) <= (100 - percent) * stacks.total(), describe(broken)


def ends_with(calls, end):
    return calls[-len(end):] == end


def check_scenes(stacks, scenes):
    whole = {own_calls(stack) for stack in stacks if stack[0] not in (CUT, FAILED)}
    cut = {own_calls(stack) for stack in stacks if stack[0] == CUT}
    missing = [
        scene
        for scene in scenes
        if not (WHOLE[scene] in whole if scene in WHOLE else any(ends_with(calls, CUT_SHORT[scene]) for calls in cut))
    ]
    assert not missing, f"{missing}\n" + describe(
        {stack: weight for stack, weight in stacks.items() if stack[0] in (CUT, FAILED)}
    )
