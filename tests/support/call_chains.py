"""The calls that tests/programs/call_chains.c makes, and the checks of stacks against them."""

import itertools
import json
import re
import subprocess
from collections import Counter

CUT, FAILED = "[stack cut]", "[unwind failed]"
BURN = ("burn", "leaf")
SIGNALLED = ("await_signal", "interrupted")
RECURSION_DEPTH = 300
UNFILTERED = ["--knob", "stack-filter=false"]
NO_TABLES = ["-g0", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables"]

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
    "forked": ("main", "forked", *BURN),
    "executing": ("main", "executing", *BURN),
    "after_exec": ("main", "after_exec", *BURN),
    "last_call": ("main", "last_call", "never_returns", *BURN),
    "cipher": ("main", "cipher", "cipher_rounds"),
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
    ("main", "thread_storm", "run_thread"),  # threads shorter than a period may get no samples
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
    """Also while an array is first written, and while exec takes the old stack away."""
    causes = "alternate_handler", "alternate_stack", "too_deep", "untouched_page", "execve"
    return stack[0] == CUT and (
        any(name in stack for name in causes) or own_calls(stack)[-1:] == ("big_frame",)
    )


def describe(stacks):
    return "\n".join(
        f"{weight} " + ";".join(name for name, _ in itertools.groupby(stack))
        for stack, weight in Counter(stacks).most_common(12)
    )


def check_none_is_wrong(stacks):
    wrong = {stack: weight for stack, weight in stacks.items() if not is_true(stack)}
    assert not wrong, describe(wrong)


def check_nearly_all_are_whole(stacks, percent):
    broken = {
        stack: weight
        for stack, weight in stacks.items()
        if stack[0] in (CUT, FAILED) and not is_cut_on_purpose(stack)
    }
    assert 100 * sum(broken.values()) <= (100 - percent) * stacks.total(), describe(broken)


def ends_with(calls, end):
    return calls[-len(end):] == end


def scenes_of(arch, libc):
    absent = {"cipher": arch != "x86_64", "coroutine": libc != "glibc"}
    return [scene for scene in [*WHOLE, *CUT_SHORT] if not absent.get(scene)]


def check_scenes(stacks, scenes):
    whole = {own_calls(stack) for stack in stacks if stack[0] not in (CUT, FAILED)}
    cut = {own_calls(stack) for stack in stacks if stack[0] == CUT}

    def is_present(scene):
        if scene in WHOLE:
            return WHOLE[scene] in whole
        return any(ends_with(calls, CUT_SHORT[scene]) for calls in cut)

    missing = [scene for scene in scenes if not is_present(scene)]
    assert not missing, f"{missing}\n" + describe(
        {stack: weight for stack, weight in stacks.items() if stack[0] in (CUT, FAILED)}
    )


def check_filter_changes_nothing(result, refilter, program):
    """The same samples, filtered afterwards, give the same stacks."""
    filtered = result.sonde.cwd / "filtered.sondecap"
    subprocess.run([refilter, result.path / "capture.sondecap", filtered], check=True)
    result.sonde.run("import", filtered, "-r", "filtered", "--search-dir", program.parent)
    before, after = result.stacks(), result.sonde.result("filtered").stacks()
    # Where a stack fails anyway, the filter may remove the stray word that it ends on.
    differences = (before - after) + (after - before)
    assert all(stack[0] in (CUT, FAILED) for stack in differences), describe(differences)
    assert differences.total() <= before.total() / 100, describe(differences)


def check_quick_walk(result, tools):
    """The tool fails if any stack's frames, rules or stop differ from those of the full walk."""
    printed = subprocess.run(
        [tools / "time_unwinding", result.path],
        env=result.sonde.environment,
        stdout=subprocess.PIPE,
        check=True,
    )
    counts = json.loads(printed.stdout)
    assert counts["frames"] > 2 * counts["stacks"] > 0


def check_all(result, program, scenes, refilter, percent):
    stacks = result.stacks()
    assert result.summary()["exit_status"] == 0, result.collected.stderr
    check_none_is_wrong(stacks)
    check_scenes(stacks, scenes)
    check_nearly_all_are_whole(stacks, percent)
    check_quick_walk(result, refilter.parent)
    check_filter_changes_nothing(result, refilter, program)
