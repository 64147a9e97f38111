/*
 * witness_loop.c
 *	  Finds the exact answer for rows that the engine does not hold, by having its guesses verified.
 *
 * The engine knows some of the rows and some agree sets of the others, so whatever it refutes is
 * false.  Its minimal dependencies are the candidates.  One that holds in all rows is minimal there
 * too, and if all of them hold, they are the answer.  One that fails brings a new agree set, and
 * the engine searches again.  No candidate is verified twice: if it is listed again, it has held.
 *
 * A sample can have far more dependencies than its table.  So a search stops at a limit of its own,
 * and what it has listed by then is verified.  The limit rises only if most of that holds, and the
 * answer is too large only if all of it does.  What a search lists before it stops is much alike,
 * and one agree set may refute all of it.  Many more are then asked for, or there would be a round
 * for each.
 */
#include "compat.h"

#include "fields/dictionary.h"
#include "rows/engine_host.h"
#include "search/witness_loop.h"

/* The first limit is at most this, and leaves a candidate so much memory besides its sets. */
#define MAX_FIRST_LIMIT 200000
#define MIN_FIRST_LIMIT 100
#define CANDIDATE_SIZE(words) (100 + 8 * sizeof(FieldWord) * (words))

#define WANTED_AGREE_SETS 512

typedef struct WitnessLoop
{
	Budget *budget;
	Runtime runtime;
	Engine *engine;
	CandidateVerifier verify;
	void *arg;
	int words;
	Candidates candidates;
	SetList *verified; /* by right side, what the last search listed */
	size_t nlisted;
	size_t nfailed;
} WitnessLoop;

static FieldWord *
add_candidate(Candidates *candidates, const FieldWord *lhs)
{
	set_list_append(candidates->runtime, &candidates->lhs, lhs);
	set_list_append(candidates->runtime, &candidates->rhs, (FieldSet){0});
	return set_list_at(&candidates->rhs, candidates->rhs.count - 1);
}

static void
propose_new_left_sides(WitnessLoop *loop, Dictionary *numbers, int rhs)
{
	Candidates *candidates = &loop->candidates;
	const SetList *listed = engine_left_sides(loop->engine, rhs);
	SetList *verified = &loop->verified[rhs];
	SetListMerge merge = {listed, verified};
	const FieldWord *lhs;
	bool is_new;

	while ((lhs = set_list_next_difference(&merge, &is_new)) != NULL)
	{
		Code number;

		spend(&loop->runtime, 20);
		if (!is_new)
			continue;
		number = dictionary_code_bytes(
			numbers, (Image){(const char *) lhs, loop->words * sizeof(FieldWord)});
		if (number > candidates->lhs.count)
			add_candidate(candidates, lhs);
		set_add(set_list_at(&candidates->rhs, number - 1), rhs);
	}
	set_list_free(&loop->runtime, verified);
	set_list_reserve(&loop->runtime, verified, listed->count);
	for (size_t i = 0; i < listed->count; i++)
		set_list_append(&loop->runtime, verified, set_list_at(listed, i));
	loop->nlisted += listed->count;
}

static void
propose_answer(WitnessLoop *loop)
{
	Budget *scratch = budget_within(loop->budget);
	Dictionary *numbers = dictionary_create(scratch, DICTIONARY_HASHED, NULL, NULL);

	loop->nlisted = 0;
	for (int rhs = 0; rhs <= loop->candidates.nfields; rhs++)
		propose_new_left_sides(loop, numbers, rhs);
	budget_release(scratch);
}

/*
 * A search can stop on the mere count of the variants that twin fields would give.  This tells
 * apart all fields that are twins only in the sample.
 */
static void
propose_single_fields(WitnessLoop *loop)
{
	int nfields = loop->candidates.nfields;

	for (int field = 0; field < nfields; field++)
	{
		FieldSet lhs = {0};
		FieldWord *open;

		set_add(lhs, field);
		open = add_candidate(&loop->candidates, lhs);
		for (int rhs = 0; rhs < nfields; rhs++)
			if (rhs != field)
				set_add(open, rhs);
		engine_keep_unrefuted(loop->engine, lhs, open);
	}
}

static size_t
count_open(const Candidates *candidates)
{
	size_t count = 0;

	for (size_t i = 0; i < candidates->rhs.count; i++)
		count += set_size(candidates->rhs.words, set_list_at(&candidates->rhs, i));
	return count;
}

static void
learn_agree_sets(WitnessLoop *loop, Candidates *candidates)
{
	for (size_t i = 0; i < candidates->refuters.count; i++)
		engine_refute(loop->engine, set_list_at(&candidates->refuters, i));
	set_list_free(&loop->runtime, &candidates->lhs);
	set_list_free(&loop->runtime, &candidates->rhs);
	set_list_free(&loop->runtime, &candidates->refuters);
}

/* Has the first candidates that failed verified again, for the other pairs that break them. */
static bool
ask_for_more(WitnessLoop *loop)
{
	const Candidates *failed = &loop->candidates;
	Candidates again = *failed;

	again.lhs = again.rhs = again.refuters = set_list_empty(loop->words);
	again.nwanted = WANTED_AGREE_SETS;
	for (size_t i = 0; i < Min(failed->refuters.count, NOTED_FAILURES); i++)
	{
		const Failure *failure = &failed->failures[i];
		const FieldWord *lhs = set_list_at(&failed->lhs, failure->candidate);
		size_t at = 0;

		while (at < again.lhs.count && !set_equals(loop->words, set_list_at(&again.lhs, at), lhs))
			at++;
		if (at == again.lhs.count)
			add_candidate(&again, lhs);
		set_add(set_list_at(&again.rhs, at), failure->rhs);
	}
	if (!loop->verify(loop->arg, &again))
		return false;
	learn_agree_sets(loop, &again);
	return true;
}

/* Verifies the candidates, and tells the engine what was found.  False if the verifier gave up. */
static bool
verify_candidates(WitnessLoop *loop, bool is_complete)
{
	Candidates *candidates = &loop->candidates;
	size_t nopen = count_open(candidates);

	if (nopen > 0 && !loop->verify(loop->arg, candidates))
		return false;
	loop->nfailed = nopen - count_open(candidates);
	if (!is_complete && loop->nfailed > 0 && candidates->refuters.count < WANTED_AGREE_SETS / 8 &&
		!ask_for_more(loop))
		return false;
	learn_agree_sets(loop, candidates);
	return true;
}

static bool
run_rounds(WitnessLoop *loop)
{
	size_t max_results = engine_options(loop->engine)->max_results;
	size_t limit = budget_left(loop->budget) / 3 / CANDIDATE_SIZE(loop->words);
	bool knows_twins = false;

	limit = Min(Max(limit, MIN_FIRST_LIMIT), Min(MAX_FIRST_LIMIT, max_results));
	for (;;)
	{
		bool is_complete = engine_search(loop->engine, limit) == ENGINE_SETTLED;

		if (!is_complete && !knows_twins)
		{
			knows_twins = true;
			propose_single_fields(loop);
			if (!verify_candidates(loop, true))
				return false;
			if (loop->nfailed > 0)
				continue;
		}
		propose_answer(loop);
		if (!verify_candidates(loop, is_complete))
			return false;
		if (is_complete && loop->nfailed == 0)
			return true;
		if (limit == max_results && loop->nfailed == 0)
			budget_too_many_results(loop->budget);
		if (!is_complete && loop->nfailed <= loop->nlisted / 2)
			limit = Min(limit * 2, max_results);
	}
}

/*
 * The engine is exact, has any of the rows or none, and has never settled.  Afterwards it has the
 * answer for all rows, and is good for nothing else.  Returns false if the verifier gave up.
 */
bool
witness_loop(Budget *budget, Engine *engine, CandidateVerifier verify, void *arg)
{
	const EngineOptions *options = engine_options(engine);
	Budget *own = budget_within(budget);
	WitnessLoop loop = {own, {budget_engine_host(own)},	 engine, verify,
						arg, SET_WORDS(options->nfields)};
	SetList empty = set_list_empty(loop.words);
	bool is_found;

	loop.candidates =
		(Candidates){&loop.runtime, options->nfields, options->distinct_nulls, empty, empty, empty};
	loop.verified = budget_resize(own, NULL, (options->nfields + 1) * sizeof(SetList));
	for (int rhs = 0; rhs <= options->nfields; rhs++)
		loop.verified[rhs] = empty;
	is_found = run_rounds(&loop);
	budget_release(own);
	return is_found;
}
