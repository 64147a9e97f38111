# Writers and random faults, with a comparison after each.  test/soak/run makes this a long run.
use strict;
use warnings;

use FindBin;
use lib "$FindBin::RealBin/../soak";

use Soak;
use Test::More tests => 3 + @Soak::troubles;

my $soak = Soak->new($ENV{COD3_SEED} // 1);
my $faults = $ENV{COD3_SOAK_FAULTS} // 16;
my $monitors = 16;

$soak->run(faults => $faults, kinds => $ENV{COD3_SOAK_KINDS} // '.');
$soak->finish;
note "$soak->{faults} faults, $soak->{transactions} transactions";

# A run that did nothing would have no troubles either.
cmp_ok($soak->{faults}, '>=', $faults || 1, 'every fault was caused');
cmp_ok($soak->{transactions}, '>=', $faults * $Soak::commits_at_a_time, 'the writers committed around each');
cmp_ok($soak->{compared}, '>=', $faults * $monitors, 'every monitor was compared after each');
is($soak->{$_}, 0, "no $_") for @Soak::troubles;
