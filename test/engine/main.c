/*
 * main.c
 *	  Runs the engine's tests, and reports in TAP.
 *
 * COD3_SEED picks other random tables, and COD3_SCALE multiplies their number.
 */
#include <stdio.h>
#include <stdlib.h>

#include "tests.h"

uint64_t random_state;

static int ntests;
static int nfailed;

void
report(bool passed, const char *name)
{
	nfailed += !passed;
	printf("%s %d - %s\n", passed ? "ok" : "not ok", ++ntests, name);
}

int
below(int limit)
{
	random_state = random_state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
	return (int) ((random_state >> 33) % GREATER(limit, 1));
}

static unsigned long
setting(const char *name)
{
	const char *value = getenv(name);

	return value != NULL ? strtoul(value, NULL, 10) : 1;
}

int
main(void)
{
	run_examples();
	run_properties(setting("COD3_SEED"), (int) setting("COD3_SCALE"));
	run_approximations(setting("COD3_SEED"), (int) setting("COD3_SCALE"));
	run_sieving(setting("COD3_SEED"), (int) setting("COD3_SCALE"));
	run_splitting(setting("COD3_SEED"), (int) setting("COD3_SCALE"));
	printf("1..%d\n", ntests);
	return nfailed > 0;
}
