EXTENSION = csv_fdw
MODULE_big = csv_fdw
DATA = $(wildcard csv_fdw--*.sql)

# These folders are compiled without PostgreSQL's headers on the include path.
PLAIN_SOURCES = $(wildcard parser/*.c io/*.c infer/*.c)
SERVER_SOURCES = csv_fdw.c $(wildcard table/*.c exec/*.c fdw/*.c)
OBJS = $(SERVER_SOURCES:.c=.o) $(PLAIN_SOURCES:.c=.o)
CODEC_LIBS = -lisal -lzstd -lbz2
SHLIB_LINK = -Wl,-Bsymbolic $(CODEC_LIBS) -lm

REGRESS = setup $(filter-out setup teardown,$(sort $(basename $(notdir $(wildcard sql/*.sql))))) \
	teardown
REGRESS_OPTS = --load-extension=csv_fdw --encoding=UTF8 --no-locale
EXTRA_CLEAN = $(OBJS:.o=.d) build

PG_CONFIG ?= pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs 2>/dev/null)

SERVER_PACKAGE = postgresql-server-dev-$(or $(MAJORVERSION),all)
ifeq ($(wildcard $(PGXS)),)
$(error csv_fdw needs pg_config and PGXS: install the package $(SERVER_PACKAGE), or set PG_CONFIG)
endif

# Nothing here is worth inlining into a query, so there is no bitcode for the JIT.
override with_llvm = no

include $(PGXS)

# conda-forge's servers name a compiler that is seldom installed, and a flag that older ones refuse.
ifeq ($(shell command -v $(firstword $(CC))),)
override CC = gcc
endif
override CFLAGS := $(filter-out -Wmissing-variable-declarations -march=% -mtune=%,$(CFLAGS)) \
	-Wno-declaration-after-statement -Werror=implicit-function-declaration \
	-fno-semantic-interposition -fno-plt -ffp-contract=off -MMD -MP

# The plain sources look for libraries where the server does, since they link to the same ones.
PLAIN_CPPFLAGS := -D_GNU_SOURCE \
	$(filter-out -I$(includedir_server) -I$(includedir_internal),$(filter -I%,$(CPPFLAGS)))
override CPPFLAGS += -idirafter build/include
$(PLAIN_SOURCES:.c=.o): override CPPFLAGS = $(PLAIN_CPPFLAGS)

# Prints the macros of the header $(1), and fails if there is no such header.
macros = $(CC) $(filter-out -MMD -MP,$(CFLAGS)) $(PLAIN_CPPFLAGS) -E -dM -include $(1) \
	-x c /dev/null 2>/dev/null

# GNU libiconv's header hides the C library's where both exist, as in conda, and needs its library.
override SHLIB_LINK += $(shell $(call macros,iconv.h) | grep -q _LIBICONV_VERSION && echo -liconv)

missing = { echo "csv_fdw needs $(1): install the package $(2)" >&2; exit 1; }
require = $(call macros,$(1)) >/dev/null || $(call missing,<$(1)>,$(2))

$(OBJS): Makefile | build/include/xlocale.h dependencies

dependencies:
	@command -v $(firstword $(CC)) >/dev/null || $(call missing,a C compiler,gcc)
	@test -f '$(includedir_server)/postgres.h' || $(call missing,<postgres.h>,$(SERVER_PACKAGE))
	@$(call require,stdio.h,libc6-dev)
	@$(call require,isa-l/igzip_lib.h,libisal-dev)
	@$(call require,zstd.h,libzstd-dev)
	@$(call require,bzlib.h,libbz2-dev)

# A server built on an old glibc includes <xlocale.h>, which later ones dropped.
build/include/xlocale.h:
	@mkdir -p $(@D) && echo '#include <locale.h>' >$@

# The archive for PGXN, of the last commit.
DIST = $(EXTENSION)-$(shell sed -n 's/^  "version": "\(.*\)",$$/\1/p' META.json)

dist:
	git archive --format=zip --prefix=$(DIST)/ --output=$(DIST).zip HEAD

.PHONY: dependencies dist

-include $(OBJS:.o=.d)

include test/checks.mk
