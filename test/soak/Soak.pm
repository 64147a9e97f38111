# Runs writers and faults against one server, and counts what goes wrong.
#
# Four pgbench clients write to the tables of tables.sql, while one fault at a time is drawn from
# Faults.pm.  The seed fixes the faults and their order, but not their timing.  These are counted:
#
# wrong answers       A monitor differs from plain GROUP BY queries once the clients have stopped,
#                     cod3_verify finds a problem while they write, or a monitor finds itself wrong.
# lost writes         An acknowledged synchronous commit is missing from the ledger.
# failed writes       A client gets an error, other than losing its connection to a crash or restart.
# leaks               A slot has no worker, or anything of the monitors outlasts the last detach.
# crashes and errors  The server's log has a crash, error or warning that the fault does not explain.
package Soak;

use strict;
use warnings;

use Cod3Test ();
use Faults '%faults';
use File::Basename 'dirname';
use IPC::Run;
use List::Util 'shuffle';
use PostgreSQL::Test::Utils 'slurp_file';
use Test::More;
use Time::HiRes 'sleep';

my $folder = dirname(__FILE__);
my $writers = 4;

# Before a fault, and again after it, the writers get this many commits into the ledger.
our $commits_at_a_time = 10;

# What can be counted.  Each should stay at zero.
our @troubles = ('wrong answers', 'lost writes', 'failed writes', 'leaks', 'crashes and errors');

sub new
{
	my ($class, $seed) = @_;
	my $node = Cod3Test::start_node(
		'soak', 'wal_level = logical',
		'shared_buffers = 32MB', 'max_connections = 20',
		'max_prepared_transactions = 1', 'restart_after_crash = on',
		'log_statement = none', 'log_replication_commands = off',
		'synchronous_commit = local', "synchronous_standby_names = 'absent'",
		'logical_decoding_work_mem = 256kB', 'jit = off',
		'autovacuum = on', 'autovacuum_naptime = 2s');
	my $self = bless { node => $node, seed => $seed, log_read => 0, map { $_ => 0 } @troubles, qw(faults transactions compared) }, $class;

	srand $seed;
	Cod3Test::trust_plugin($node);
	$self->sql(slurp_file("$folder/$_.sql")) for qw(tables oracle);
	$self->sql('SELECT cod3_sync()');
	return $self;
}

# An error ends the soak, and so does a statement that hangs.
sub sql
{
	my ($self, $statements) = @_;

	return $self->{node}->safe_psql('postgres', $statements, timeout => $PostgreSQL::Test::Utils::timeout_default);
}

sub await
{
	my ($self, $query) = @_;

	$self->{node}->poll_query_until('postgres', $query) or die "this never became true: $query";
}

# Counts each of some findings.
sub count
{
	my ($self, $trouble, @findings) = @_;

	$self->{$trouble} += @findings;
	diag "$trouble, at $self->{step}: $_" for @findings;
}

sub ledger { return shift->sql('SELECT count(*) FROM ledger') }

sub start_writers
{
	my ($self) = @_;

	$self->{ledger} = $self->ledger;
	$self->{output} = '';
	$self->{pgbench} = IPC::Run::start(
		[ 'pgbench', '--no-vacuum', "--client=$writers", '--time=3600', '--rate=100', '--verbose-errors',
			'--random-seed=' . int(rand 1e9), "--file=$folder/writer.sql", $self->{node}->connstr('postgres') ],
		'>&', \$self->{output});
	$self->let_writers_work;
}

sub let_writers_work
{
	my ($self) = @_;
	my $goal = $self->ledger + $commits_at_a_time;

	until ($self->ledger >= $goal || !$self->{pgbench}->pumpable)
	{
		$self->{pgbench}->pump_nb;
		sleep 0.05;
	}
}

# The alarm tells pgbench that its time is up.  A crash may cut off the reply to each writer's commit.
sub stop_writers
{
	my ($self, $cut_off) = @_;

	$self->{pgbench}->signal('ALRM') unless $cut_off;
	my $ended_well = $self->{pgbench}->finish;
	my ($acknowledged) = $self->{output} =~ /actually processed: (\d+)/ or die "pgbench said: $self->{output}";
	my $kept = $self->ledger - $self->{ledger};
	my @errors = $self->{output} =~ /^.*ERROR:.*$/mg;

	$self->{transactions} += $acknowledged;
	$self->count('failed writes', @errors || $ended_well || $cut_off ? @errors : $self->{output});
	$self->count('lost writes', ('a commit is not in the ledger') x ($acknowledged - $kept)) if $kept < $acknowledged;
}

sub await_recovery
{
	my ($self) = @_;

	$self->await('SELECT true');
	$self->stop_writers('cut off');
	$self->start_writers;
}

# Kills one of this server's processes, upon which the server ends the others and recovers.
sub crash
{
	my ($self, $condition) = @_;
	my $logged = -s $self->{node}->logfile;
	my $pid = $self->sql(
		"SELECT pid FROM pg_stat_activity WHERE $condition OR backend_type = 'walwriter'
		ORDER BY backend_type = 'walwriter', random() LIMIT 1");

	return unless kill 'KILL', $pid;
	$self->{node}->wait_for_log(qr/ready to accept connections/, $logged);
	$self->await_recovery;
}

sub start_server
{
	my ($self, %option) = @_;

	$self->{node}->append_conf('postgresql.conf', "shared_preload_libraries = '" . ($option{preload} ? 'cod3' : '') . "'");
	$self->{node}->start;
}

# The server comes back with the launcher or without.
sub restart
{
	my ($self, $mode) = @_;

	$self->{node}->stop($mode);
	$self->start_server(preload => rand() < 0.5);
	$self->await_recovery;
}

# What may be logged because of a fault.
my $excused = qr/canceling\ (?:statement|autovacuum|wait)|drops\ its\ replication\ slot|skipping\ vacuum
	|cod3\ trigger\ on\ table\ .*\ is\ disabled|has\ no\ replica\ identity|terminating\ connection
	|must\ rebuild:\ changes\ were/x;

# The earlier release's workers may be in a round when the update commits.
my $excused_by_update = qr/its\ library\ has\ version|tuple\ concurrently\ deleted
	|could\ not\ find\ function\ "cod3_require_owner"/x;

# A monitor that finds itself wrong rebuilds, which would hide that from the comparison.
sub read_log
{
	my ($self) = @_;
	my $log = slurp_file($self->{node}->logfile, $self->{log_read});

	$self->{log_read} += length $log;
	$self->count('wrong answers', $log =~ /^.*must rebuild: a row.*$/mg);
	$self->count('crashes and errors',
		grep { !/$excused|must rebuild: a row/ && !(/$excused_by_update/ && $self->{step} =~ /update/) }
		  $log =~ /^.*(?:TRAP:|PANIC:|ERROR:|WARNING:|terminated by signal (?!9:)).*$/mg);
}

# Checks the monitors of one of the four tables, while the writers go on.
sub verify
{
	my ($self, $table) = @_;

	$self->count('wrong answers', split /\n/,
		$self->sql("SELECT rel, name, problem FROM monitors, cod3_verify(rel, name) WHERE rel = table_at($table)"));
}

sub compare
{
	my ($self) = @_;

	$self->verify(1 + int rand 4);
	$self->let_writers_work;
	$self->stop_writers;
	$self->count('wrong answers', split /\n/, $self->sql("SELECT cod3_sync() \\gset\nTABLE differences"));
	$self->{compared} += $self->sql('SELECT count(*) FROM monitors m WHERE EXISTS (SELECT FROM published(m))');
	$self->count('leaks', split /\n/,
		$self->sql('SELECT slot_name FROM pg_replication_slots
			WHERE active_pid IS NULL OR active_pid NOT IN (SELECT worker_pid FROM cod3_monitors)'));
	$self->read_log;
}

# Each kind of fault has its turn before any has another.
sub run
{
	my ($self, %limit) = @_;
	my @deck;

	while ($self->{faults} < $limit{faults})
	{
		@deck = shuffle grep { /$limit{kinds}/ } sort keys %faults unless @deck;
		my $fault = shift @deck // die "no kind of fault matches $limit{kinds}";

		$self->{step} = 'fault ' . ++$self->{faults} . " of seed $self->{seed} ($fault)";
		note $self->{step};
		$self->start_writers;
		$faults{$fault}->($self);
		$self->compare;
		note '  builds so far: ', $self->sql('SELECT sum(rebuilds) FROM cod3_monitors');
	}
}

# Without monitors, nothing of theirs may remain.
sub finish
{
	my ($self) = @_;
	my $remains = q{
		SELECT 'slot ' || slot_name FROM pg_replication_slots
		UNION ALL SELECT 'worker ' || pid FROM pg_stat_activity WHERE backend_type = 'cod3 worker'
		UNION ALL SELECT 'file ' || name FROM pg_ls_tmpdir()
		UNION ALL SELECT 'folder ' || name FROM pg_ls_dir('pg_replslot') name
		UNION ALL SELECT DISTINCT 'queued rows of ' || source FROM cod3.queue};

	$self->{step} = 'the end';
	$self->sql('SELECT cod3_detach(rel, name) FROM monitors');
	$self->{node}->poll_query_until('postgres', "SELECT NOT EXISTS ($remains)")
	  or $self->count('leaks', split /\n/, $self->sql($remains));
	$self->{node}->stop;
	$self->read_log;
}

1;
