# shellcheck shell=bash
# What the checks of a release share: their options, and counting what holds.

source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib/server.sh"

arguments=()
failures=0

parse_options() {
	while (($# > 0)); do
		case $1 in
			--pg-config) pg_config=${2:?--pg-config needs a path} && shift ;;
			-h | --help) usage && exit ;;
			*) arguments+=("$1") ;;
		esac
		shift
	done
}

# check DESCRIPTION COMMAND...
check() {
	if quietly "${@:2}"; then
		echo "ok       $1"
	else
		echo "FAILED   $1"
		failures=$((failures + 1))
	fi
}

# Whether the private copy of the server has no file of cod3.
nothing_is_left() { ! find "$prefix" -path "$prefix/*cod3*" ! -type d | grep .; }

conclude() { ((failures == 0)); }
