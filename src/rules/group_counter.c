/*
 * group_counter.c
 *	  For each value of a rule's left side, counts the rows that have each value on its right.
 *
 * Checks, watches, violations and repairs all count with this.  Memory follows the number of
 * tallies, and not that of the rows.  Counts are signed, so a delete may come before its insert.
 *
 * NULLs.  Unless NULLs are equal, a row with one on the left is in no group.  On the right, they
 * always have a tally.  If they are ignored, it is no part of its group's rows.  If they are
 * distinct, only one of its rows could stay, so its "weight" is 1, while that of any other tally
 * is its rows.  Uniqueness is counted as if every row had a distinct NULL on the right.
 *
 * Mixed groups.  Where a rule holds, most groups have one tally, which tells all about them.  Only
 * a group with several, which is called mixed, has a ranking and has its tallies in a hash table.
 *
 * Ranking.  A change takes constant time, and keeps these invariants in a mixed group:
 *
 * - "leading" is the weight of the value "leader";
 * - no other value weighs more than "runner_up";
 * - unless the group is "stale", "runner_up" is exact and "leader" is a commonest value.
 *
 * Only a delete can make a group stale, and the next vote then goes through the group's tallies.
 * The totals need less, namely a true leader, which is in doubt only if "runner_up" exceeds
 * "leading".  Such a group is put on a list, which group_counter_totals works off.
 */
#include "compat.h"

#include "miscadmin.h"

#include "rules/group_counter.h"

/* Every distinct value may take one of each of these, so they are packed.  Codes have 31 bits. */
typedef struct PackedGroup
{
	Code is_mixed : 1;
	Code number : 31; /* of its ranking if it is mixed, and else of its tally */
} PackedGroup;

typedef struct Ranking
{
	int64 rows;
	int64 leading;
	int64 runner_up;
	Code leader : 31;
	Code stale : 1;
	Code last_tally : 31;
	Code listed : 1; /* is it among the doubtful ones? */
} Ranking;

typedef struct __attribute__((packed, aligned(4))) PackedTally
{
	int64 rows;
	Code previous;
} PackedTally;

struct GroupCounter
{
	Budget *budget;
	CodedRule rule;
	NullsReading left_nulls;
	NullsReading right_nulls;
	Code *key; /* one row's left side, padded to two codes */

	/*
	 * Codes are dense, so a left side of one field is looked up in an array.  Any other is numbered
	 * by a dictionary.
	 */
	Code *group_of_code;
	Size ncodes;
	Code *code_of_group;
	Size code_of_group_capacity;
	Dictionary *group_numbers;

	PackedGroup *groups;
	Code ngroups;
	Size groups_capacity;
	Ranking *rankings;
	Size nrankings;
	Size rankings_capacity;
	Dictionary *tally_numbers; /* by a word of the group and the value */
	PackedTally *tallies;
	Size tallies_capacity;
	Code nempty; /* tallies without rows */

	GroupTotals totals; /* as if every group's leader were right */
	Code *doubtful;		/* numbers of rankings */
	Size ndoubtful;
	Size doubtful_capacity;
};

CodedRule
coded_rule_copy(Budget *budget, const CodedRule *rule)
{
	CodedRule copy = {rule->nlhs, budget_resize(budget, NULL, (rule->nlhs + 1) * sizeof(int)),
					  rule->rhs};

	for (int i = 0; i < rule->nlhs; i++)
		copy.lhs[i] = rule->lhs[i];
	return copy;
}

/* A left side that fits a word is looked up as one. */
static inline bool
has_short_key(const CodedRule *rule)
{
	return rule->nlhs * sizeof(Code) <= sizeof(uint64);
}

static inline uint64
pair_word(Code high, Code low)
{
	return (uint64) high << 32 | low;
}

/* The counter is freed with the budget at the latest. */
GroupCounter *
group_counter_create(Budget *budget, const CodedRule *rule, NullsReading nulls)
{
	GroupCounter *counter = budget_resize(budget, NULL, sizeof(GroupCounter));

	*counter = (GroupCounter){
		.budget = budget,
		.rule = coded_rule_copy(budget, rule),
		.left_nulls = nulls,
		.right_nulls = rule->rhs != NO_FIELD ? nulls : NULLS_DISTINCT,
		.key = MemoryContextAllocZero(budget->context, (rule->nlhs + 2) * sizeof(Code)),
		.tally_numbers = dictionary_create(budget, DICTIONARY_WORDS, NULL, NULL),
	};
	if (rule->nlhs != 1)
		counter->group_numbers = dictionary_create(
			budget, has_short_key(rule) ? DICTIONARY_WORDS : DICTIONARY_HASHED, NULL, NULL);
	return counter;
}

void
group_counter_free(GroupCounter *counter)
{
	if (counter->group_numbers != NULL)
		dictionary_free(counter->group_numbers);
	budget_resize(counter->budget, counter->group_of_code, 0);
	budget_resize(counter->budget, counter->code_of_group, 0);
	dictionary_free(counter->tally_numbers);
	budget_resize(counter->budget, counter->groups, 0);
	budget_resize(counter->budget, counter->rankings, 0);
	budget_resize(counter->budget, counter->tallies, 0);
	budget_resize(counter->budget, counter->doubtful, 0);
	pfree(counter->rule.lhs);
	pfree(counter->key);
	pfree(counter);
}

/*
 * Gives back the memory by which rows find their groups and tallies, which is at least four bytes
 * for each group, and eight for each tally of a mixed one.  They can then only be read by number.
 */
void
group_counter_freeze(GroupCounter *counter)
{
	if (counter->group_numbers != NULL)
		dictionary_freeze(counter->group_numbers);
	counter->group_of_code = budget_resize(counter->budget, counter->group_of_code, 0);
	counter->ncodes = 0;
	dictionary_freeze(counter->tally_numbers);
}

/* Gives the next number to the group of a single code. */
static Code
number_code(GroupCounter *counter, Code code)
{
	Code group = counter->ngroups + 1;
	Size known = counter->ncodes;

	counter->group_of_code = budget_reserve(counter->budget, counter->group_of_code,
											&counter->ncodes, (Size) code + 1, sizeof(Code));
	memset(counter->group_of_code + known, 0, (counter->ncodes - known) * sizeof(Code));
	counter->code_of_group =
		budget_reserve(counter->budget, counter->code_of_group, &counter->code_of_group_capacity,
					   (Size) group + 1, sizeof(Code));
	counter->code_of_group[group] = code;
	return counter->group_of_code[code] = group;
}

/* Returns NULL_CODE if the row belongs in no group, or if its group is new and not to be added. */
static inline Code
find_group(GroupCounter *counter, const Code *row, bool add)
{
	const CodedRule *rule = &counter->rule;

	for (int i = 0; i < rule->nlhs; i++)
	{
		counter->key[i] = row[rule->lhs[i]];
		if (counter->key[i] == NULL_CODE && counter->left_nulls != NULLS_EQUAL)
			return NULL_CODE;
	}
	if (rule->nlhs == 1)
	{
		Code code = counter->key[0];
		Code group = code < counter->ncodes ? counter->group_of_code[code] : NULL_CODE;

		return group == NULL_CODE && add ? number_code(counter, code) : group;
	}
	if (has_short_key(rule))
		return (add ? dictionary_code_word : dictionary_find_word)(
			counter->group_numbers, pair_word(counter->key[1], counter->key[0]));
	return (add ? dictionary_code_bytes : dictionary_find_bytes)(
		counter->group_numbers, (Image){(const char *) counter->key, rule->nlhs * sizeof(Code)});
}

static inline Code
right_side(const GroupCounter *counter, const Code *row)
{
	return counter->rule.rhs != NO_FIELD ? row[counter->rule.rhs] : NULL_CODE;
}

static inline bool
is_ignored(const GroupCounter *counter, Code value)
{
	return value == NULL_CODE && counter->right_nulls == NULLS_IGNORE;
}

/* How many of so many rows with a value can stay together. */
static inline int64
weight_of(const GroupCounter *counter, Code value, int64 rows)
{
	return value == NULL_CODE && counter->right_nulls == NULLS_DISTINCT ? Min(rows, 1) : rows;
}

static inline GroupTotals
totals_of(const Ranking *ranking)
{
	return (GroupTotals){ranking->rows - ranking->leading,
						 ranking->rows > ranking->leading ? ranking->rows : 0};
}

/* Adds a group's share to the totals, or with a sign of -1 takes it out. */
static inline void
account(GroupCounter *counter, const Ranking *ranking, int sign)
{
	GroupTotals share = totals_of(ranking);

	counter->totals.removals += sign * share.removals;
	counter->totals.violating_rows += sign * share.violating_rows;
}

/* Takes note of a value's present weight. */
static inline void
rank_value(Ranking *ranking, Code value, int64 weight)
{
	if (value != ranking->leader && weight > ranking->leading)
	{
		ranking->runner_up = Max(ranking->runner_up, ranking->leading);
		ranking->leader = value;
	}
	if (value == ranking->leader)
		ranking->leading = weight;
	else
		ranking->runner_up = Max(ranking->runner_up, weight);
}

/* Called before the ranking learns that a value's weight has fallen. */
static void
note_fall(GroupCounter *counter, Ranking *ranking, Code value, int64 old_weight, int64 weight)
{
	ranking->stale |=
		value == ranking->leader ? weight <= ranking->runner_up : old_weight == ranking->runner_up;
	if (value != ranking->leader || weight >= ranking->runner_up || ranking->listed)
		return;
	counter->doubtful =
		budget_reserve(counter->budget, counter->doubtful, &counter->doubtful_capacity,
					   counter->ndoubtful + 1, sizeof(Code));
	counter->doubtful[counter->ndoubtful++] = (Code) (ranking - counter->rankings);
	ranking->listed = true;
}

/* Has a mixed group's ranking follow a value that had so many rows before. */
static inline void
rank_change(GroupCounter *counter, Ranking *ranking, Code value, int64 before, int64 copies)
{
	int64 weight = weight_of(counter, value, before + copies);

	if (is_ignored(counter, value))
		return;
	if (copies < 0)
		note_fall(counter, ranking, value, weight_of(counter, value, before), weight);
	account(counter, ranking, -1);
	ranking->rows += copies;
	rank_value(ranking, value, weight);
	account(counter, ranking, 1);
}

/* That of a group whose only tally has a value and so many rows. */
static inline Ranking
sole_ranking(const GroupCounter *counter, Code value, int64 rows)
{
	Ranking ranking = {0};

	if (!is_ignored(counter, value))
	{
		ranking.rows = rows;
		rank_value(&ranking, value, weight_of(counter, value, rows));
	}
	return ranking;
}

static inline Ranking
ranking_of(const GroupCounter *counter, Code number)
{
	PackedGroup group = counter->groups[number];
	ValueTally tally;

	if (group.is_mixed)
		return counter->rankings[group.number];
	tally = group_counter_tally(counter, group.number);
	return sole_ranking(counter, tally.value, tally.rows);
}

static inline Code
find_tally(GroupCounter *counter, Code number, Code value)
{
	PackedGroup group = counter->groups[number];
	uint64 word = pair_word(number, value);

	if (group.is_mixed)
		return dictionary_find_word(counter->tally_numbers, word);
	return dictionary_word(counter->tally_numbers, group.number) == word ? group.number : NULL_CODE;
}

/* For a group that is about to get its second tally. */
static void
make_mixed(GroupCounter *counter, PackedGroup *group)
{
	ValueTally tally = group_counter_tally(counter, group->number);
	Ranking former = sole_ranking(counter, tally.value, tally.rows);
	Ranking *ranking;

	counter->rankings =
		budget_reserve(counter->budget, counter->rankings, &counter->rankings_capacity,
					   counter->nrankings + 1, sizeof(Ranking));
	dictionary_index_word(counter->tally_numbers, group->number);
	ranking = &counter->rankings[counter->nrankings];
	*ranking = (Ranking){.last_tally = group->number};
	*group = (PackedGroup){true, counter->nrankings++};
	account(counter, &former, -1);
	rank_change(counter, ranking, tally.value, 0, tally.rows);
}

static Code
add_tally(GroupCounter *counter, Code group, Code value)
{
	Code tally = dictionary_append_word(counter->tally_numbers, pair_word(group, value));
	Ranking *ranking;

	counter->tallies = budget_reserve(counter->budget, counter->tallies, &counter->tallies_capacity,
									  (Size) tally + 1, sizeof(PackedTally));
	counter->tallies[tally] = (PackedTally){0};
	counter->nempty++;

	/* A group begins with its first tally. */
	if (group > counter->ngroups)
	{
		counter->groups =
			budget_reserve(counter->budget, counter->groups, &counter->groups_capacity,
						   (Size) group + 1, sizeof(PackedGroup));
		counter->groups[++counter->ngroups] = (PackedGroup){false, tally};
		Assert(group == counter->ngroups);
		return tally;
	}
	if (!counter->groups[group].is_mixed)
		make_mixed(counter, &counter->groups[group]);
	dictionary_index_word(counter->tally_numbers, tally);
	ranking = &counter->rankings[counter->groups[group].number];
	counter->tallies[tally].previous = ranking->last_tally;
	ranking->last_tally = tally;
	return tally;
}

/* Adds copies of a row, or takes some away.  Returns its tally, or NULL_CODE if it has no group. */
Code
group_counter_add(GroupCounter *counter, const Code *row, int64 copies)
{
	Code number = find_group(counter, row, true);
	Code value = right_side(counter, row);
	PackedGroup group;
	Code tally;
	int64 before;

	if (number == NULL_CODE)
		return NULL_CODE;
	tally = number <= counter->ngroups ? find_tally(counter, number, value) : NULL_CODE;
	if (tally == NULL_CODE)
		tally = add_tally(counter, number, value);
	before = counter->tallies[tally].rows;
	counter->tallies[tally].rows = before + copies;
	counter->nempty += (before + copies == 0) - (before == 0);

	group = counter->groups[number];
	if (group.is_mixed)
		rank_change(counter, &counter->rankings[group.number], value, before, copies);
	else
	{
		Ranking former = sole_ranking(counter, value, before);
		Ranking present = sole_ranking(counter, value, before + copies);

		account(counter, &former, -1);
		account(counter, &present, 1);
	}
	return tally;
}

/* Returns a row's group, or NULL_CODE if it has none yet. */
Code
group_counter_find(GroupCounter *counter, const Code *row)
{
	return find_group(counter, row, false);
}

Code
group_counter_ngroups(const GroupCounter *counter)
{
	return counter->ngroups;
}

Code
group_counter_ntallies(const GroupCounter *counter)
{
	return dictionary_size(counter->tally_numbers);
}

/* A tally stays when its rows have gone. */
Code
group_counter_nempty(const GroupCounter *counter)
{
	return counter->nempty;
}

ValueTally
group_counter_tally(const GroupCounter *counter, Code tally)
{
	uint64 word = dictionary_word(counter->tally_numbers, tally);

	return (ValueTally){(Code) (word >> 32), (Code) word, counter->tallies[tally].rows,
						counter->tallies[tally].previous};
}

Code
group_counter_last_tally(const GroupCounter *counter, Code group)
{
	PackedGroup packed = counter->groups[group];

	return packed.is_mixed ? counter->rankings[packed.number].last_tally : packed.number;
}

/* Writes the codes of a tally's rows at the rule's positions. */
void
group_counter_load_row(const GroupCounter *counter, Code tally, Code *row)
{
	const CodedRule *rule = &counter->rule;
	ValueTally own = group_counter_tally(counter, tally);

	for (int i = 0; i < rule->nlhs; i++)
	{
		if (rule->nlhs == 1)
			row[rule->lhs[i]] = counter->code_of_group[own.group];
		else if (has_short_key(rule))
			row[rule->lhs[i]] =
				(Code) (dictionary_word(counter->group_numbers, own.group) >> 32 * i);
		else
			row[rule->lhs[i]] =
				((const Code *) dictionary_image(counter->group_numbers, own.group).bytes)[i];
	}
	if (rule->rhs != NO_FIELD)
		row[rule->rhs] = own.value;
}

/*
 * Ranks a group's values again.  If only the leader is wanted, the search ends at a value that
 * weighs as much as any can.  That keeps a large group of equally rare values cheap to follow.
 *
 * A monitor keeps its counter if it is cancelled while it publishes, so nothing changes until the
 * search has ended.
 */
static void
rank_group(GroupCounter *counter, Ranking *ranking, bool leader_only)
{
	int64 bound = Max(ranking->leading, ranking->runner_up);
	Code next = ranking->last_tally;
	Ranking fresh = *ranking;

	fresh.leader = NULL_CODE;
	fresh.leading = fresh.runner_up = 0;
	while (next != NULL_CODE && !(leader_only && fresh.leading == bound))
	{
		ValueTally tally = group_counter_tally(counter, next);

		CHECK_FOR_INTERRUPTS();
		Assert(tally.rows >= 0);
		if (!is_ignored(counter, tally.value))
			rank_value(&fresh, tally.value, weight_of(counter, tally.value, tally.rows));
		next = tally.previous;
	}
	fresh.stale = next != NULL_CODE;
	if (fresh.stale)
		fresh.runner_up = bound;
	account(counter, ranking, -1);
	*ranking = fresh;
	account(counter, ranking, 1);
}

GroupTotals
group_counter_totals(GroupCounter *counter)
{
	for (; counter->ndoubtful > 0; counter->ndoubtful--)
	{
		Ranking *ranking = &counter->rankings[counter->doubtful[counter->ndoubtful - 1]];

		if (ranking->runner_up > ranking->leading)
			rank_group(counter, ranking, true);
		ranking->listed = false;
	}
	return counter->totals;
}

GroupTotals
group_counter_group_totals(const GroupCounter *counter, Code group)
{
	Ranking ranking = ranking_of(counter, group);

	Assert(counter->ndoubtful == 0);
	return totals_of(&ranking);
}

/* Of the tallies that have a group's commonest values, returns the one that appeared first. */
Code
group_counter_leading_tally(const GroupCounter *counter, Code group)
{
	int64 leading = ranking_of(counter, group).leading;
	Code first = NULL_CODE;
	ValueTally tally;

	Assert(counter->ndoubtful == 0);
	for (Code next = group_counter_last_tally(counter, group); next != NULL_CODE;
		 next = tally.previous)
	{
		tally = group_counter_tally(counter, next);
		if (!is_ignored(counter, tally.value) &&
			weight_of(counter, tally.value, tally.rows) == leading)
			first = next;
	}
	return first;
}

int64
group_counter_rows_with(GroupCounter *counter, Code group, Code value)
{
	Code tally = group != NULL_CODE ? find_tally(counter, group, value) : NULL_CODE;

	return tally != NULL_CODE ? counter->tallies[tally].rows : 0;
}

static inline Vote
vote_of(GroupCounter *counter, Code number, int64 alike)
{
	PackedGroup group = counter->groups[number];
	Ranking ranking;

	if (group.is_mixed && counter->rankings[group.number].stale)
		rank_group(counter, &counter->rankings[group.number], false);
	ranking = ranking_of(counter, number);
	return (Vote){number, ranking.leader, ranking.leading, ranking.runner_up, ranking.rows, alike};
}

/* The vote as a row sees it, which need not be one that is counted. */
Vote
group_counter_vote(GroupCounter *counter, const Code *row)
{
	Code group = find_group(counter, row, false);
	Code value = right_side(counter, row);
	Vote vote;

	if (group == NULL_CODE)
		return (Vote){0};
	vote = vote_of(counter, group, 0);
	vote.alike = value == vote.leader && value != NULL_CODE
					 ? vote.leading
					 : group_counter_rows_with(counter, group, value);
	return vote;
}

/* The vote as the rows of one tally see it. */
Vote
group_counter_tally_vote(GroupCounter *counter, Code tally)
{
	ValueTally own = group_counter_tally(counter, tally);

	return vote_of(counter, own.group, own.rows);
}

/* Visits each tally that has rows, those of NULLs included. */
void
group_counter_visit(GroupCounter *counter, VoteVisitor visit, void *arg)
{
	Code ntallies = group_counter_ntallies(counter);

	for (Code number = 1; number <= ntallies; number++)
	{
		ValueTally tally = group_counter_tally(counter, number);
		Vote vote = vote_of(counter, tally.group, tally.rows);

		if (number % WORK_PIECE == 0)
			budget_poll(counter->budget);
		if (tally.rows > 0)
			visit(arg, tally.value, &vote);
	}
}
