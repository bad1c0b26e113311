SUMMARY = "The target's side of the Sonde profiler"
DESCRIPTION = "Samples a program, a service or the whole system through the kernel's perf events, \
and writes one file that Sonde opens on any machine."
SECTION = "devel"
LICENSE = "MIT"
LIC_FILES_CHKSUM = "file://LICENSE;md5=00093f3a9c652d807628a6dbb01f6783"

FILESEXTRAPATHS:prepend := "${SONDE_SOURCE_DIR}:"
SRC_URI = " \
    file://LICENSE;subdir=${BP} \
    file://include;subdir=${BP} \
    file://packaging/collector.mk;subdir=${BP} \
    file://src/base;subdir=${BP} \
    file://src/stream;subdir=${BP} \
    file://src/events;subdir=${BP} \
    file://src/collector;subdir=${BP} \
"

B = "${WORKDIR}/build"

# The CPUs whose registers it knows, little-endian, and with their usual word size.
COMPATIBLE_HOST = "(x86_64|i.86|aarch64|arm|riscv64)(-.*)?-linux(-musl|-gnueabi|-musleabi)?$"

do_compile() {
    oe_runmake -f ${S}/packaging/collector.mk OBJDIR=${B}
}

do_install() {
    oe_runmake -f ${S}/packaging/collector.mk OBJDIR=${B} DESTDIR=${D} BINDIR=${bindir} install
}
