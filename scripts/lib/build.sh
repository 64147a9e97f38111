# shellcheck shell=bash
# Chooses a PostgreSQL installation and builds the extension for it, under build/.

source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
source "$root/scripts/lib/packages.sh"

# The installation to use.  Scripts set it from their --pg-config option.
pg_config=${PG_CONFIG:-}

# A server that was built without assertions can still load a library that has them.
assertions=${COD3_ASSERTIONS:+-DUSE_ASSERT_CHECKING}

# Whether a pg_config belongs to a supported server that extensions can be built for.
is_usable() {
	[[ $("$1" --version) =~ ^PostgreSQL\ 1[5-8] && -x $("$1" --bindir)/postgres &&
		-f $("$1" --pgxs) && -f $("$1" --includedir-server)/postgres.h ]]
} 2>/dev/null

# Notes the packages that a build needs, with a server if there is none.
need_build_tools() {
	need gcc have cc
	need libc6-dev cc -E -include stdio.h -x c /dev/null
	need make have make
	need perl have prove
	need util-linux have flock

	if [[ -n $pg_config ]]; then
		is_usable "$pg_config" ||
			die "$pg_config does not belong to a PostgreSQL 15 to 18 server with its headers"
		pg_config=$(realpath -s "$(command -v "$pg_config")")
	elif is_usable pg_config; then
		pg_config=$(command -v pg_config)
	elif choose_debian_major; then
		pg_config=/usr/lib/postgresql/$debian_major/bin/pg_config
		need "postgresql-$debian_major" test -x "${pg_config%/*}/postgres"
		need "postgresql-server-dev-$debian_major" \
			test -f "/usr/include/postgresql/$debian_major/server/postgres.h"
	else
		die "found no PostgreSQL 15 to 18; install one with its server headers and contrib" \
			"modules (https://www.postgresql.org/download/), then pass --pg-config PATH"
	fi
}

extension_version() { sed -n "s/^default_version = '\(.*\)'/\1/p" "$root/cod3.control"; }

# unpack_archive FOLDER: makes the archive of HEAD there, and unpacks it as cod3-VERSION.
unpack_archive() {
	make -s -C "$root" dist "PG_CONFIG=$pg_config" "ARCHIVE=$1/cod3.zip" &&
		unzip -q "$1/cod3.zip" -d "$1"
}

# Runs make in the build folder.
make_extension() {
	local compiler options=("PG_CONFIG=$pg_config" with_llvm=no "COPT=-Werror $assertions")

	read -r compiler _ < <("$pg_config" --cc)
	have "$compiler" || options+=(CC=../../scripts/lib/shims/cc AR=ar)
	make -s -C "$build" "${options[@]}" "$@"
}

# Each installation has a folder of links to the sources.  Unlike a VPATH build, that never picks
# up the objects that a plain "make" left beside them.
link_sources() {
	local file

	find "$build" -xtype l -delete
	while read -r file; do
		[[ -L $build/$file ]] && continue
		mkdir -p "$(dirname "$build/$file")"
		ln -s "$root/$file" "$build/$file"
	done < <(cd "$root" && find Makefile cod3.control sq[l] expecte[d] src \
		-path src/dashboard -prune -o -type f ! -name '*.o' ! -name '*.bc' -print)
}

# build_extension DESTDIR: builds with warnings as errors, and installs under DESTDIR.
build_extension() {
	local version checksum

	read -r _ version _ < <("$pg_config" --version)
	read -r checksum _ < <("$pg_config" | cksum)
	build=$root/build/$version-$checksum${assertions:+-assertions}
	mkdir -p "$build"
	say "Building cod3 for PostgreSQL $version${assertions:+, with assertions}"
	(
		flock 9
		link_sources
		quietly make_extension -j "$cores" && quietly make_extension install "DESTDIR=$1"
	) 9>"$build/lock" || die "the build failed"
}
