# shellcheck shell=bash
# Runs tests side by side, since most of them spend their time waiting.  It needs server.sh and
# tally.sh.
#
# Each runner is a subshell with a server of its own, so two tests never share roles, settings or
# workers.  A runner takes the first job that no other has claimed.

# Each job is a command, quoted for the shell.
queue=()
runners=()

add_job() { queue+=("${*@Q}"); }

stop_runners() {
	local pid

	for pid in "${runners[@]}"; do
		kill -- "-$pid" 2>/dev/null || true
	done
}

# A background worker can crash the server between two tests that both pass.
report_crashes() {
	if [[ -v server_log ]] && grep -B 10 -A 3 -E 'terminated by signal|PANIC:|TRAP:' "$server_log"; then
		echo "FAILED   the server crashed"
		failed=$((failed + 1))
	fi
}

# work NUMBER: is one runner.  It prints each job's output in one piece, and leaves its counts in a
# file.
work() {
	local job

	server_name=server$1 passed=0 failed=0
	for job in "${!queue[@]}"; do
		mkdir "$scratch/jobs/$job" 2>/dev/null || continue
		eval "${queue[job]}" >"$scratch/jobs/$job/output"
		flock "$scratch/jobs" cat "$scratch/jobs/$job/output"
	done
	report_crashes
	echo "$passed $failed" >"$scratch/jobs/counts$1"
}

# run_jobs COUNT: runs the queue with that many runners, and adds up "passed" and "failed".
run_jobs() {
	local number good bad

	mkdir "$scratch/jobs"
	at_exit stop_runners

	# Job control gives each runner a process group to end, and keeps its tests from ignoring SIGINT.
	set -m
	for ((number = 0; number < $1; number++)); do
		work "$number" </dev/null &
		runners+=("$!")
	done
	set +m

	for number in "${!runners[@]}"; do
		if wait "${runners[number]}" && read -r good bad <"$scratch/jobs/counts$number"; then
			passed=$((passed + good)) failed=$((failed + bad))
		else
			echo "FAILED   a runner ended early"
			failed=$((failed + 1))
		fi
		unset "runners[number]"
	done
}
