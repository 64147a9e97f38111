# shellcheck shell=bash
# Finds out what the machine lacks, and on Debian and Ubuntu installs it.

missing_packages=()
no_cluster_conf=/etc/postgresql-common/createcluster.d/cod3-no-cluster.conf

# need PACKAGE PROBE...: notes a package as missing unless the probing command succeeds.
need() { "${@:2}" &>/dev/null || missing_packages+=("$1"); }

as_root() {
	if ((EUID == 0)); then
		"$@"
	elif have sudo; then
		sudo "$@"
	else
		die "cannot install packages without sudo; as root, run: apt-get install ${missing_packages[*]}"
	fi
}

update_package_lists() {
	[[ -v package_lists_updated ]] || as_root apt-get update -qq >&2 || true
	package_lists_updated=yes
}

# Debian's server package creates and starts a cluster unless it is told not to.
forbid_new_cluster() {
	as_root mkdir -p "${no_cluster_conf%/*}"
	at_exit allow_new_cluster
	as_root tee "$no_cluster_conf" <<<'create_main_cluster = false' >/dev/null
}

allow_new_cluster() { [[ ! -e $no_cluster_conf ]] || as_root rm "$no_cluster_conf"; }

install_missing_packages() {
	((${#missing_packages[@]} > 0)) || return 0
	if have apt-get; then
		say "Installing with apt-get: ${missing_packages[*]}"
		update_package_lists
		[[ ${missing_packages[*]} != *postgresql-* ]] || forbid_new_cluster
		quietly as_root env DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1 \
			apt-get install -y --no-install-recommends --no-upgrade -o DPkg::Lock::Timeout=120 \
			"${missing_packages[@]}" </dev/null || die "could not install ${missing_packages[*]}"
		allow_new_cluster
	else
		say "Please install what Debian calls: ${missing_packages[*]}"
	fi
	missing_packages=()
}

# Sets debian_major to the newest supported PostgreSQL that is installed, else that apt offers.
choose_debian_major() {
	local supported=(18 17 16 15)

	for debian_major in "${supported[@]}"; do
		[[ ! -x /usr/lib/postgresql/$debian_major/bin/postgres ]] || return 0
	done
	have apt-get || return 1
	update_package_lists
	for debian_major in "${supported[@]}"; do
		[[ $(apt-cache show "postgresql-$debian_major" 2>/dev/null) != Package:* ]] || return 0
	done
	return 1
}
