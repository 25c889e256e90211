# Builds the fuzzers for scripts/fuzz, with clang.

SOURCES = $(wildcard parser/*.c io/*.c infer/*.c)
SERVER_SOURCES = csv_fdw.c $(wildcard table/*.c exec/*.c fdw/*.c) test/fuzz/fuzz_converters.c
HEADERS = $(wildcard */*.h test/unit/*.h test/fuzz/*.h)
SANITIZE = -g -O2 -fPIC -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all
LIBS = -lisal -lzstd -lbz2 -lm

objects = $(1:%.c=build/fuzz/objects/%.o)

build/fuzz/objects/%.o: %.c $(HEADERS)
	@mkdir -p $(@D)
	clang -I. -D_GNU_SOURCE $(SANITIZE) -c $< -o $@

$(call objects,$(SERVER_SOURCES)): SANITIZE += -isystem $(shell $(PG_CONFIG) --includedir-server) \
	-fno-strict-aliasing -fwrapv

# Tracing the comparisons in these loops would only slow them.
build/fuzz/objects/parser/kernel_%.o build/fuzz/objects/parser/grammar.o \
	build/fuzz/objects/test/fuzz/fuzz_kernels.o: SANITIZE += -fno-sanitize-coverage=trace-cmp

build/fuzz/fuzz_%: $(call objects,test/fuzz/fuzz_%.c $(SOURCES))
	clang $(SANITIZE) -fsanitize=fuzzer $^ $(LIBS) -o $@

# This one needs the server's input functions, so it is a module and a script that loads it.
build/fuzz/fuzz_converters: test/fuzz/in-server $(call objects,$(SERVER_SOURCES) $(SOURCES))
	clang -shared -shared-libasan -Wl,-Bsymbolic $(SANITIZE) $(filter %.o,$^) $(LIBS) -o $@.so \
		$$(clang -print-file-name=libclang_rt.fuzzer_no_main-$$(uname -m).a) -lstdc++
	cp $< $@

.SECONDARY:
