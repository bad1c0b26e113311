# A build of UNITS small generated sources, with five processes for each: sh, sed, gcc, cc1 and as.
MAKEFLAGS += --no-builtin-rules
TEMPLATE := $(dir $(lastword $(MAKEFILE_LIST)))unit.c.in
OBJECTS := $(patsubst %,unit%.o,$(shell seq $(UNITS)))

libunits.a: $(OBJECTS)
	ar rcs $@ $^

$(OBJECTS): %.o: %.c
	gcc -c $< -o $@

$(OBJECTS:.o=.c): unit%.c: $(TEMPLATE)
	sed 's/@NUMBER@/$*/g' $< >$@ || exit 1
