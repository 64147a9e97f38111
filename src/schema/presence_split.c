/*
 * presence_split.c
 *	  Measures how well the values of one field tell which other paths a row has.
 *
 * Two models are compared for each path.  In one, every row has it with the same probability.  In
 * the other, each value has a probability of its own, which is drawn from a beta distribution
 * around the first.  A value's first row is then just as likely in both, so a field gains nothing
 * by having many values, and one whose values make no difference loses.
 *
 * A path is judged only among the rows that have its parent.  So an optional object is one fact,
 * however many fields it holds.
 */
#include "compat.h"

#include <math.h>

#include "schema/presence_split.h"

/* A value's rows usually have a path from the first share on, and lack it up to the second. */
#define USUAL_SHARE 0.3
#define STRAY_SHARE 0.05

/* The odds beforehand that one path depends on the value.  Many that do not then weigh little. */
#define PRIOR_ODDS (1.0 / 3)

/* Lacking a path means something only if so many of those rows were expected to have it. */
#define MIN_EXPECTED_ROWS 1.5

/* Some rows, counted by their value. */
typedef struct RowCounts
{
	int *by_code;
	int total;
} RowCounts;

typedef struct SplitState
{
	PresenceSplit result;
	const SampledField *by;
	Code ncodes;
	RowCounts all;
	RowCounts parent;
	RowCounts path;
	int *decided_by_code; /* how many of the decided paths each value has */
} SplitState;

/* A NULL presence stands for all the rows of the sample. */
static void
count_rows(const SplitState *state, const Presence *presence, int nrows, RowCounts *counts)
{
	memset(counts->by_code, 0, (state->ncodes + 1) * sizeof(int));
	for (int i = 0; i < nrows; i++)
		counts->by_code[state->by->codes[presence != NULL ? presence->rows[i] : i]]++;
	counts->total = nrows - counts->by_code[NULL_CODE];
}

/* The log of the odds for the second model, where so many of a value's rows have the path. */
static double
log_odds(int having, int rows, double share)
{
	int lacking = rows - having;
	double odds = -lgamma(rows + 1);

	if (having > 0)
		odds += lgamma(having + share) - lgamma(share) - having * log(share);
	if (lacking > 0)
		odds += lgamma(lacking + 1 - share) - lgamma(1 - share) - lacking * log1p(-share);
	return odds;
}

/* Averages the odds over both models, in a form that cannot overflow. */
static double
evidence_of_path(double gain)
{
	double odds = gain + log(PRIOR_ODDS);

	return fmax(odds, 0) + log1p(exp(-fabs(odds))) - log1p(PRIOR_ODDS);
}

static bool
lacks_path(int having, int rows, double share)
{
	return having <= STRAY_SHARE * rows && having <= share * rows / 2;
}

/* Weighs the path whose rows have been counted.  Returns true if it is decided. */
static bool
weigh_path(SplitState *state, const RowCounts *parent)
{
	const RowCounts *path = &state->path;
	double share = (double) path->total / parent->total;
	double gain = 0;
	bool is_usual = false;
	int lacking = 0;

	for (Code code = 1; code <= state->ncodes; code++)
	{
		int having = path->by_code[code];
		int rows = parent->by_code[code];

		if (lacks_path(having, rows, share))
			lacking += rows;
		if (rows < 2)
			continue;
		gain += log_odds(having, rows, share);
		is_usual |= having >= Max(2, USUAL_SHARE * rows);
	}
	state->result.evidence += evidence_of_path(gain);
	if (gain <= 0 || !is_usual ||
		(double) lacking * path->total < MIN_EXPECTED_ROWS * Max(1, parent->total - lacking))
		return false;

	state->result.gain += gain;
	state->result.decided_cost -=
		parent->total * (share * log(share) + (1 - share) * log1p(-share));
	state->result.ndecided++;
	for (Code code = 1; code <= state->ncodes; code++)
		state->decided_by_code[code] +=
			!lacks_path(path->by_code[code], parent->by_code[code], share);
	return true;
}

static bool
judge_path(SplitState *state, const Presence *presence, int sample_rows)
{
	const Presence *parent = presence->parent;
	const RowCounts *among = &state->all;

	if (presence->nrows < 2 || presence->nrows == (parent != NULL ? parent->nrows : sample_rows))
		return false;
	if (parent != NULL && parent->nrows < sample_rows)
	{
		count_rows(state, parent, parent->nrows, &state->parent);
		among = &state->parent;
	}
	count_rows(state, presence, presence->nrows, &state->path);
	return state->path.total > 0 && state->path.total < among->total && weigh_path(state, among);
}

/* That a list of tags has elements follows from its value, and so is no evidence. */
static bool
lies_in_field(const Presence *presence, const Field *field)
{
	while (presence != NULL && presence->path != field->base.path)
		presence = presence->parent;
	return presence != NULL;
}

static void
judge_paths(SplitState *state, const PresenceSample *sample, bool with_map_keys, Budget *budget)
{
	/* For each path, the rows of the outermost decided one at or above it, or 0. */
	int *decided_rows = budget_zeroed(budget, list_length(sample->presences) * sizeof(int));
	ListCell *cell;

	foreach(cell, sample->presences)
	{
		const Presence *presence = lfirst(cell);
		int rows = presence->parent != NULL ? decided_rows[presence->parent->number] : 0;

		if (presence->path == NULL && !with_map_keys)
			continue;
		budget_poll(budget);
		if (!lies_in_field(presence, state->by->field) &&
			judge_path(state, presence, sample->nrows) && rows == 0)
			rows = presence->nrows;
		decided_rows[presence->number] = rows;
		if (presence->is_leaf && rows > 0)
			state->result.decided_leaves += (double) presence->nrows / rows;
		else if (presence->is_leaf)
			state->result.other_leaves += (double) presence->nrows / sample->nrows;
	}
	pfree(decided_rows);
}

/* A field whose values have fewer than two rows each is not measured, and decides nothing. */
PresenceSplit
split_presence(const PresenceSample *sample, const SampledField *by, bool with_map_keys,
			   Budget *budget)
{
	Code ncodes = dictionary_size(coder_dictionary(by->coder));
	Size width = (Size) ncodes + 1;
	int *space = budget_zeroed(budget, 4 * width * sizeof(int));
	SplitState state = {
		.by = by,
		.ncodes = ncodes,
		.all = {space},
		.parent = {space + width},
		.path = {space + 2 * width},
		.decided_by_code = space + 3 * width,
	};
	PresenceSplit *result = &state.result;

	count_rows(&state, NULL, sample->nrows, &state.all);
	*result = (PresenceSplit){state.all.total, (int) ncodes, .is_exclusive = true};
	if (ncodes >= 2 && result->nrows >= 2 * result->nvalues)
		judge_paths(&state, sample, with_map_keys, budget);
	for (Code code = 1; code <= ncodes; code++)
	{
		double share = (double) state.all.by_code[code] / result->nrows;

		result->entropy -= share * log(share);
		if (state.decided_by_code[code] == result->ndecided)
			result->is_exclusive = false;
	}
	pfree(space);
	return *result;
}
