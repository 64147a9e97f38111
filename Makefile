EXTENSION = cod3
EXTVERSION := $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" cod3.control)

MODULE_big = cod3
SOURCES := $(filter-out src/dashboard/%,$(sort $(wildcard src/*.c src/*/*.c)))
OBJS = $(SOURCES:.c=.o)
PG_CPPFLAGS = -Isrc -DCOD3_VERSION='"$(EXTVERSION)"'
PG_CFLAGS = -fvisibility=hidden

# The install script: the private tables first, then each family of functions.
SCRIPTS_IN_ORDER := $(addprefix src/registry/,catalog.sql slides.sql repair_log.sql access.sql) \
	$(sort $(wildcard src/api/*.sql))
DATA_built = cod3--$(EXTVERSION).sql
DATA = $(wildcard src/updates/cod3--*--*.sql)

REGRESS := $(sort $(basename $(notdir $(wildcard sql/*.sql))))
REGRESS_OPTS = --load-extension=cod3 --encoding=UTF8 --no-locale

ARCHIVE = cod3-$(EXTVERSION).zip
EXTRA_CLEAN = build $(ARCHIVE)

PG_CONFIG ?= pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

$(DATA_built): $(SCRIPTS_IN_ORDER)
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
