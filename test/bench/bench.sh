# shellcheck shell=bash
# What the benchmarks share: a throwaway server, loading CSV files, and measuring.

source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib/server.sh"

# Figures are for one core, unless a benchmark's own settings ask for workers.
start_bench() {
	server_settings=('max_parallel_workers_per_gather = 0' "${server_settings[@]}")
	need time test -x /usr/bin/time
	need xz-utils have xz
	serve_cod3
	sql -f "$root/test/bench/measure.sql"
}

# plain_csv FILE: prints the path of its uncompressed content, which lasts until the next call.
plain_csv() {
	xz -dcf "$1" >"$scratch/data.csv"
	echo "$scratch/data.csv"
}

# load_csv TABLE FILE: makes a text column for each name in the header.  An empty value is NULL.
load_csv() {
	local commas names

	commas=$(sed 's/"[^"]*"//g; s/[^,]//g; q' "$2")
	names=$(seq -s , -f 'c%g' $((${#commas} + 1)))
	sql -c 'SET client_min_messages = warning' -c "DROP TABLE IF EXISTS $1" \
		-c "CREATE UNLOGGED TABLE $1 (${names//,/ text,} text)" \
		-c "COPY $1 FROM STDIN (FORMAT csv, HEADER, FORCE_NULL ($names))" -c "VACUUM $1" <"$2"
}

# copy_lines TABLE: each line of the input becomes a row of the table's one column.
copy_lines() { sql -c "COPY $1 FROM STDIN (FORMAT csv, QUOTE E'\x01', DELIMITER E'\x02')"; }

# load_suite FOLDER: replaces the schema "suite" and the labels.  It needs suite.sql.
load_suite() {
	local file name

	sql -c 'SET client_min_messages = warning' -c 'DROP SCHEMA IF EXISTS suite CASCADE' \
		-c 'CREATE SCHEMA suite' -c 'TRUNCATE bench.truth'
	tr -d '\r\n' <"$1/truth.json" | copy_lines bench.truth
	for file in "$1"/*.jsonl "$1"/*.jsonl.xz; do
		name=$(basename "${file%.jsonl*}")
		name="suite.\"${name//\"/\"\"}\""
		sql -c "CREATE TABLE $name (doc jsonb)"
		xz -dcf "$file" | copy_lines "$name"
	done
	for file in "$1"/*.csv "$1"/*.csv.xz; do
		name=$(basename "${file%.csv*}")
		xz -dcf "$file" | sql -c "$(sql -v "name=$name" <<<"SELECT bench.loading(:'name')")"
	done
}

# measure_query QUERY: prints "RESULT SECONDS MEGABYTES".  Each query gets a new server process,
# so that the peak is its own.
measure_query() { sql -F ' ' -v "query=$1" <<<"SELECT * FROM measure(:'query')"; }

# measure_command COMMAND: prints "SECONDS MEGABYTES" of a shell command, whose output is dropped.
measure_command() {
	local began=${EPOCHREALTIME//[^0-9]/}

	if /usr/bin/time -f %M -o "$scratch/time" bash -c "$1" &>/dev/null </dev/null; then
		awk -v micros=$((${EPOCHREALTIME//[^0-9]/} - began)) \
			'{ printf "%.3f %.0f\n", micros / 1e6, $1 / 1024 }' "$scratch/time"
	else
		echo failed -
	fi
}

# print_row NAME VALUE...
print_row() {
	printf '%-24s' "$1"
	printf ' %12s' "${@:2}"
	echo
}

# ask STATEMENT: runs it in the open session, and succeeds if a notification came with it.
ask() {
	local line heard=1

	printf '%s;\n%s\n' "$1" '\echo done' >&"${session[1]}"
	while read -r line <&"${session[0]}" || die "the session has ended"; [[ $line != "done" ]]; do
		[[ $line != Asynchronous* ]] || heard=0
	done
	return "$heard"
}

# Breaks and heals a watch in turn, and prints each delay in microseconds.  It runs from sending
# the write until psql shows the notification, which it does only after a statement, so this polls.
alert_delays() {
	local round started statement
	local alerts=$1 writes=("$2" "$3")

	coproc session { sql; }
	ask 'LISTEN cod3' || true
	for ((round = 0; round < alerts; round++)); do
		sleep 0.05
		statement=${writes[round % 2]}
		started=${EPOCHREALTIME//[!0-9]/}
		until ask "$statement"; do
			((${EPOCHREALTIME//[!0-9]/} - started < 60000000)) || die "no notification came in a minute"
			statement='SELECT pg_sleep(0.001)'
		done
		echo $((${EPOCHREALTIME//[!0-9]/} - started))
	done
}

# print_alert_delays NAME COUNT BREAKING HEALING: prints the count, the median and the longest, in ms.
print_alert_delays() {
	local line figures

	line=$(alert_delays "${@:2}" | sort -n | awk '{ ms[NR] = $1 / 1000 }
		END { printf "%d %.1f %.1f", NR, ms[int((NR + 1) / 2)], ms[NR] }')
	read -ra figures <<<"$line"
	print_row "$1" "${figures[@]}"
}
