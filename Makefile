EXTENSION = cod3
EXTVERSION := $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" cod3.control)

MODULE_big = cod3
SOURCES := $(filter-out src/dashboard/%,$(sort $(wildcard src/*.c src/*/*.c)))
OBJS = $(SOURCES:.c=.o)
PG_CPPFLAGS = -Isrc -DCOD3_VERSION='"$(EXTVERSION)"'
PG_CFLAGS = -fvisibility=hidden

# A script creates the private tables, or converts those of a released version.  The rest is the
# same in both, so a fresh install and an updated one cannot differ in their interface.
RELEASED := $(sort $(notdir $(patsubst %/,%,$(dir $(wildcard src/updates/*/*.sql)))))
TABLE_PARTS := $(sort $(wildcard src/store/*.sql))
INTERFACE_PARTS := src/install/interface.sql $(sort $(wildcard src/api/*.sql)) src/install/access.sql
DATA_built = cod3--$(EXTVERSION).sql $(RELEASED:%=cod3--%--$(EXTVERSION).sql)

REGRESS := $(sort $(basename $(notdir $(wildcard sql/*.sql))))
REGRESS_OPTS = --load-extension=cod3 --encoding=UTF8 --no-locale

ARCHIVE = cod3-$(EXTVERSION).zip
EXTRA_CLEAN = build $(ARCHIVE)

PG_CONFIG ?= pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

# The engine includes no server header, so it has to be told that the server checks assertions.
ifneq ($(shell grep -s '^.define USE_ASSERT_CHECKING' '$(includedir_server)/pg_config.h'),)
override CPPFLAGS += -DUSE_ASSERT_CHECKING
endif

src/coded/packed_codes.o: CFLAGS += $(CFLAGS_VECTORIZE)

cod3--$(EXTVERSION).sql: src/install/begin.sql $(TABLE_PARTS) $(INTERFACE_PARTS) src/install/end.sql
	cat $^ > $@

.SECONDEXPANSION:
cod3--%--$(EXTVERSION).sql: src/install/begin.sql src/updates/begin.sql \
		$$(sort $$(wildcard src/updates/$$*/*.sql)) $(INTERFACE_PARTS) src/updates/end.sql \
		src/install/end.sql
	cat $^ > $@

$(OBJS) $(OBJS:.o=.bc): $(filter-out src/dashboard/%,$(wildcard src/*.h src/*/*.h)) cod3.control

# The dashboard is a client with dependencies of its own, so it is built only when asked for.
dashboard:
	$(MAKE) -C src/dashboard

install-dashboard:
	$(MAKE) -C src/dashboard install

# The archive for PGXN, of the last commit.
dist:
	git archive --format zip --prefix cod3-$(EXTVERSION)/ --output $(ARCHIVE) HEAD

.PHONY: dashboard install-dashboard dist
