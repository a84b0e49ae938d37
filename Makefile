# docs/building.md describes the targets.
BUILD ?= build
CFLAGS ?= -O2 -g -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2
PYTEST ?= pytest-3 -n auto
TESTS ?= tests
DIST ?= dist
MACHINES ?= x86_64 aarch64
FUZZ_SECONDS ?= 3
FLAME_CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/flame-action

export FLAME_CACHE
export PATH := $(FLAME_CACHE)/tools/bin:$(CURDIR)/node_modules/.bin:$(PATH)

# Left to expand late, because `make setup test` installs the libraries on its way.
LIBRARIES = libdw libelf libcurl jansson minizip libzstd zlib
LIBRARY_CFLAGS = $(eval LIBRARY_CFLAGS := $$(shell pkg-config --cflags $(LIBRARIES)))$(LIBRARY_CFLAGS)
LIBRARY_LIBS = $(shell pkg-config --libs $(LIBRARIES))

WARNINGS = -Wall -Wextra -Werror -Wno-unused-parameter -Wno-missing-field-initializers \
	-Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
FLAME_CFLAGS = -std=gnu11 -D_GNU_SOURCE -pthread -Isrc $(WARNINGS) $(LIBRARY_CFLAGS)
FLAME_LIBS = $(LIBRARY_LIBS) -liberty -lunistring -lresolv -lm -pthread
LINK = $(CC) $(CFLAGS) $(LDFLAGS) $^ $(FLAME_LIBS) -o $@
SUBMAKE = $(MAKE) --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

SOURCES = $(sort $(wildcard src/*/*.c))
OBJECTS = $(SOURCES:%.c=$(BUILD)/%.o)
UNIT_TESTS = $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*_test.c))
FUZZERS = $(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/*_fuzz.c))

.PHONY: all units fuzzers setup test lint format bench dist check-dist clean
all: $(BUILD)/flame
units: $(UNIT_TESTS)
fuzzers: $(FUZZERS)

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(FLAME_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

# The viewers are embedded with .incbin, which the compiler's dependency files miss.
$(filter $(BUILD)/src/render/%assets.o,$(OBJECTS)): $(wildcard src/render/viewer/*)

$(BUILD)/libflame.a: $(filter-out %/main.o,$(OBJECTS))
	rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/flame: $(BUILD)/src/cli/main.o $(BUILD)/libflame.a
	$(LINK)

$(UNIT_TESTS): %: %.o $(BUILD)/libflame.a
	$(LINK) -lcmocka

$(FUZZERS): %: %.o $(BUILD)/libflame.a
	$(LINK) -fsanitize=fuzzer

setup:
	tools/setup "$(FLAME_CACHE)/tools"

test: $(filter setup,$(MAKECMDGOALS))
	+@$(SUBMAKE) -s all units
	FLAME_BUILD="$(abspath $(BUILD))" $(PYTEST) $(TESTS)

bench: all
	FLAME_BUILD="$(abspath $(BUILD))" PYTHONPATH=tests python3 tests/bench/bench.py $(BENCH)

lint:
	@FLAME_CFLAGS='$(FLAME_CFLAGS)' tools/lint $(FILES)

format:
	@tools/lint --fix $(FILES)

dist:
	tools/dist "$(DIST)" $(MACHINES)

check-dist:
	tools/dist --check "$(DIST)" $(MACHINES)

clean:
	rm -rf $(BUILD)

-include $(OBJECTS:.o=.d) $(UNIT_TESTS:=.d) $(FUZZERS:=.d)
