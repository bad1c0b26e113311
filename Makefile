# The front door to CMake and Ninja; docs/development.md describes the targets.
# Plain `make` installs and downloads nothing. product, demo, test, fuzz, lint and bench install what they lack.

BUILD ?= build
WERROR ?= OFF
export PREFIX ?= /usr/local
export DESTDIR
# Downloads stay outside the clone, so that every checkout and `make clean` share them.
export SONDE_DOWNLOADS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/sonde-build

# Debian's pytest, flake8 and mypy belong to Debian's interpreter, whatever comes first on PATH.
PYTHON = /usr/bin/python3
FUZZ_SECONDS ?= 120
JOBS ?= $(shell nproc)

tree = "$(abspath $(BUILD))"
sanitized_tree = $(tree)/sanitize
# Configuring every time is quick, and notices a compiler or a sysroot that has just arrived.
cmake = cmake -S . -G Ninja --log-level=NOTICE -DSONDE_WERROR=$(WERROR)
pytest = $(PYTHON) -m pytest -n $(JOBS) --maxprocesses 4
# `make test` has time to run only these again under the sanitizers: they give the host outside bytes.
SANITIZED_PARSING = damaged_files gui_server moving perf_data_bytes released_formats reports
# These reach nearly all of the host's code. The others mostly wait for a collector or a board.
SANITIZED ?= $(SANITIZED_PARSING) assembly bad_input command_line compare control debug_files \
    exploration finalize finding_source grouping projects source ssh vtune_reports vtune_spelling
sanitized_tests = $(patsubst %,tests/e2e/test_%.py,$(SANITIZED))
submake = $(MAKE) --no-print-directory

.PHONY: product built install uninstall deb
.PHONY: all configure collectors sanitize sanitize-alone test-programs demo test test-unit test-e2e \
        test-e2e-sanitized fuzz lint format bench dist clean
.NOTPARALLEL:

all: configure
	@ninja -C $(tree)

configure:
	@scripts/check-build-tools
	@$(cmake) -B $(tree) -DSONDE_SYSROOTS="$(SONDE_DOWNLOADS)/musl" \
	    -DSONDE_ARCHITECTURES="$(ARCHITECTURES)" >/dev/null

collectors: configure
	@ninja -C $(tree) collectors

test-programs: configure
	@ninja -C $(tree) all test-programs

sanitize: collectors sanitize-alone

sanitize-alone:
	@$(cmake) -B $(sanitized_tree) -DSONDE_SANITIZE=ON -DSONDE_COLLECTORS_FROM=$(tree) >/dev/null
	@ninja -C $(sanitized_tree) all test-programs

product:
	@scripts/install-packages product
	@scripts/fetch-musl
	@scripts/fetch-gui-packages
	@$(submake) all

# A whole build keeps its settings: sudo changes the home directory, and with it the downloads.
built:
ifeq ($(GUI),no)
	@if [ -f $(tree)/build.ninja ]; then ninja -C $(tree); else $(submake) all; fi
else
	@if [ -f $(tree)/gui/index.html ]; then ninja -C $(tree); \
	elif [ -n "$$SUDO_USER" ] && [ ! -O . ]; then \
	    echo "Run 'make product' without sudo first, so that root owns nothing here." >&2; exit 1; \
	else $(submake) product; fi
	@[ -f $(tree)/gui/index.html ] || { \
	    echo "The page of 'sonde gui' needs Node.js and npm. To go on without it, add GUI=no." >&2; exit 1; }
endif

install: built
	@scripts/install $(tree)

uninstall:
	@scripts/install --remove

deb: built
	@scripts/deb $(tree)

demo: product
	@scripts/demo $(BUILD)

test:
	@scripts/install-packages product test
	@scripts/fetch-musl
	@scripts/fetch-gui-packages
	@scripts/fetch-sshd
	@scripts/fetch-conda-packages
	@$(submake) WERROR=ON test-programs
	@# The end-to-end tests often wait, and the second build takes only the time that they leave.
	chrt --idle 0 $(submake) WERROR=ON sanitize-alone & \
	$(submake) WERROR=ON test-e2e; status=$$?; wait $$! && exit $$status
	@$(submake) WERROR=ON SANITIZED='$(SANITIZED_PARSING)' test-unit test-e2e-sanitized

test-unit: test-programs sanitize
	npm run --silent --prefix gui test
	cd $(tree) && ctest -j $(JOBS) --output-on-failure --no-tests=error
	cd $(sanitized_tree) && ctest -j $(JOBS) --output-on-failure --no-tests=error

test-e2e: test-programs
	SONDE=$(tree)/sonde $(pytest) $(PYTEST_FLAGS)

test-e2e-sanitized: sanitize
	SONDE=$(sanitized_tree)/sonde $(pytest) -m 'not board' $(sanitized_tests) $(PYTEST_FLAGS)

fuzz:
	@scripts/install-packages product fuzz
	@$(submake) collectors
	@$(cmake) -B $(tree)/fuzz -DCMAKE_C_COMPILER=clang -DSONDE_SANITIZE=ON -DSONDE_FUZZ=ON \
	    -DSONDE_WERROR=OFF -DSONDE_COLLECTORS_FROM=$(tree) >/dev/null
	@ninja -C $(tree)/fuzz fuzz
	scripts/fuzz $(tree)/fuzz $(FUZZ_SECONDS) $(FUZZ_TARGETS)

lint:
	@scripts/install-packages product lint
	@scripts/fetch-gui-packages
	@$(submake) configure
	@scripts/lint $(tree)

format:
	@scripts/list-files c | xargs -0 clang-format -i
	@if [ -d gui/node_modules ]; then npm run --silent --prefix gui format; fi

# Where a peer or an input cannot be had, the benchmark skips its rows and says why.
bench:
	@scripts/install-packages product bench
	@scripts/fetch-musl
	@scripts/fetch-gui-packages
	-@scripts/fetch-conda-packages bench
	-@scripts/fetch-debug-python
	@$(submake) all
	@ninja -C $(tree) make_capture resolve synthesize time_unwinding
	$(PYTHON) -m bench --sonde $(tree)/sonde $(BENCH_FLAGS)

dist:
	@scripts/fetch-musl
	@$(submake) collectors
	@scripts/dist $(tree)

clean:
	rm -rf $(tree)
