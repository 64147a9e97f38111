# Builds cod3-dashboard, which needs libpq, libmicrohttpd and npm.  The extension needs none of it.

PG_CONFIG ?= pg_config
PKG_CONFIG ?= pkg-config
NPM ?= npm
prefix ?= /usr/local
bindir ?= $(prefix)/bin
OUT ?= ../../build/dashboard

VERSION := $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" ../../cod3.control)
OBJS := $(patsubst %.c,$(OUT)/%.o,$(wildcard *.c)) $(OUT)/assets.o

# Where pkg-config does not know libpq, the server's installation has it.
ifeq ($(shell $(PKG_CONFIG) --exists libpq && echo found),found)
LIBPQ_CFLAGS := $(shell $(PKG_CONFIG) --cflags libpq)
LIBPQ_LIBS := $(shell $(PKG_CONFIG) --libs libpq)
else
LIBPQ_CFLAGS := -I$(shell $(PG_CONFIG) --includedir)
LIBPQ_LIBS := -L$(shell $(PG_CONFIG) --libdir) -Wl,-rpath,$(shell $(PG_CONFIG) --libdir) -lpq
endif

CFLAGS ?= -O2 -g
COMPILE = $(CC) -std=gnu11 -pthread -Wall -Wmissing-prototypes $(CFLAGS) $(COPT)
INCLUDES = -I. -DCOD3_VERSION='"$(VERSION)"' $(LIBPQ_CFLAGS) \
	$(shell $(PKG_CONFIG) --cflags libmicrohttpd) $(CPPFLAGS)

$(OUT)/cod3-dashboard: $(OBJS)
	$(COMPILE) $(LDFLAGS) -o $@ $^ $(LIBPQ_LIBS) $(shell $(PKG_CONFIG) --libs libmicrohttpd)

$(OUT)/%.o: %.c $(wildcard *.h) ../../cod3.control | $(OUT) libraries
	$(COMPILE) $(INCLUDES) -c -o $@ $<

$(OUT)/assets.o: $(OUT)/assets.c assets.h
	$(COMPILE) -I. -c -o $@ $<

$(OUT)/assets.c: build.js node_modules/.package-lock.json $(shell find page queries) | $(OUT)
	node build.js $@

node_modules/.package-lock.json: package-lock.json
	$(NPM) ci --ignore-scripts --no-audit --no-fund

$(OUT):
	mkdir -p $@

libraries:
	@$(PKG_CONFIG) --atleast-version=0.9.71 libmicrohttpd || \
		{ echo "cod3-dashboard needs pkg-config and libmicrohttpd 0.9.71 or later" >&2; exit 1; }

install: $(OUT)/cod3-dashboard
	mkdir -p '$(DESTDIR)$(bindir)'
	install -m 755 $< '$(DESTDIR)$(bindir)'

.PHONY: libraries install
