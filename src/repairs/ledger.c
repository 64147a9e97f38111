/*
 * ledger.c
 *	  Keeps one rule's counts as rows come and go.
 *
 * A group's two greatest tallies are kept up to date in constant time.  Only a delete that may
 * have reordered them makes the next reader go through the group's tallies.  A row with a NULL on
 * the left is in no group.
 */
#include "compat.h"

#include "repairs/ledger.h"

/* Groups and tallies are numbered by dictionaries, so from 1. */
typedef struct Group
{
	uint32 rows;
	Code leader;
	uint32 leading;
	uint32 runner_up;
	Code last_tally;
	bool stale;
} Group;

typedef struct Tally
{
	uint32 rows;
	Code previous; /* in its group */
} Tally;

struct Ledger
{
	Budget *budget;
	CodedRule rule;
	Code *key;
	Dictionary *group_codes;
	Group *groups;
	Size groups_capacity;
	Dictionary *tally_codes;
	Tally *tallies;
	Size tallies_capacity;
};

/* A left side that fits a word is looked up as one. */
static bool
has_short_key(const CodedRule *rule)
{
	return rule->nlhs * sizeof(Code) <= sizeof(uint64);
}

/* The ledger is freed with the budget. */
Ledger *
ledger_create(Budget *budget, const CodedRule *rule)
{
	Ledger *ledger = budget_resize(budget, NULL, sizeof(Ledger));

	*ledger = (Ledger){
		.budget = budget,
		.rule = coded_rule_copy(budget, rule),
		.key = MemoryContextAllocZero(budget->context, (rule->nlhs + 2) * sizeof(Code)),
		.group_codes = dictionary_create(
			budget, has_short_key(rule) ? DICTIONARY_WORDS : DICTIONARY_HASHED, NULL, NULL),
		.tally_codes = dictionary_create(budget, DICTIONARY_WORDS, NULL, NULL),
	};
	return ledger;
}

static inline uint64
pair_word(Code high, Code low)
{
	return (uint64) high << 32 | low;
}

static Code
group_of(Ledger *ledger, const Code *row, bool add)
{
	Image key = {(const char *) ledger->key, ledger->rule.nlhs * sizeof(Code)};

	for (int i = 0; i < ledger->rule.nlhs; i++)
	{
		ledger->key[i] = row[ledger->rule.lhs[i]];
		if (ledger->key[i] == NULL_CODE)
			return NULL_CODE;
	}
	if (has_short_key(&ledger->rule))
		return (add ? dictionary_code_word : dictionary_find_word)(
			ledger->group_codes, pair_word(ledger->key[1], ledger->key[0]));
	return (add ? dictionary_code_bytes : dictionary_find_bytes)(ledger->group_codes, key);
}

static Code
tally_for(Ledger *ledger, Code group, Code value)
{
	Code known = dictionary_size(ledger->tally_codes);
	Code tally = dictionary_code_word(ledger->tally_codes, pair_word(group, value));

	if (tally > known)
	{
		ledger->tallies = budget_reserve(ledger->budget, ledger->tallies, &ledger->tallies_capacity,
										 (Size) tally + 1, sizeof(Tally));
		ledger->tallies[tally] = (Tally){.previous = ledger->groups[group].last_tally};
		ledger->groups[group].last_tally = tally;
	}
	return tally;
}

/* Takes note of a tally that has grown to so many rows. */
static void
rank_tally(Group *group, Code value, uint32 rows)
{
	if (value != group->leader && rows > group->leading)
	{
		group->runner_up = group->leading;
		group->leader = value;
	}
	if (value == group->leader)
		group->leading = rows;
	else
		group->runner_up = Max(group->runner_up, rows);
}

/* Adds copies of a row, or takes away some that were added.  Returns its tally's number, if any. */
Code
ledger_count(Ledger *ledger, const Code *row, int64 copies)
{
	Code known = dictionary_size(ledger->group_codes);
	Code number = group_of(ledger, row, true);
	Code value = row[ledger->rule.rhs];
	Group *group;
	Code tally;
	uint32 rows;

	if (number == NULL_CODE)
		return NULL_CODE;
	if (number > known)
	{
		ledger->groups = budget_reserve(ledger->budget, ledger->groups, &ledger->groups_capacity,
										(Size) number + 1, sizeof(Group));
		ledger->groups[number] = (Group){0};
	}
	group = &ledger->groups[number];
	tally = tally_for(ledger, number, value);
	rows = ledger->tallies[tally].rows += copies;
	if (value == NULL_CODE)
		return tally;

	group->rows += copies;
	if (copies < 0)
		group->stale |=
			value == group->leader ? rows <= group->runner_up : rows - copies == group->runner_up;
	rank_tally(group, value, rows);
	return tally;
}

static Vote
vote_of(Ledger *ledger, Code number, uint32 alike)
{
	Group *group = &ledger->groups[number];

	if (group->stale)
	{
		*group = (Group){.rows = group->rows, .last_tally = group->last_tally};
		for (Code tally = group->last_tally; tally != NULL_CODE;
			 tally = ledger->tallies[tally].previous)
		{
			Code value = (Code) dictionary_word(ledger->tally_codes, tally);

			if (value != NULL_CODE)
				rank_tally(group, value, ledger->tallies[tally].rows);
		}
	}
	return (Vote){number, group->leader, group->leading, group->runner_up, group->rows, alike};
}

uint32
ledger_rows_with(Ledger *ledger, Code group, Code value)
{
	Code tally = dictionary_find_word(ledger->tally_codes, pair_word(group, value));

	return tally != NULL_CODE ? ledger->tallies[tally].rows : 0;
}

/* The vote as the rows of one tally see it. */
Vote
ledger_tally_vote(Ledger *ledger, Code tally)
{
	return vote_of(ledger, (Code) (dictionary_word(ledger->tally_codes, tally) >> 32),
				   ledger->tallies[tally].rows);
}

/* The row need not be one that is counted. */
Vote
ledger_vote(Ledger *ledger, const Code *row)
{
	Code group = group_of(ledger, row, false);
	Code value = row[ledger->rule.rhs];
	Vote vote;

	if (group == NULL_CODE)
		return (Vote){0};
	vote = vote_of(ledger, group, 0);
	vote.alike = value == vote.leader && value != NULL_CODE
					 ? vote.leading
					 : ledger_rows_with(ledger, group, value);
	return vote;
}

/* The greatest number that a group has. */
Code
ledger_groups(const Ledger *ledger)
{
	return dictionary_size(ledger->group_codes);
}

/* Visits each value of each group, NULL included. */
void
ledger_visit(Ledger *ledger, VoteVisitor visit, void *arg)
{
	for (Code tally = 1; tally <= dictionary_size(ledger->tally_codes); tally++)
	{
		Vote vote = ledger_tally_vote(ledger, tally);

		if (tally % WORK_PIECE == 0)
			budget_poll(ledger->budget);
		if (vote.alike > 0)
			visit(arg, (Code) dictionary_word(ledger->tally_codes, tally), &vote);
	}
}
