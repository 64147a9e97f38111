/*
 * main.c
 *	  Runs the engine's tests, and reports in TAP.
 *
 * COD3_SEED picks other random tables, and COD3_SCALE multiplies their number.
 */
#include <stdio.h>
#include <stdlib.h>

#include "tests.h"

static int ntests;
static int nfailed;

void
report(bool passed, const char *name)
{
	nfailed += !passed;
	printf("%s %d - %s\n", passed ? "ok" : "not ok", ++ntests, name);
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
