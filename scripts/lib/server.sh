# shellcheck shell=bash
# A private copy of PostgreSQL with cod3 installed, and a throwaway server on it.
#
# Both live in $scratch, which goes when the script ends.  The server listens only on a socket file
# in a folder that no other user can enter, and reads nothing from the checkout.

source "$(dirname "${BASH_SOURCE[0]}")/build.sh"

# PostgreSQL refuses to run as root.
server_user=nobody

# as_server FOLDER COMMAND...: runs a command in a folder, as the user that owns the server.
as_server() (
	cd "$1" || exit
	shift
	((EUID != 0)) ||
		set -- setpriv --reuid "$server_user" --regid "$(id -g "$server_user")" --clear-groups "$@"
	HOME=$PWD TMPDIR=$PWD exec "$@"
)

make_server_folder() {
	mkdir -m 700 "$1"
	((EUID != 0)) || chown "$server_user" "$1"
}

remove_scratch() {
	local pid_file

	while read -r pid_file; do
		as_server "$scratch" pg_ctl stop -D "${pid_file%/*}" -m immediate &>/dev/null || true
	done < <(find "$scratch" -name postmaster.pid)
	rm -rf "$scratch"
}

create_scratch() {
	# Root's own TMPDIR may be closed to the server's user.
	((EUID != 0)) || local TMPDIR=/tmp
	scratch=$(mktemp -d "${TMPDIR:-/tmp}/cod3.XXXXXX")
	at_exit remove_scratch
	chmod 755 "$scratch"
}

# A server finds its files relative to its program, except for conda's.  There the built-in paths
# are padded with zero bytes so that conda can rewrite them, and so can we.
relocate_program() {
	perl -0777 -i -pe '
		BEGIN { ($prefix, @folders) = splice @ARGV, 1; $padding = "\0" x length $prefix }
		for my $folder (@folders) { s/\Q$folder\E$padding(?=\0{64})/$prefix$folder/g }' "$@"
}

# Copies the server's programs under $prefix, and links its other files there.
copy_server() {
	local bindir pkglibdir sharedir

	bindir=$("$pg_config" --bindir)
	pkglibdir=$("$pg_config" --pkglibdir)
	sharedir=$("$pg_config" --sharedir)
	prefix=$scratch/install
	mkdir -p "$prefix$bindir" "$prefix$pkglibdir" "$prefix$sharedir"
	cp -RL "$bindir"/{postgres,initdb,psql,pgbench,vacuumdb,pg_*} "$prefix$bindir"
	cp -Rsn "$pkglibdir"/* "$prefix$pkglibdir"
	cp -Rsn "$sharedir"/* "$prefix$sharedir"
	find "$prefix" -type l -name 'cod3*' -delete
	relocate_program "$prefix$bindir/postgres" "$prefix" "$pkglibdir" "$sharedir"
	PATH=$prefix$bindir:$PATH
}

create_installation() {
	copy_server
	build_extension "$prefix"
}

# A script that starts several servers gives each a name.
server_name=server

# start_server [SETTING...]: starts a server, and points libpq at it and at nothing else.
start_server() {
	local home=$scratch/$server_name

	unset "${!PG@}"
	export PGHOST=$home PGPORT=5432 PGUSER=postgres PGDATABASE=postgres
	server_log=$home/log
	make_server_folder "$home"
	quietly as_server "$home" initdb -D data -U postgres -A trust -E UTF8 --locale=C --no-sync ||
		die "could not create a cluster"
	printf '%s\n' "listen_addresses = ''" "unix_socket_directories = '$home'" "fsync = off" \
		"timezone = UTC" "$@" >>"$home/data/postgresql.conf"
	quietly as_server "$home" pg_ctl start -D "$home/data" -l "$server_log" ||
		die "could not start the server: $(cat "$server_log")"
}

# Lets the server decode with cod3.  Only some releases have the setting.
trust_plugin() {
	sql <<<"SELECT 'ALTER SYSTEM SET ' || name || ' = pgoutput, cod3', 'SELECT FROM pg_reload_conf()'
		FROM pg_settings WHERE name = 'output_plugin_libraries' \gexec"
}

# The commit of the last release, from which a database must be able to update.
# shellcheck disable=SC2034 # only the checks of a release and the soak read it
last_release=11524ff

# install_commit COMMIT: installs an earlier cod3 in the private copy of the server.  It is built by
# this checkout's scripts, which look for sources under $root, and kept for the next time.
install_commit() {
	local hash folder

	hash=$(git -C "$root" rev-parse --verify --quiet "$1^{commit}") ||
		die "commit $1 is not in this checkout; a shallow clone needs git fetch --unshallow"
	folder=$root/build/commits/$hash
	mkdir -p "$folder"
	git -C "$root" archive "$hash" | tar -x -C "$folder"
	root=$folder build_extension "$prefix"
}

# A script may add to these before it calls serve_cod3.
server_settings=('shared_buffers = 256MB')

# The whole set-up, for scripts that only want a server with the extension created.
serve_cod3() {
	need_build_tools
	install_missing_packages
	create_scratch
	create_installation
	start_server "${server_settings[@]}"
	sql -c 'CREATE EXTENSION cod3'
}

# psql for scripts: bare values, and the first error ends it.
sql() { psql -XAtq -v ON_ERROR_STOP=1 "$@"; }
