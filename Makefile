EXTENSION = csv_fdw
MODULE_big = csv_fdw
DATA = $(wildcard csv_fdw--*.sql)

# These folders are compiled without PostgreSQL's headers on the include path.
PLAIN_SOURCES = $(wildcard parser/*.c io/*.c infer/*.c)
SERVER_SOURCES = csv_fdw.c $(wildcard table/*.c exec/*.c fdw/*.c)
OBJS = $(SERVER_SOURCES:.c=.o) $(PLAIN_SOURCES:.c=.o)
CODEC_LIBS = -lisal -lzstd -lbz2
SHLIB_LINK = -Wl,-Bsymbolic $(CODEC_LIBS) -lm

REGRESS = $(basename $(notdir $(sort $(wildcard sql/*.sql))))
REGRESS_OPTS = --load-extension=csv_fdw --encoding=UTF8 --no-locale
EXTRA_CLEAN = $(OBJS:.o=.d) build

PG_CONFIG ?= pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs)

# Nothing here is worth inlining into a query, so there is no bitcode for the JIT.
override with_llvm = no

include $(PGXS)

# conda-forge's servers name a compiler that is seldom installed, and a flag that older ones refuse.
ifeq ($(shell command -v $(firstword $(CC))),)
override CC = gcc
endif
override CFLAGS := $(filter-out -Wmissing-variable-declarations -march=% -mtune=%,$(CFLAGS)) \
	-Wno-declaration-after-statement -fno-semantic-interposition -fno-plt -ffp-contract=off -MMD -MP
override CPPFLAGS += -idirafter build/include

$(PLAIN_SOURCES:.c=.o): override CPPFLAGS = -I. -D_GNU_SOURCE

# Where GNU libiconv is beside the server, its header is the one found, so its library is needed.
ifneq ($(wildcard $(includedir)/iconv.h $(libdir)/libiconv.so),$(wildcard $(includedir)/iconv.h))
override SHLIB_LINK += -liconv
endif

$(OBJS): Makefile | build/include/xlocale.h

# A server built on an old glibc includes <xlocale.h>, which later ones dropped.
build/include/xlocale.h:
	@$(call require,isa-l/igzip_lib.h,libisal-dev)
	@$(call require,zstd.h,libzstd-dev)
	@$(call require,bzlib.h,libbz2-dev)
	@mkdir -p $(@D) && echo '#include <locale.h>' >$@

require = $(CC) $(CFLAGS) -MF /dev/null -E -include $(1) -x c /dev/null >/dev/null 2>&1 || \
	{ echo "csv_fdw needs <$(1)>: install the package $(2)" >&2; exit 1; }

-include $(OBJS:.o=.d)

include test/checks.mk
