# docs/building.md describes the targets.
BUILD ?= build
CFLAGS ?= -O2 -g -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2
CLANG ?= clang
# Tests spend part of their time asleep, so there are more workers than processors.
WORKERS ?= $(shell expr $$(nproc) + 2)
PYTEST ?= pytest-3 -n $(WORKERS) --dist loadfile
TESTS ?= tests
PREFIX ?= /usr/local
DIST ?= dist
MACHINES ?= x86_64 aarch64
FUZZ_SECONDS ?= 3
FLAME_CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/flame-action

export FLAME_CACHE
export PATH := $(FLAME_CACHE)/tools/bin:$(CURDIR)/node_modules/.bin:$(PATH)

# Left to expand late, because `make setup test` installs the libraries on its way.
LIBRARIES = libdw libelf libcurl jansson minizip liblzma libpcre2-8 libzstd zlib
LIBRARY_CFLAGS = $(eval LIBRARY_CFLAGS := $$(shell pkg-config --cflags $(LIBRARIES)))$(LIBRARY_CFLAGS)
LIBRARY_LIBS = $(shell pkg-config --libs $(LIBRARIES))

WARNINGS = -Wall -Wextra -Werror -Wno-unused-parameter -Wno-missing-field-initializers \
	-Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
FLAME_CFLAGS = -std=gnu11 -D_GNU_SOURCE -pthread -Isrc $(WARNINGS) $(LIBRARY_CFLAGS)
FLAME_LIBS = $(LIBRARY_LIBS) -liberty -lunistring -lresolv -lm -pthread
LINK = $(CC) $(CFLAGS) $(LDFLAGS) $^ $(FLAME_LIBS) -o $@
TEST_ENVIRONMENT = FLAME_BUILD="$(abspath $(BUILD))" PYTHONPATH="$(CURDIR)/tests"
SUBMAKE = $(MAKE) --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

SANITIZE = -O1 -gline-tables-only -fno-omit-frame-pointer -fno-sanitize-recover=all -fsanitize=
# One build serves both the tests and the fuzzers.
ASAN_BUILD = BUILD=$(BUILD)/asan CC="$(CLANG)" CFLAGS="$(SANITIZE)address,undefined" \
	COVERAGE=-fsanitize=fuzzer-no-link
TSAN_BUILD = BUILD=$(BUILD)/tsan CC="$(CLANG)" CFLAGS="$(SANITIZE)thread" UNIT_TESTS= BENCH_PROGRAMS=
QUICK_TESTS = smoke or not (perf_events or records or slow)
TSAN_TESTS = $(addprefix tests/record/test_,sampling.py unwinding_later.py waiting.py) \
	tests/names/test_unpacking.py tests/ptrace/test_stacks.py

# The library of --memory runs inside the command. It takes nothing from the C library but a few
# variables, so that it loads under any glibc, and none of the caller's flags, such as a sanitizer.
PRELOAD_SOURCES = $(sort $(wildcard src/preload/*.c))
PRELOAD_FLAGS = -std=gnu11 -D_GNU_SOURCE -Isrc $(WARNINGS) -O2 -U_FORTIFY_SOURCE -fPIC \
	-ffreestanding -fvisibility=hidden -fno-stack-protector -fasynchronous-unwind-tables \
	-fno-omit-frame-pointer $(if $(findstring aarch64,$(shell $(CC) -dumpmachine)),-mno-outline-atomics) \
	-shared -nostdlib -s -Wl,-z,now,-z,relro,-z,noexecstack,--hash-style=both

SOURCES = $(filter-out $(PRELOAD_SOURCES),$(sort $(wildcard src/*/*.c))) src/preload/target.c
OBJECTS = $(SOURCES:%.c=$(BUILD)/%.o)
UNIT_TESTS = $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*_test.c))
BENCH_PROGRAMS = $(patsubst %.c,$(BUILD)/%,$(wildcard tests/bench/*.c))
FUZZERS = $(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/*_fuzz.c))

.PHONY: all units fuzzers setup quick test test-asan test-tsan fuzz bench
.PHONY: lint format pins dist check-dist verify-dist install uninstall package library-sources clean
all: $(BUILD)/flame
units: $(UNIT_TESTS) $(BENCH_PROGRAMS)
fuzzers: $(FUZZERS)

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(FLAME_CFLAGS) $(CPPFLAGS) $(CFLAGS) $(COVERAGE) -MMD -MP -c $< -o $@

# Nobody waits for the code of these folders, so the static build makes it small instead.
COLD_FOLDERS = action cli github http options pairing runtime
$(foreach folder,$(COLD_FOLDERS),$(BUILD)/src/$(folder)/%.o): override CFLAGS += $(COLD_CFLAGS)

# No fuzzer reaches these, and counting for one would double the time of the simulations.
$(BUILD)/src/compare/%.o $(BUILD)/tests/unit/%.o: override COVERAGE =

# The viewers are embedded with .incbin, which the compiler's dependency files miss.
$(filter $(BUILD)/src/render/%assets.o,$(OBJECTS)): $(wildcard src/render/viewer/*)

$(BUILD)/preload.so: $(filter-out %/operators.c,$(PRELOAD_SOURCES))
$(BUILD)/preload-operators.so: $(PRELOAD_SOURCES)
$(BUILD)/preload.so $(BUILD)/preload-operators.so: $(wildcard src/preload/*.h)
	@mkdir -p $(@D)
	$(CC) $(PRELOAD_FLAGS) $(sort $(filter %.c,$^)) -o $@

$(BUILD)/src/heap/files.o: $(BUILD)/preload.so $(BUILD)/preload-operators.so
$(BUILD)/src/heap/files.o: private FLAME_CFLAGS += -Wa,-I$(BUILD)

$(BUILD)/libflame.a: $(filter-out %/main.o,$(OBJECTS))
	rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/flame: $(BUILD)/src/cli/main.o $(BUILD)/libflame.a
	$(LINK)

$(UNIT_TESTS): %: %.o $(BUILD)/libflame.a
	$(LINK) -lcmocka

$(BENCH_PROGRAMS): %: %.o $(BUILD)/libflame.a
	$(LINK)

$(FUZZERS): %: %.o $(BUILD)/libflame.a
	$(LINK) -fsanitize=fuzzer

setup:
	tools/setup "$(FLAME_CACHE)/tools"

test: $(filter setup,$(MAKECMDGOALS))
	+@$(SUBMAKE) -s all units
	$(TEST_ENVIRONMENT) $(PYTEST) $(TESTS)

quick: WORKERS = auto
quick:
	+@$(SUBMAKE) -s all units
	$(TEST_ENVIRONMENT) $(PYTEST) --dist load -m "$(QUICK_TESTS)" $(TESTS)

test-asan:
	+@tools/sanitized $(SUBMAKE) test $(ASAN_BUILD)

test-tsan:
	+@tools/sanitized $(SUBMAKE) test $(TSAN_BUILD) WORKERS=auto TESTS="--dist load $(TSAN_TESTS)"

fuzz: WORKERS = auto
fuzz: all
	+@$(SUBMAKE) -s fuzzers $(ASAN_BUILD)
	$(TEST_ENVIRONMENT) FLAME_FUZZERS="$(abspath $(BUILD))/asan/tests/fuzz" \
		FUZZ_SECONDS=$(FUZZ_SECONDS) $(PYTEST) --dist load tests/fuzz/fuzz.py -k "$(FUZZ)"

bench: all units
	$(TEST_ENVIRONMENT) python3 tests/bench/bench.py $(BENCH)

lint:
	@FLAME_CFLAGS='$(FLAME_CFLAGS)' tools/lint $(FILES)

format:
	@tools/lint --fix $(FILES)

pins:
	tools/pin

dist:
	tools/dist "$(DIST)" $(MACHINES)

check-dist:
	tools/dist --check "$(DIST)" $(MACHINES)

verify-dist:
	tools/dist --verify "$(DIST)" $(MACHINES)

install: all
	tools/install $(BUILD)/flame "$(DESTDIR)$(PREFIX)"

uninstall:
	cd "$(DESTDIR)$(PREFIX)" && rm -rf bin/flame share/doc/flame share/man/man1/flame.1 \
		share/bash-completion/completions/flame share/zsh/site-functions/_flame \
		share/fish/vendor_completions.d/flame.fish

package: check-dist
	tools/package "$(DIST)" $(BUILD)/package $(MACHINES)

library-sources:
	tools/library-sources $(BUILD)/package

clean:
	rm -rf $(BUILD)

-include $(OBJECTS:.o=.d) $(UNIT_TESTS:=.d) $(BENCH_PROGRAMS:=.d) $(FUZZERS:=.d)
