# shellcheck shell=bash
# The test suites: where the tests of each are, and a function queue_SUITE that builds and installs
# what some of them need and adds their jobs.

source "$(dirname "${BASH_SOURCE[0]}")/server.sh"
source "$root/scripts/lib/dashboard.sh"
source "$root/scripts/lib/tally.sh"
source "$root/scripts/lib/jobs.sh"

# shellcheck disable=SC2034 # the soak, which runs one suite, reads neither this nor the next
suites=(engine unit regress pgtap manual isolation cluster browser)
# shellcheck disable=SC2034
declare -A suite_pattern=(
	[engine]='test/engine'
	[unit]='test/unit/*'
	[regress]='sql/*.sql'
	[pgtap]='test/pgtap/*.sql'
	[manual]='test/manual/*.pl'
	[isolation]='test/isolation/specs/*.spec'
	[cluster]='test/cluster/*.pl'
	[browser]='test/browser/*.test.js'
)

# Ends a test that hangs, so that the run still reports.
watchdog=(timeout --foreground "${COD3_TIMEOUT:-300}")

# first_of FILE...: prints the first that exists.
first_of() {
	local file

	for file; do
		[[ ! -e $file ]] || { echo "$file" && return; }
	done
	return 1
}

# pgTAP is plain SQL, and the Perl modules know other versions, so Debian's serve any installation.
find_pgtap() {
	first_of {"$("$pg_config" --sharedir)",/usr/share/postgresql/*}/extension/pgtap.control
}

find_cluster_module() {
	first_of {"$(pgxs_tests)",/usr/lib/postgresql/*/lib/pgxs/src/test}/perl/PostgreSQL/Test/Cluster.pm
}

pgxs_tests() { echo "$(dirname "$(dirname "$("$pg_config" --pgxs)")")/test"; }

need_test_tools() {
	need_build_tools
	install_missing_packages
	need libtap-parser-sourcehandler-pgtap-perl have pg_prove
	need libipc-run-perl perl -MIPC::Run -e 1
	need libyaml-pp-perl perl -MYAML::PP -e 1
	need python3-jinja2 /usr/bin/python3 -c 'import jinja2'
	need cmark-gfm have cmark-gfm
	need python3-jsonschema test -x /usr/bin/jsonschema
	need wordnet-base test -e /usr/share/wordnet/index.noun
	if [[ $("$pg_config" --bindir) =~ ^/usr/lib/postgresql/([0-9]+)/ ]]; then
		need "postgresql-${BASH_REMATCH[1]}-pgtap" \
			test -e "$("$pg_config" --sharedir)/extension/pgtap.control"
	elif ! find_pgtap >/dev/null; then
		choose_debian_major || debian_major=N
		missing_packages+=("postgresql-$debian_major-pgtap")
	fi
	install_missing_packages
}

ensure_installation() { [[ -v prefix ]] || create_installation; }

ensure_server() { [[ -v server_log ]] || start_server 'max_prepared_transactions = 10'; }

# add_each COMMAND FILE...: adds a job for each file.
add_each() {
	local file

	for file in "${@:2}"; do
		add_job "$1" "$file"
	done
}

# The names by which pg_regress knows test files.
test_names() { basename -a "$@" | sed 's/\.[a-z]*$//' | xargs; }

# c_tests FOLDER LINKED
c_tests() {
	mkdir -p build
	flock build/sanitized.lock \
		make -s -j "$cores" -f scripts/lib/sanitized.mk "FOLDER=$1" "LINKED=$2" &&
		prove -v --exec "${watchdog[*]}" "build/sanitized/$1/run"
}

run_engine() { tally "$1" c_tests "$1" 'src/engine/*.c' || true; }
queue_engine() { add_each run_engine "$@"; }

run_unit() { tally "$1" c_tests "$1" "$(xargs <"$1/sources")" || true; }
queue_unit() { add_each run_unit "$@"; }

# compare_output SUITE COMMAND...: runs a pg_regress, which leaves its files in build/SUITE.
compare_output() {
	local output=build/$1

	rm -rf "$output"
	mkdir -p "$output"
	tally "$@" && return
	[[ ! -e $output/regression.diffs ]] || cat "$output/regression.diffs"
	echo "The actual output is in $output/results."
}

run_regress() {
	ensure_server
	compare_output regress make_extension installcheck "REGRESS=$(test_names "$@")" \
		EXTRA_REGRESS_OPTS=--outputdir=../regress
}

queue_regress() {
	ensure_installation
	add_job run_regress "$@"
}

isolation_harness() { echo "$(pgxs_tests)/isolation/pg_isolation_regress"; }

run_isolation() {
	local names

	ensure_server
	read -ra names < <(test_names "$@")
	compare_output isolation "${watchdog[@]}" "$(isolation_harness)" --bindir= --load-extension=cod3 \
		--inputdir=test/isolation --outputdir=build/isolation "${names[@]}"
}

queue_isolation() {
	[[ -x $(isolation_harness) ]] || { skip isolation "this server has no isolation tester" && return; }
	ensure_installation
	add_job run_isolation "$@"
}

# pgtap_file FILE: runs it in a database of its own.
pgtap_file() {
	local database status=0

	database=pgtap_$(test_names "$1")
	sql -c "CREATE DATABASE \"$database\"" &&
		sql -d "$database" -c 'CREATE EXTENSION cod3' -c 'CREATE EXTENSION pgtap' &&
		"${watchdog[@]}" pg_prove -v -d "$database" "$1" || status=1
	sql -c "DROP DATABASE \"$database\" WITH (FORCE)" && return "$status"
}

install_test_module() {
	quietly make_extension -f Makefile -f "$root/scripts/lib/module.mk" \
		"MODULE_FOLDER=$root/test/pgtap/module" cod3_test.so || die "the test module did not build"
	cp "$build/cod3_test.so" "$prefix$("$pg_config" --pkglibdir)"
}

run_pgtap() {
	local logged

	ensure_server
	logged=$(wc -l <"$server_log")
	tally "$1" pgtap_file "$1" || sed "1,${logged}d" "$server_log" | tail -n 60
}

queue_pgtap() {
	local control

	if ! control=$(find_pgtap) || ! have pg_prove; then
		skip pgtap "it needs pgTAP and pg_prove"
		return
	fi
	ensure_installation
	cp -sn "${control%.control}"* "$prefix$("$pg_config" --sharedir)/extension" 2>/dev/null || true
	install_test_module
	add_each run_pgtap "$@"
}

run_manual() {
	ensure_server
	tally "$1" "${watchdog[@]}" prove -v -I test/manual "$1" || true
}

queue_manual() {
	perl -MIPC::Run -e 1 2>/dev/null || { skip manual "it needs the Perl module IPC::Run" && return; }
	ensure_installation
	add_each run_manual "$@"
}

# These tests start servers themselves, so they run as the server's user, from a copy.
copy_cluster_tests() {
	mkdir -p "$scratch/test"
	cp -R test/cluster test/soak "$scratch/test"
	cp -R prometheus "$scratch"
	chmod -R a+rX "$scratch/test" "$scratch/prometheus"
}

run_cluster() {
	local module folder

	module=$(find_cluster_module)
	folder=$scratch/$(test_names "$1")
	make_server_folder "$folder"
	tally "$1" as_server "$folder" env "TESTDIR=$folder" "TESTDATADIR=$folder/tmp_check" \
		"TESTLOGDIR=$folder/tmp_check/log" "PG_REGRESS=$(pgxs_tests)/regress/pg_regress" LC_ALL=C \
		"${watchdog[@]}" prove -v -I "${module%/PostgreSQL/*}" -I "$scratch/test/cluster" \
		"$scratch/$1" || show "$folder"/tmp_check/log/*
}

queue_cluster() {
	if ! find_cluster_module >/dev/null || ! perl -MIPC::Run -e 1 2>/dev/null; then
		skip cluster "it needs the Perl modules PostgreSQL::Test::Cluster and IPC::Run"
		return
	fi
	ensure_installation
	copy_cluster_tests
	add_each run_cluster "$@"
}

find_chromium() {
	command -v "${COD3_CHROMIUM:-chromium}" || command -v chromium-browser || command -v google-chrome
}

find_firefox() { command -v "${COD3_FIREFOX:-firefox-esr}" || command -v firefox; }

# run_in_browser BROWSER FILE: Leaks and other faults of the program fail these tests too, through
# its exit status.
run_in_browser() {
	ensure_server
	tally "$2 in $1" env "COD3_DASHBOARD=$dashboard" "PG_CONFIG=$pg_config" "COD3_BROWSER=$1" \
		"COD3_BROWSER_PATH=$("find_$1")" "${watchdog[@]}" node --test-reporter=tap "$2" || true
}

# queue_in_browser BROWSER FILE...
queue_in_browser() {
	local -A packages=([chromium]=chromium [firefox]=firefox-esr)
	local file

	[[ -v packages[$1] ]] || die "\"$1\" is not one of the browsers: ${!packages[*]}"
	need_dashboard_tools
	need "${packages[$1]}" "find_$1"
	need fonts-dejavu-core test -n "$(fc-list 2>/dev/null)"
	install_missing_packages
	if ! "find_$1" >/dev/null || ! have npm || ! pkg-config --exists libmicrohttpd; then
		skip browser "it needs $1, npm and libmicrohttpd"
		return
	fi
	ensure_installation
	install_node_modules test/browser
	build_dashboard sanitized/dashboard LDFLAGS=-no-pie \
		'CFLAGS=-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all'
	for file in "${@:2}"; do
		add_job run_in_browser "$1" "$file"
	done
}

queue_browser() {
	local browser

	for browser in ${COD3_BROWSERS:-chromium}; do
		queue_in_browser "$browser" "$@"
	done
}
