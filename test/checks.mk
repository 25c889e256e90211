# The targets that scripts/test calls, besides installcheck.

UNIT_TESTS = $(basename $(notdir $(wildcard test/unit/test_*.c)))
PLAIN_HEADERS = $(wildcard parser/*.h io/*.h infer/*.h test/unit/*.h)
PLAIN_FLAGS = -I. -D_GNU_SOURCE -g -Wall -Wextra -Wno-missing-field-initializers -Werror
SANITIZE = -O1 -fsanitize=address,undefined -fno-sanitize-recover=all

build/unit/%.o: %.c $(PLAIN_HEADERS)
	@mkdir -p $(@D)
	gcc $(PLAIN_FLAGS) $(SANITIZE) -c $< -o $@

build/unit/test_%: build/unit/test/unit/test_%.o $(PLAIN_SOURCES:%.c=build/unit/%.o)
	gcc $(SANITIZE) $^ $(CODEC_LIBS) -lm -o $@

unit: $(UNIT_TESTS:%=build/unit/%)
	@for test in $^; do $$test || exit; done

# The parser alone, which needs no library, so that the NEON kernel is tested.
build/aarch64/test_%: test/unit/test_%.c $(wildcard parser/*.c) $(PLAIN_HEADERS)
	@mkdir -p $(@D)
	aarch64-linux-gnu-gcc $(PLAIN_FLAGS) -O2 -static $(filter %.c,$^) -o $@

unit-aarch64: build/aarch64/test_index build/aarch64/test_values
	@for test in $^; do qemu-aarch64 $$test || exit; done

TIDY_SOURCES = $(SERVER_SOURCES) $(PLAIN_SOURCES) $(wildcard test/unit/*.c test/fuzz/*.c)

tidy: $(TIDY_SOURCES:%=tidy-%)

$(TIDY_SOURCES:%=tidy-%): tidy-%:
	@clang-tidy --quiet $* -- -I. -D_GNU_SOURCE -isystem $(includedir_server) 2>/dev/null

.PHONY: unit unit-aarch64 tidy
