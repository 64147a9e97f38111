# shellcheck shell=bash
# Builds cod3-dashboard under build/.  It needs build.sh.

# Notes the packages that the dashboard needs beyond the extension's.
need_dashboard_tools() {
	need pkg-config have pkg-config
	need libpq-dev pkg-config --exists libpq
	need libmicrohttpd-dev pkg-config --exists libmicrohttpd
	need npm have npm
}

# install_node_modules FOLDER: installs what its lock file names, unless that has been done.
install_node_modules() {
	[[ $root/$1/node_modules/.package-lock.json -nt $root/$1/package-lock.json ]] ||
		quietly npm ci --prefix "$root/$1" --ignore-scripts --no-audit --no-fund ||
		die "could not install the npm packages of $1"
}

# build_dashboard FOLDER [VARIABLE=VALUE]...: builds in build/FOLDER, and sets "dashboard".
build_dashboard() {
	# shellcheck disable=SC2034 # scripts/lint never reads it
	dashboard=$root/build/$1/cod3-dashboard
	mkdir -p "$root/build"
	say "Building cod3-dashboard"
	quietly flock "$root/build/dashboard.lock" make -s -j "$cores" -C "$root/src/dashboard" \
		"PG_CONFIG=$pg_config" "OUT=../../build/$1" COPT=-Werror "${@:2}" ||
		die "the build of the dashboard failed"
}
