# shellcheck shell=bash
# What every script starts with: strict mode, the checkout's root, messages and clean-up.

set -euo pipefail
shopt -s nullglob
umask 022

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
cores=$(getconf _NPROCESSORS_ONLN)

say() { printf '%s\n' "$*" >&2; }
have() { command -v "$1" >/dev/null; }

die() {
	say "${0##*/}: $*"
	exit 2
}

# Prints the comment at the top of the running script.
usage() { sed -n '2,/^$/s/^# \{0,1\}//p' "$0"; }

# Runs a command, and shows its output only if it fails.
quietly() {
	local output

	output=$("$@" 2>&1) && return
	say "$output"
	return 1
}

# at_exit FUNCTION: calls it however the script ends, before those named earlier.
exit_hooks=()
at_exit() { exit_hooks=("$1" "${exit_hooks[@]}"); }

run_exit_hooks() {
	local hook

	# A second signal would leave servers running.
	trap '' HUP INT TERM
	for hook in "${exit_hooks[@]}"; do
		"$hook" || true
	done
}

trap run_exit_hooks EXIT
trap 'exit 129' HUP
trap 'exit 130' INT
trap 'exit 143' TERM
