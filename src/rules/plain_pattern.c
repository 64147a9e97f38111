/*
 * plain_pattern.c
 *	  Recognizes most strings that match a simple regular expression, without the server's engine.
 *
 * The engine builds its automaton anew for each string, which takes longer than all other work on
 * a row.  But nearly all rows pass a check, and its pattern is mostly like "^AB-[0-9]{5}$": runs
 * of ASCII characters from one end of the string to the other.  Here each run takes all that it
 * can and never gives any back.  If that uses up the string, it matches.  If not, it still may, and
 * the engine must be asked.
 *
 * Ranges go by code points, and in a server's encoding no other character has an ASCII byte.  So
 * neither the encoding nor a deterministic collation matters.
 */
#include "compat.h"

#include "rules/plain_pattern.h"

/* The engine refuses a greater count, and an expression that is far longer. */
#define MAX_LEAST_LENGTH 255
#define MAX_RUNS 64

#define SPECIAL_CHARACTERS "\\.^$*+?()[]{}|"

typedef struct Run
{
	Size least;
	Size most;
	bool has_byte[PG_UINT8_MAX + 1];
} Run;

struct PlainPattern
{
	int nruns;
	Run runs[FLEXIBLE_ARRAY_MEMBER];
};

static bool
is_range(const char *at, char lowest, char highest)
{
	return at[0] >= lowest && at[1] == '-' && at[0] <= at[2] && at[2] <= highest;
}

/* Each of these three returns where it stopped, or NULL at anything that is not plain. */
static const char *
read_ranges(const char *at, Run *run)
{
	do
	{
		if (!is_range(at, '0', '9') && !is_range(at, 'A', 'Z') && !is_range(at, 'a', 'z'))
			return NULL;
		for (int byte = (uint8) at[0]; byte <= at[2]; byte++)
			run->has_byte[byte] = true;
		at += strlen("a-z");
	} while (*at != ']');
	return at + 1;
}

static const char *
read_characters(const char *at, Run *run)
{
	bool is_escaped = *at == '\\';

	if (*at == '[')
		return read_ranges(at + 1, run);
	at += is_escaped;
	if (*at == '\0' || IS_HIGHBIT_SET(*at) ||
		(strchr(SPECIAL_CHARACTERS, *at) != NULL) != is_escaped)
		return NULL;
	run->has_byte[(uint8) *at] = true;
	return at + 1;
}

static const char *
read_count(const char *at, Run *run)
{
	if (*at == '+' || *at == '*')
	{
		run->least = *at == '+';
		run->most = SIZE_MAX;
		return at + 1;
	}
	run->least = run->most = 1;
	if (*at != '{')
		return at;
	run->least = run->most = strtoul(++at, NULL, 10);
	at += strspn(at, "0123456789");
	return *at == '}' && run->least > 0 && run->least <= MAX_LEAST_LENGTH ? at + 1 : NULL;
}

/* Returns NULL unless the expression is plain, and then also valid.  It is in the budget. */
PlainPattern *
plain_pattern_read(Budget *budget, const char *regex)
{
	Run runs[MAX_RUNS] = {0};
	const char *at = regex;
	PlainPattern *pattern;
	Size least_length = 0;
	int nruns = 0;

	if (*at++ != '^')
		return NULL;
	for (; strcmp(at, "$") != 0; nruns++)
	{
		at = nruns < MAX_RUNS ? read_characters(at, &runs[nruns]) : NULL;
		at = at != NULL ? read_count(at, &runs[nruns]) : NULL;
		if (at == NULL || (least_length += runs[nruns].least) > MAX_LEAST_LENGTH)
			return NULL;
	}
	pattern = budget_resize(budget, NULL, offsetof(PlainPattern, runs) + nruns * sizeof(Run));
	pattern->nruns = nruns;
	memcpy(pattern->runs, runs, nruns * sizeof(Run));
	return pattern;
}

bool
plain_pattern_surely_matches(const PlainPattern *pattern, Image text)
{
	const uint8 *at = (const uint8 *) text.bytes;
	Size left = text.length;

	for (const Run *run = pattern->runs; run < pattern->runs + pattern->nruns; run++)
	{
		Size most = Min(run->most, left);
		Size length = 0;

		while (length < most && run->has_byte[at[length]])
			length++;
		if (length < run->least)
			return false;
		at += length;
		left -= length;
	}
	return left == 0;
}
