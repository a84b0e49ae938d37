BUILD ?= build
CFLAGS ?= -O2 -g -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2
PYTEST ?= pytest-3

LIBRARIES = libdw libelf libcurl jansson minizip libzstd zlib
WARNINGS = -Wall -Wextra -Werror -Wno-unused-parameter -Wno-missing-field-initializers \
	-Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
FLAME_CFLAGS := -std=gnu11 -D_GNU_SOURCE -pthread -Isrc $(WARNINGS) \
	$(shell pkg-config --cflags $(LIBRARIES))
FLAME_LIBS := $(shell pkg-config --libs $(LIBRARIES)) -liberty -lunistring -lresolv -lm -pthread

SOURCES = $(wildcard src/*/*.c)
OBJECTS = $(SOURCES:%.c=$(BUILD)/%.o)
UNIT_TESTS = $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*_test.c))

export PATH := $(PATH):$(CURDIR)/node_modules/.bin

.PHONY: all units test lint format clean
all: $(BUILD)/flame
units: $(UNIT_TESTS)

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(FLAME_CFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

# The viewers are embedded with .incbin, which the compiler's dependency files miss.
$(filter $(BUILD)/src/render/%assets.o,$(OBJECTS)): $(wildcard src/render/viewer/*)

$(BUILD)/libflame.a: $(filter-out %/main.o,$(OBJECTS))
	rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/flame: $(BUILD)/src/cli/main.o $(BUILD)/libflame.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(FLAME_LIBS) -o $@

$(UNIT_TESTS): %: %.o $(BUILD)/libflame.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(FLAME_LIBS) -lcmocka -o $@

test: all units
	FLAME_BUILD=$(abspath $(BUILD)) $(PYTEST) tests

lint:
	FLAME_CFLAGS='$(FLAME_CFLAGS)' tools/lint $(FILES)

format:
	tools/lint --fix $(FILES)

clean:
	rm -rf $(BUILD)

-include $(OBJECTS:.o=.d) $(UNIT_TESTS:=.d)
