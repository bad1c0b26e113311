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
headers := $(wildcard $(folders:%=$(top)/src/%/*.h))
objects := $(sources:$(top)/src/%.c=$(OBJDIR)/%.o)

# Apart from CFLAGS and LDFLAGS, which the caller may replace.
needed_cflags := -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -I$(top)/src \
                 -ffunction-sections -fdata-sections
needed_ldflags := -Wl,--gc-sections

.PHONY: all install clean
.DELETE_ON_ERROR:

all: $(OBJDIR)/sonde-collector

$(OBJDIR)/sonde-collector: $(objects)
	$(CC) $(CFLAGS) $(needed_ldflags) $(LDFLAGS) $(objects) $(LDLIBS) -o $@

$(OBJDIR)/%.o: $(top)/src/%.c $(headers)
	@mkdir -p $(@D)
	$(CC) $(needed_cflags) $(CPPFLAGS) $(CFLAGS) -c $< -o $@

install: $(OBJDIR)/sonde-collector
	mkdir -p "$(DESTDIR)$(BINDIR)"
	install -m 755 $< "$(DESTDIR)$(BINDIR)/sonde-collector"

clean:
	rm -f $(objects) $(OBJDIR)/sonde-collector
