# Writers and random faults, with a comparison after each.  test/soak/run makes this a long run.
use strict;
use warnings;

use FindBin;
use lib "$FindBin::RealBin/../soak";

use Soak;
use Test::More;

my $soak = Soak->new($ENV{COD3_SEED} // 1);

$soak->run(
	faults => $ENV{COD3_SOAK_FAULTS} // 28,
	seconds => $ENV{COD3_SOAK_SECONDS} // 20,
	kinds => $ENV{COD3_SOAK_KINDS} // '.');
$soak->finish;
note "$soak->{faults} faults, $soak->{transactions} transactions";
is($soak->{$_}, 0, "no $_") for @Soak::troubles;

done_testing();
