# The queue stays whole, and monitors need no rebuild, whatever other transactions and maintenance do.
use strict;
use warnings;

use Cod3Test;
use Test::More tests => 4;

my $node = start_node('concurrency', 'max_prepared_transactions = 1');

create_monitored($node, 't');
my $rebuilds = rebuilds_of($node, 't');

# Write skew.  The first commit dooms the other transaction, whose changes are still in its buffer.
for my $ending ('COMMIT', "PREPARE TRANSACTION 'doomed'")
{
	my $skew = 'BEGIN ISOLATION LEVEL SERIALIZABLE; INSERT INTO t SELECT count(*), 0 FROM t';
	my $winner = open_session($node, $skew);
	my $loser = open_session($node, "\\set ON_ERROR_STOP off\n$skew");

	$winner->query_safe('COMMIT');
	is(scalar $loser->query("$ending;\n\\echo :SQLSTATE"), '40001', "a serialization failure ends $ending");
	$_->quit for $winner, $loser;
}
is_current($node, 't', 'the changes of the others arrive');
is(rebuilds_of($node, 't'), $rebuilds, 'and none was taken for lost');
