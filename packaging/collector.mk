# Builds the collector alone, with a C compiler and GNU make, as a vendor's SDK would:
#
#     make -f packaging/collector.mk CC='arm-poky-linux-gnueabi-gcc --sysroot=/opt/sdk/sysroot'
#     make -f packaging/collector.mk install DESTDIR=/srv/rootfs PREFIX=/usr
#
# It links with the compiler's own C library; LDFLAGS=-static makes a file that runs anywhere.

CFLAGS ?= -O2
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
OBJDIR ?= build/sdk

top := $(dir $(lastword $(MAKEFILE_LIST)))..
folders := base stream events collector
sources := $(sort $(wildcard $(folders:%=$(top)/src/%/*.c)))
headers := $(wildcard $(folders:%=$(top)/src/%/*.h)) $(top)/include/sonde.h
objects := $(sources:$(top)/src/%.c=$(OBJDIR)/%.o) $(OBJDIR)/itt.o

# Apart from CFLAGS and LDFLAGS, which the caller may replace.
needed_cflags := -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -I$(top)/src -I$(top)/include \
                 -ffunction-sections -fdata-sections
needed_ldflags := -Wl,--gc-sections
compiler_runtime = $(wildcard $(shell $(CC) $(CFLAGS) -print-libgcc-file-name))

.PHONY: all install clean
.DELETE_ON_ERROR:

all: $(OBJDIR)/sonde-collector

$(OBJDIR)/sonde-collector: $(objects)
	$(CC) $(CFLAGS) $(needed_ldflags) $(LDFLAGS) $(objects) $(LDLIBS) -o $@

$(OBJDIR)/%.o: $(top)/src/%.c $(headers)
	@mkdir -p $(@D)
	$(CC) $(needed_cflags) $(CPPFLAGS) $(CFLAGS) -c $< -o $@

# The library for Intel's ITT API uses the C library of whichever program loads it. It takes no
# LDFLAGS, which may say -static, and none of the instrumentation that CFLAGS may ask for.
$(OBJDIR)/itt.so: $(top)/src/collector/itt/library.c $(top)/include/sonde.h
	@mkdir -p $(@D)
	$(CC) $(needed_cflags) $(CPPFLAGS) $(filter -m% -O% --sysroot% --target%,$(CFLAGS)) \
	    -fPIC -fvisibility=hidden -fno-stack-protector -shared -nostdlib -s \
	    -Wl,--gc-sections,-z,noexecstack,-z,now $< $(compiler_runtime) -o $@

$(OBJDIR)/itt.o: $(top)/src/collector/itt/embed.c $(OBJDIR)/itt.so
	$(CC) $(CPPFLAGS) $(CFLAGS) -fno-lto -DITT_LIBRARY='"$(OBJDIR)/itt.so"' -c $< -o $@

install: $(OBJDIR)/sonde-collector
	mkdir -p "$(DESTDIR)$(BINDIR)"
	install -m 755 $< "$(DESTDIR)$(BINDIR)/sonde-collector"

clean:
	rm -f $(objects) $(OBJDIR)/itt.so $(OBJDIR)/sonde-collector
