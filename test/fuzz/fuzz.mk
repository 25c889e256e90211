# Builds the fuzzers for scripts/fuzz. It needs clang, and no PostgreSQL.

SOURCES = $(wildcard parser/*.c io/*.c infer/*.c)
HEADERS = $(wildcard parser/*.h io/*.h infer/*.h test/unit/*.h test/fuzz/*.h)
SANITIZE = -g -O2 -fsanitize=address,undefined,fuzzer -fno-sanitize-recover=all

build/fuzz/objects/%.o: %.c $(HEADERS)
	@mkdir -p $(@D)
	clang -I. -D_GNU_SOURCE $(SANITIZE) -c $< -o $@

# Tracing the comparisons in these loops would only slow them.
build/fuzz/objects/parser/kernel_%.o build/fuzz/objects/parser/grammar.o \
	build/fuzz/objects/test/fuzz/fuzz_kernels.o: SANITIZE += -fno-sanitize-coverage=trace-cmp

build/fuzz/fuzz_%: build/fuzz/objects/test/fuzz/fuzz_%.o $(SOURCES:%.c=build/fuzz/objects/%.o)
	clang $(SANITIZE) $^ -lisal -lzstd -lbz2 -lm -o $@

.SECONDARY:
