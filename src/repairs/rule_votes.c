/*
 * rule_votes.c
 *	  How the rows of each group of a rule vote, for any number of groups.  NULLs abstain.
 *
 * The votes are in a GroupCounter if that fits, as a monitor's always does, and else they are
 * counted by sorting (sorted_votes.c).
 */
#include "compat.h"

#include "repairs/rule_votes.h"
#include "repairs/sorted_votes.h"

/* The most that a counter takes at once as it grows, for each tally and each code on the left. */
#define BYTES_PER_TALLY 64
#define BYTES_PER_CODE 8

static void
load_row(const CodedTable *table, const CodedRule *rule, RowId number, Code *row)
{
	for (int i = 0; i < rule->nlhs; i++)
		row[rule->lhs[i]] = coded_table_code(table, rule->lhs[i], number);
	row[rule->rhs] = coded_table_code(table, rule->rhs, number);
}

/* Notes each row's tally.  Returns false as soon as the counter might not fit. */
static bool
count_in_memory(GroupCounter *counter, CodedTable *table, const CodedRule *rule,
				PagedArray *tallies)
{
	Code row[MAX_FIELDS];
	Code ntallies = 0;
	Size granted = 0;

	for (RowId number = 0; number < table->columns.nrows; number++)
	{
		Size needed = (ntallies + (Size) 1) * BYTES_PER_TALLY;
		Code tally;

		load_row(table, rule, number, row);
		if (rule->nlhs == 1)
			needed += (Size) row[rule->lhs[0]] * BYTES_PER_CODE;
		if (needed > granted)
		{
			granted = needed + needed / 8;
			if (!pager_make_room(table->pager, granted))
				return false;
		}
		tally = group_counter_add(counter, row, 1);
		ntallies = Max(ntallies, tally);
		paged_append_word(tallies, tally);
		spend(&table->runtime, 40);
	}
	return true;
}

static void
list_conflicts(GroupCounter *counter, CodedTable *table, int rhs, PagedArray *tallies,
			   PagedArray *conflicts)
{
	for (RowId row = 0; row < table->columns.nrows; row++)
	{
		Code tally = paged_word(tallies, row);
		Vote vote;

		spend(&table->runtime, 8);
		if (tally == NULL_CODE)
			continue;
		vote = group_counter_tally_vote(counter, tally);
		if (is_in_conflict(coded_table_code(table, rhs, row), &vote))
			paged_append_pair(conflicts, row, vote_is_decided(&vote));
	}
}

/*
 * Counts a table's rows.  The votes last as long as the budget, and so must the rule.  Unless
 * "conflicts" is NULL, it gets a WordPair for each row in conflict, in no set order: the row, and
 * whether its group's vote is decided.
 */
RuleVotes
rule_votes_count(Budget *budget, CodedTable *table, const CodedRule *rule, PagedArray *conflicts)
{
	GroupCounter *counter = group_counter_create(budget, rule, NULLS_IGNORE);
	PagedArray *tallies = paged_array_create(table->pager, sizeof(Code), 0);
	bool fits = count_in_memory(counter, table, rule, tallies);

	if (fits && conflicts != NULL)
		list_conflicts(counter, table, rule->rhs, tallies, conflicts);
	paged_array_free(tallies);
	if (fits)
		return (RuleVotes){rule, counter};
	group_counter_free(counter);
	return (RuleVotes){rule, .sorted = sorted_votes_create(table, rule, conflicts)};
}

/* Returns the group of each row of the table that was counted.  The caller frees that. */
PagedArray *
rule_votes_groups(const RuleVotes *votes, CodedTable *table)
{
	PagedArray *groups = paged_array_create(table->pager, sizeof(Code), table->columns.nrows);
	Code row[MAX_FIELDS];

	if (votes->sorted != NULL)
	{
		sorted_votes_note_groups(votes->sorted, groups);
		return groups;
	}
	for (RowId number = 0; number < table->columns.nrows; number++)
	{
		load_row(table, votes->rule, number, row);
		paged_set_word(groups, number, group_counter_vote(votes->counter, row).group);
		spend(&table->runtime, 40);
	}
	return groups;
}

Code
rule_votes_ngroups(const RuleVotes *votes)
{
	return votes->sorted != NULL ? sorted_votes_ngroups(votes->sorted)
								 : group_counter_ngroups(votes->counter);
}

Vote
rule_votes_vote(const RuleVotes *votes, const Code *row)
{
	return votes->sorted != NULL ? sorted_votes_vote(votes->sorted, row)
								 : group_counter_vote(votes->counter, row);
}

int64
rule_votes_rows_with(const RuleVotes *votes, Code group, Code value)
{
	return votes->sorted != NULL ? sorted_votes_rows_with(votes->sorted, group, value)
								 : group_counter_rows_with(votes->counter, group, value);
}

void
rule_votes_visit(const RuleVotes *votes, VoteVisitor visit, void *arg)
{
	if (votes->sorted != NULL)
		sorted_votes_visit(votes->sorted, visit, arg);
	else
		group_counter_visit(votes->counter, visit, arg);
}
