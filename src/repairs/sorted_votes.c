/*
 * sorted_votes.c
 *	  The votes under a rule as paged arrays, for rule_votes.c.
 *
 * The rows are sorted by their left sides and then their right sides, so that each group and each
 * tally is a run, however long.  A group is found by the first code of its left side, and then by
 * a binary search.  The votes are those of a GroupCounter that got the rows in their order: of
 * several commonest values, the leader is the one that was first to have so many rows.
 */
#include "compat.h"

#include "repairs/sorted_votes.h"

/* In memory, a group's key has only as many codes as the left side. */
typedef struct SortedGroup
{
	Code leader;
	uint32 leading;
	uint32 runner_up;
	uint32 rows;
	uint32 end; /* the place after its last tally */
	Code key[MAX_FIELDS];
} SortedGroup;

struct SortedVotes
{
	const CodedRule *rule;
	PagedArray *groups;	 /* by number, from 1; the one before those has only zeros */
	PagedArray *firsts;	 /* by code: the first group whose key begins with it or a higher one */
	PagedArray *tallies; /* pairs of a value and its rows */
	PagedArray *rows;	 /* in the order of their tallies */
};

static inline const SortedGroup *
group_at(const SortedVotes *votes, Code number)
{
	return paged_get(votes->groups, number);
}

Code
sorted_votes_ngroups(const SortedVotes *votes)
{
	return (Code) votes->groups->count - 1;
}

static Vote
vote_of(const SortedVotes *votes, Code number)
{
	const SortedGroup *group = group_at(votes, number);

	return (Vote){number, group->leader, group->leading, group->runner_up, group->rows};
}

/* Each record has the codes of a left side, that of the right side, and the row. */
static PagedArray *
sort_rows(CodedTable *table, const CodedRule *rule)
{
	PagedArray *records = paged_array_create(table->pager, (rule->nlhs + 2) * sizeof(Code), 0);
	Code record[MAX_FIELDS + 2];

	for (RowId row = 0; row < table->columns.nrows; row++)
	{
		bool has_group = true;

		for (int i = 0; i < rule->nlhs; i++)
		{
			record[i] = coded_table_code(table, rule->lhs[i], row);
			has_group &= record[i] != NULL_CODE;
		}
		record[rule->nlhs] = coded_table_code(table, rule->rhs, row);
		record[rule->nlhs + 1] = row;
		if (has_group)
			memcpy(paged_append(records), record, records->element_size);
		spend(&table->runtime, 10);
	}
	for (int word = rule->nlhs; word >= 0; word--)
		records = paged_sort(records, word);
	return records;
}

static inline int
compare_keys(const Code *a, const Code *b, int length)
{
	for (int i = 0; i < length; i++)
		if (a[i] != b[i])
			return a[i] < b[i] ? -1 : 1;
	return 0;
}

/* Counts the records from "start" on that have a key and the value of the first, as one tally. */
static WordPair
add_tally(SortedVotes *votes, PagedArray *records, Size start, const Code *key)
{
	int nlhs = votes->rule->nlhs;
	WordPair tally = {((const Code *) paged_get(records, start))[nlhs], 0};

	for (Size place = start; place < records->count; place++, tally.value++)
	{
		const Code *record = paged_get(records, place);

		if (record[nlhs] != tally.key || compare_keys(record, key, nlhs) != 0)
			break;
		paged_append_word(votes->rows, record[nlhs + 1]);
	}
	paged_append_pair(votes->tallies, tally.key, tally.value);
	return tally;
}

/* Counts the group that begins at a record, and returns the place after it. */
static Size
add_group(SortedVotes *votes, PagedArray *records, Size place)
{
	int nlhs = votes->rule->nlhs;
	RowId leads_from = 0; /* the leader's last row */
	SortedGroup group;

	memset(&group, 0, offsetof(SortedGroup, key));
	memcpy(group.key, paged_get(records, place), nlhs * sizeof(Code));
	while (place < records->count && compare_keys(paged_get(records, place), group.key, nlhs) == 0)
	{
		WordPair tally = add_tally(votes, records, place, group.key);
		uint32 rows = tally.value;
		RowId last;

		place += rows;
		if (tally.key == NULL_CODE)
			continue;
		last = paged_word(votes->rows, place - 1);
		group.rows += rows;
		group.runner_up = Max(group.runner_up, Min(rows, group.leading));
		if (rows > group.leading || (rows == group.leading && last < leads_from))
		{
			group.leader = tally.key;
			group.leading = rows;
			leads_from = last;
		}
	}
	group.end = (uint32) votes->tallies->count;
	while (nlhs > 0 && votes->firsts->count <= group.key[0])
		paged_append_word(votes->firsts, (Code) votes->groups->count);
	memcpy(paged_append(votes->groups), &group, votes->groups->element_size);
	return place;
}

/* Visits each tally, in order. */
void
sorted_votes_visit(const SortedVotes *votes, VoteVisitor visit, void *arg)
{
	Size place = 0;

	for (Code number = 1; number < votes->groups->count; number++)
	{
		Vote vote = vote_of(votes, number);

		for (Size end = group_at(votes, number)->end; place < end; place++)
		{
			WordPair tally = paged_pair(votes->tallies, place);

			if (place % WORK_PIECE == 0)
				budget_poll(votes->groups->pager->budget);
			vote.alike = tally.value;
			visit(arg, tally.key, &vote);
		}
	}
}

/* Follows the rows along as the tallies are visited, to make pairs of a row and something. */
typedef struct RowLister
{
	PagedArray *rows;
	Size place;
	PagedArray *pairs;
} RowLister;

static void
list_rows(RowLister *lister, int64 count, uint32 value)
{
	for (int64 i = 0; i < count; i++)
		paged_append_pair(lister->pairs, paged_word(lister->rows, lister->place++), value);
}

static void
list_conflicts(void *arg, Code value, const Vote *vote)
{
	RowLister *lister = arg;

	if (is_in_conflict(value, vote))
		list_rows(lister, vote->alike, vote_is_decided(vote));
	else
		lister->place += vote->alike;
}

static void
list_groups(void *arg, Code value, const Vote *vote)
{
	list_rows(arg, vote->alike, vote->group);
}

/* Writes into an array by row the group of each row that has one. */
void
sorted_votes_note_groups(const SortedVotes *votes, PagedArray *groups)
{
	RowLister lister = {votes->rows, 0, paged_array_create(groups->pager, sizeof(WordPair), 0)};

	sorted_votes_visit(votes, list_groups, &lister);
	paged_scatter(groups, lister.pairs);
}

/* See rule_votes_count.  The votes are freed with the table's pager. */
SortedVotes *
sorted_votes_create(CodedTable *table, const CodedRule *rule, PagedArray *conflicts)
{
	Pager *pager = table->pager;
	SortedVotes *votes = budget_resize(pager->budget, NULL, sizeof(SortedVotes));
	PagedArray *records = sort_rows(table, rule);

	*votes = (SortedVotes){
		rule, paged_array_create(pager, offsetof(SortedGroup, key) + rule->nlhs * sizeof(Code), 1),
		paged_array_create(pager, sizeof(Code), 0), paged_array_create(pager, sizeof(WordPair), 0),
		paged_array_create(pager, sizeof(RowId), 0)};
	for (Size place = 0; place < records->count; spend(&table->runtime, 40))
		place = add_group(votes, records, place);
	paged_append_word(votes->firsts, (Code) votes->groups->count);
	paged_array_free(records);
	if (conflicts != NULL)
		sorted_votes_visit(votes, list_conflicts, &(RowLister){votes->rows, 0, conflicts});
	return votes;
}

static Code
find_group(const SortedVotes *votes, const Code *row)
{
	const CodedRule *rule = votes->rule;
	Code key[MAX_FIELDS];
	Code low;
	Code high;

	if (rule->nlhs == 0)
		return sorted_votes_ngroups(votes);
	for (int i = 0; i < rule->nlhs; i++)
		key[i] = row[rule->lhs[i]];
	if (row[rule->lhs[0]] + (Size) 1 >= votes->firsts->count)
		return NULL_CODE;
	low = paged_word(votes->firsts, row[rule->lhs[0]]);
	high = paged_word(votes->firsts, row[rule->lhs[0]] + (Size) 1);
	while (low < high)
	{
		Code middle = low + (high - low) / 2;
		int order = compare_keys(group_at(votes, middle)->key, key, rule->nlhs);

		if (order == 0)
			return middle;
		if (order < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return NULL_CODE;
}

int64
sorted_votes_rows_with(const SortedVotes *votes, Code group, Code value)
{
	Size low = group != NULL_CODE ? group_at(votes, group - 1)->end : 0;
	Size high = group_at(votes, group)->end;

	while (low < high)
	{
		Size middle = low + (high - low) / 2;
		WordPair tally = paged_pair(votes->tallies, middle);

		if (tally.key == value)
			return tally.value;
		if (tally.key < value)
			low = middle + 1;
		else
			high = middle;
	}
	return 0;
}

Vote
sorted_votes_vote(const SortedVotes *votes, const Code *row)
{
	Code value = row[votes->rule->rhs];
	Vote vote = vote_of(votes, find_group(votes, row));

	vote.alike = value == vote.leader && value != NULL_CODE
					 ? vote.leading
					 : sorted_votes_rows_with(votes, vote.group, value);
	return vote;
}
