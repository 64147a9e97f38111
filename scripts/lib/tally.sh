# shellcheck shell=bash
# Counts the results of test programs, and shows the output of those that fail.

passed=0
failed=0

# tally NAME COMMAND...: runs a harness that prints TAP, or pg_regress's lines before version 16.
# A harness that fails without naming a test, or that runs none, counts as one failure.
tally() {
	local name=$1 output status=0 started=$SECONDS good bad skips

	output=$("${@:2}" 2>&1 </dev/null) || status=$?
	skips=$(grep -ciE '^ok .*# skip|\.\. skipped: ' <<<"$output") || true
	good=$(grep -viE '^ok .*# skip' <<<"$output" | grep -cE '^ok [0-9]| \.\.\. ok ') || true
	bad=$(grep -cE '^not ok [0-9]| \.\.\. FAILED' <<<"$output") || true
	((bad > 0 || (status == 0 && good + skips > 0))) || bad=1
	passed=$((passed + good))
	failed=$((failed + bad))

	if ((bad > 0)); then
		printf 'FAILED   %s\n' "$name"
		grep -vE '^ok [0-9]' <<<"$output" || true
		return 1
	fi
	printf 'ok       %s (%d in %d s)\n' "$name" "$good" $((SECONDS - started))
	grep -iE '^ok .*# skip|\.\. skipped: ' <<<"$output" | sed 's/^/skipped    /' || true
}

skip() { printf 'skipped  %s: %s\n' "$1" "$2"; }

# show FILE...: prints the end of each file that has content.
show() {
	local file

	for file; do
		[[ ! -s $file ]] || tail -v -n 60 "$file"
	done
}
