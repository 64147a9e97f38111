# Reads the pages of the manual, from the root of the checkout, and runs SQL on the tests' server.
package Manual;

use strict;
use warnings;

use Exporter 'import';
use IPC::Run;

our @EXPORT = qw(pages text_of examples_of prose_of psql sql);

my $fence = qr/^```[ \t]*\n/m;

sub pages
{
	return ('README.md', glob 'docs/*.md docs/*/*.md');
}

sub text_of
{
	my ($path) = @_;
	local $/ = undef;

	open my $file, '<', $path or die "could not read $path: $!";
	my $text = <$file>;
	close $file;
	return $text;
}

# An example is a block that is marked "sql" and nothing more.  If an unmarked block follows it
# directly, that is the result of its last statement.
sub examples_of
{
	my ($page) = @_;
	my $text = text_of($page);
	my @examples;

	while ($text =~ /^```sql[ \t]*\n(.*?)$fence(?:\n*$fence(.*?)$fence)?/gms)
	{
		push @examples, { sql => $1, result => $2, line => 1 + (substr($text, 0, $-[0]) =~ tr/\n//) };
	}
	return @examples;
}

# A page without its blocks of code.
sub prose_of
{
	my ($page) = @_;

	return text_of($page) =~ s/^```.*?$fence//gmsr;
}

# Returns what psql printed, and its messages.  It stops at the first error.
sub psql
{
	my ($database, $script, @options) = @_;

	# The tests create and drop databases, so they must never reach libpq's default server.
	$ENV{PGHOST} or die "run this with scripts/test, which starts a server\n";
	IPC::Run::run([ qw(psql -Xq -v ON_ERROR_STOP=1 -P footer=off -d), $database, @options ],
		\$script, \my $output, \my $messages);
	return ($output, $messages);
}

sub sql
{
	my ($database, $script) = @_;
	my ($output, $messages) = psql($database, $script, '-At');

	die $messages if $messages;
	return $output;
}

1;
