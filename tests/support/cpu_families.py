"""CPUs that nothing here has: their counters' encodings, some readings, and the vendors' formulas.

None of this comes from Sonde's tables. A counter has its encoding and how often it fires in a
cycle of `heavy` and of `light`. A formula takes the counts, by those names.
"""

from dataclasses import dataclass, field
from typing import Callable

HARDWARE, CACHE, RAW = 0, 3, 4


@dataclass
class Core:
    counters: dict
    formulas: Callable
    # Those that the kernel names in /sys, and what the vendor makes of them for a whole run.
    named: dict = field(default_factory=dict)
    run_formulas: Callable = None


def x86(event, umask=0, cmask=0, edge=0, any_thread=0):
    return RAW, (event & 0xff | umask << 8 | edge << 18 | any_thread << 21 | cmask << 24
                 | event >> 8 << 32)


def arm(event):
    return RAW, event


COMMON = {"CYCLES": ((HARDWARE, 0), 1, 1), "INSTRUCTIONS": ((HARDWARE, 1), 0.4, 2)}
MISSES = COMMON | {"CACHE_MISSES": ((HARDWARE, 3), 0.012, 0.001),
                   "BRANCH_MISSES": ((HARDWARE, 5), 0.001, 0.008)}


def shares(retiring, front_end, bad_speculation, back_end):
    return dict(retiring=100 * retiring, front_end_bound=100 * front_end,
                bad_speculation=100 * bad_speculation, back_end_bound=100 * back_end)


def four_wide(recovery, smt):
    """Sandy Bridge to Skylake, in the mode that Intel gives for sampling."""
    def formulas(c):
        clocks = c.CYCLES / 2 * (1 + c.ONE_THREAD_ACTIVE / c.REF_XCLK) if smt else c.CYCLES
        recovery_cycles = c.RECOVERY_ANY / 2 if smt else c.RECOVERY
        slots = 4 * clocks
        front_end, retiring = c.NOT_DELIVERED / slots, c.RETIRE_SLOTS / slots
        bad = (c.ISSUED - c.RETIRE_SLOTS + 4 * recovery_cycles) / slots
        return shares(retiring, front_end, bad, 1 - (front_end + bad + retiring))
    return Core(MISSES | {
        "ISSUED": (x86(0x0e, 1), 0.56, 2.3), "RETIRE_SLOTS": (x86(0xc2, 2), 0.48, 2.1),
        "NOT_DELIVERED": (x86(0x9c, 1), 0.2, 0.7), "RECOVERY": (x86(0x0d, **recovery), 0.01, 0.04),
        "RECOVERY_ANY": (x86(0x0d, **recovery, any_thread=1), 0.016, 0.05),
        "ONE_THREAD_ACTIVE": (x86(0x3c, 2), 0.004, 0.008), "REF_XCLK": (x86(0x3c, 1), 0.01, 0.01),
    }, formulas)


def p_core(width, dropping=None, clears=None):
    def corrections(c):
        return (c.UOP_DROPPING / c.SLOTS if dropping else 0,
                width * c.CLEARS_COUNT / c.SLOTS if clears else 0)

    def level_1(c, retiring, front_end, back_end):
        dropped, cleared = corrections(c)
        front_end, back_end = front_end - dropped, back_end + cleared
        return shares(retiring, front_end, max(1 - (front_end + back_end + retiring), 0), back_end)

    def from_register(c):
        whole = c.PM_RETIRING + c.PM_BAD + c.PM_FRONT + c.PM_BACK
        return level_1(c, c.PM_RETIRING / whole, c.PM_FRONT / whole, c.PM_BACK / whole)

    counters = MISSES | {
        "SLOTS": (x86(0xa4, 1), width, width), "BACKEND_SLOTS": (x86(0xa4, 2), 0.7 * width, 0.6),
        "RETIRED_SLOTS": (x86(0xc2, 2), 0.5, 2.4), "BUBBLES": (x86(0x9c, 1), 0.4, 1.3),
        "FIXED_SLOTS": (x86(0, 4), width, width),
        # They differ from the general counters, so that a test sees which were used.
        "PM_RETIRING": (x86(0, 0x80), 0.6, 2.5), "PM_BAD": (x86(0, 0x81), 0.3, 0.5),
        "PM_FRONT": (x86(0, 0x82), 0.5, 1.2), "PM_BACK": (x86(0, 0x83), width - 1.5, width - 4.3),
    }
    counters |= {"UOP_DROPPING": (dropping, 0.02, 0.06)} if dropping else {}
    counters |= {"CLEARS_COUNT": (clears, 0.002, 0.009)} if clears else {}
    named = {"slots": 4, "topdown-retiring": 0x80, "topdown-bad-spec": 0x81,
             "topdown-fe-bound": 0x82, "topdown-be-bound": 0x83}
    return Core(counters, lambda c: level_1(c, c.RETIRED_SLOTS / c.SLOTS, c.BUBBLES / c.SLOTS,
                                            c.BACKEND_SLOTS / c.SLOTS),
                {name: f"event=0x00,umask={umask:#x}" for name, umask in named.items()},
                from_register)


def e_core(width, retiring, bad=None, front_end=x86(0x71), back_end=x86(0x74)):
    def formulas(c):
        slots = width * c.CYCLES
        wasted = c.BAD if bad else slots - (c.FRONT + c.BACK + c.RETIRING)
        return shares(c.RETIRING / slots, c.FRONT / slots, wasted / slots, c.BACK / slots)
    return Core(MISSES | {"INSTRUCTIONS": ((HARDWARE, 1), 0.25, 1.25),
                          "RETIRING": (retiring, 0.3, 1.5), "FRONT": (front_end, 0.5, 1.4),
                          "BACK": (back_end, 0.7 * width, 0.4)}
                | ({"BAD": (bad, 0.25, 0.6)} if bad else {}), formulas)


def zen(width):
    def formulas(c):
        slots = width * c.CYCLES
        return shares(c.RET_OPS / slots, c.NO_OPS / slots, (c.DISPATCHED - c.RET_OPS) / slots,
                      c.BACKEND / slots) | dict(smt_contention=100 * c.SMT / slots)
    return Core(MISSES | {
        "RET_OPS": (x86(0xc1), 0.45, 2.2), "DISPATCHED": (x86(0xaa, 7), 0.6, 2.7),
        "NO_OPS": (x86(0x1a0, 1), 0.5, 1.9), "BACKEND": (x86(0x1a0, 0x1e), width - 1.4, 0.9),
        "SMT": (x86(0x1a0, 0x60), 0.3, 0.5)}, formulas)


ARM_CACHES = COMMON | {
    "L1I_REFILL": (arm(0x01), 0.001, 0.04), "L1I_TLB_REFILL": (arm(0x02), 0.0002, 0.003),
    "L1D_REFILL": (arm(0x03), 0.03, 0.006), "L1D": (arm(0x04), 0.15, 0.6),
    "L1D_TLB_REFILL": (arm(0x05), 0.008, 0.001), "MIS_PRED": (arm(0x10), 0.002, 0.012),
    "PRED": (arm(0x12), 0.08, 0.3), "L1I": (arm(0x14), 0.2, 0.5),
    "L2": (arm(0x16), 0.04, 0.05), "L2_REFILL": (arm(0x17), 0.02, 0.002),
}


def neoverse(width, front_flush=0, back_flush=0, erratum=False):
    """The flushes are cycles for each misprediction; the third generation counts them itself."""
    def formulas(c):
        slots, extra = width * c.CYCLES, c.CYCLES if erratum else 0
        front = (front_flush * c.MIS_PRED if front_flush else c.FLUSH) / c.CYCLES
        back = back_flush * c.MIS_PRED / c.CYCLES
        busy, kept = 1 - (c.STALL_SLOT - extra) / slots, c.OP_RETIRED / c.OP_SPEC
        return shares(kept * busy, (c.SLOT_FRONT - extra) / slots - front,
                      (1 - kept) * busy + front + back, c.SLOT_BACK / slots - back)
    return Core(ARM_CACHES | {
        "OP_RETIRED": (arm(0x3a), 0.5, 2.2), "OP_SPEC": (arm(0x3b), 0.6, 2.5),
        "SLOT_BACK": (arm(0x3d), width - 1.1, width - 4.1),
        "SLOT_FRONT": (arm(0x3e), 0.5 + erratum, 1.6 + erratum),
        "STALL_SLOT": (arm(0x3f), width - 0.6 + erratum, width - 2.5 + erratum),
        "FLUSH": (arm(0x8162), 0.01, 0.05)}, formulas)


def cache_ratios(c):
    return dict(l1d_miss_ratio=100 * c.L1D_REFILL / c.L1D, l2_miss_ratio=100 * c.L2_REFILL / c.L2,
                l1i_miss_ratio=100 * c.L1I_REFILL / c.L1I)


def cortex_ratios(c):
    return cache_ratios(c) | dict(branch_miss_ratio=100 * c.MIS_PRED / c.PRED,
                                  dtlb_mpki=1000 * c.L1D_TLB_REFILL / c.INSTRUCTIONS,
                                  itlb_mpki=1000 * c.L1I_TLB_REFILL / c.INSTRUCTIONS)


def stalls(c, front_end, back_end):
    return dict(front_end_stalls=100 * front_end / c.CYCLES,
                back_end_stalls=100 * back_end / c.CYCLES)


NEOVERSE_N1 = Core(
    ARM_CACHES | {"RETIRED": (arm(0x21), 0.07, 0.25), "MIS_RETIRED": (arm(0x22), 0.001, 0.01),
                  "FRONT": (arm(0x23), 0.05, 0.25), "BACK": (arm(0x24), 0.7, 0.1),
                  "DTLB_WALK": (arm(0x34), 0.003, 0.0004), "ITLB_WALK": (arm(0x35), 0.0001, 0.001)},
    lambda c: cache_ratios(c) | stalls(c, c.FRONT, c.BACK) | dict(
        branch_miss_ratio=100 * c.MIS_RETIRED / c.RETIRED,
        dtlb_mpki=1000 * c.DTLB_WALK / c.INSTRUCTIONS,
        itlb_mpki=1000 * c.ITLB_WALK / c.INSTRUCTIONS))

CORTEX_A53 = Core(
    ARM_CACHES | {"INSTRUCTIONS": ((HARDWARE, 1), 0.2, 0.8), "C7": (arm(0xc7), 0.02, 0.004)}
    | {f"E{n}": (arm(0xe0 + n), 0.005 + 0.018 * n, 0.05 - 0.005 * n) for n in range(9)},
    lambda c: cortex_ratios(c) | stalls(c, c.E0 + c.E1 + c.E2 + c.E3,
                                        c.E4 + c.E5 + c.E6 + c.E7 + c.E8 + c.C7))

CORTEX_A72 = Core(ARM_CACHES, cortex_ratios)

# It has neither a count of back-end stalls nor of the code's TLB misses.
UNKNOWN = Core(
    MISSES | {"REFERENCES": ((HARDWARE, 2), 0.03, 0.02), "BRANCHES": ((HARDWARE, 4), 0.05, 0.1),
              "FRONT": ((HARDWARE, 7), 0.06, 0.3), "LOADS": ((CACHE, 0), 0.16, 0.5),
              "LOAD_MISSES": ((CACHE, 0x10000), 0.04, 0.005),
              "DTLB": ((CACHE, 0x10003), 0.006, 0.001)},
    lambda c: dict(front_end_stalls=100 * c.FRONT / c.CYCLES, back_end_stalls=None, itlb_mpki=None,
                   branch_miss_ratio=100 * c.BRANCH_MISSES / c.BRANCHES,
                   l1d_miss_ratio=100 * c.LOAD_MISSES / c.LOADS,
                   cache_miss_ratio=100 * c.CACHE_MISSES / c.REFERENCES,
                   cache_mpki=1000 * c.CACHE_MISSES / c.INSTRUCTIONS,
                   branch_mpki=1000 * c.BRANCH_MISSES / c.INSTRUCTIONS,
                   dtlb_mpki=1000 * c.DTLB / c.INSTRUCTIONS))


def x86_cpu(model, vendor="GenuineIntel", family=6, smt=False):
    return (f"vendor_id\t: {vendor}\ncpu family\t: {family}\nmodel\t\t: {model}\n"
            f"model name\t: Described 9000\nsiblings\t: {4 if smt else 2}\ncpu cores\t: 2\n")


def arm_cpu(part, revision=0):
    return (f"CPU implementer\t: 0x41\nCPU architecture: 8\nCPU variant\t: 0x0\n"
            f"CPU part\t: {part:#x}\nCPU revision\t: {revision}\n")


SANDY_BRIDGE, SKYLAKE = dict(umask=3, cmask=1), dict(umask=1)
GOLDEN_COVE = p_core(6, x86(0xad, 0x10))
GRACEMONT, CRESTMONT = e_core(5, x86(0xc2)), e_core(6, x86(0x72), x86(0x73))
SKYMONT = e_core(8, x86(0xc2, 2), x86(0x73), x86(0x9c, 1), x86(0xa4, 2))

# For each PMU: what /proc/cpuinfo says of its CPUs, and its kind of core.
MACHINES = {
    "sandy-bridge": {"cpu": (x86_cpu(0x2a), four_wide(SANDY_BRIDGE, False))},
    "haswell-smt": {"cpu": (x86_cpu(0x3f, smt=True), four_wide(SANDY_BRIDGE, True))},
    "skylake": {"cpu": (x86_cpu(0x5e), four_wide(SKYLAKE, False))},
    "skylake-smt": {"cpu": (x86_cpu(0x55, smt=True), four_wide(SKYLAKE, True))},
    "ice-lake": {"cpu": (x86_cpu(0x6a, smt=True), p_core(5, x86(0x0d, 0x10), x86(0x0d, 1, 1, 1)))},
    "sapphire-rapids": {"cpu": (x86_cpu(0x8f), GOLDEN_COVE)},
    "elkhart-lake": {"cpu": (x86_cpu(0x96), e_core(4, x86(0xc2), x86(0x73, 6)))},
    "sierra-forest": {"cpu": (x86_cpu(0xaf), CRESTMONT)},
    "alder-lake": {"cpu_core": (x86_cpu(0x97), GOLDEN_COVE),
                   "cpu_atom": (x86_cpu(0x97), GRACEMONT)},
    "arrow-lake": {"cpu_core": (x86_cpu(0xc5), p_core(8)), "cpu_atom": (x86_cpu(0xc5), SKYMONT),
                   "cpu_lowpower": (x86_cpu(0xc5), CRESTMONT)},
    "zen-3": {"cpu": (x86_cpu(0x01, "AuthenticAMD", 25), UNKNOWN)},
    "zen-4": {"cpu": (x86_cpu(0x11, "AuthenticAMD", 25), zen(6))},
    "zen-5": {"cpu": (x86_cpu(0x44, "AuthenticAMD", 26), zen(8))},
    "neoverse-v1": {"armv8_pmuv3_0": (arm_cpu(0xd40), neoverse(8, 4))},
    "neoverse-v2": {"armv8_pmuv3_0": (arm_cpu(0xd4f), neoverse(8, 1, 3))},
    "neoverse-v3": {"armv8_pmuv3_0": (arm_cpu(0xd84), neoverse(10))},
    "neoverse-n1": {"armv8_pmuv3_0": (arm_cpu(0xd0c), NEOVERSE_N1)},
    "neoverse-n2-r0p2": {"armv8_pmuv3_0": (arm_cpu(0xd49, 2), neoverse(5, 1, 3, erratum=True))},
    "neoverse-n2-r0p3": {"armv8_pmuv3_0": (arm_cpu(0xd49, 3), neoverse(5, 1, 3))},
    "neoverse-n3": {"armv8_pmuv3_0": (arm_cpu(0xd8e), neoverse(5))},
    "cortex-a53": {"armv8_cortex_a53": (arm_cpu(0xd03), CORTEX_A53)},
    "cortex-a72": {"armv8_cortex_a72": (arm_cpu(0xd08), CORTEX_A72)},
    "big-little": {"armv8_cortex_a72": (arm_cpu(0xd08), CORTEX_A72),
                   "armv8_cortex_a53": (arm_cpu(0xd03), CORTEX_A53)},
    "riscv": {"cpu": ("isa\t\t: rv64imafdc\n", UNKNOWN)},
}
