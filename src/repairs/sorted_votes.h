/*
 * sorted_votes.h
 *	  The votes under a rule as paged arrays, for rule_votes.c.
 */
#ifndef COD3_SORTED_VOTES_H
#define COD3_SORTED_VOTES_H

#include "repairs/coded_table.h"

typedef struct SortedVotes SortedVotes;

extern SortedVotes *sorted_votes_create(CodedTable *table, const CodedRule *rule,
										PagedArray *conflicts);
extern void sorted_votes_note_groups(const SortedVotes *votes, PagedArray *groups);
extern Code sorted_votes_ngroups(const SortedVotes *votes);
extern Vote sorted_votes_vote(const SortedVotes *votes, const Code *row);
extern int64 sorted_votes_rows_with(const SortedVotes *votes, Code group, Code value);
extern void sorted_votes_visit(const SortedVotes *votes, VoteVisitor visit, void *arg);

/* Does a row with this value break the rule?  In a tie, all do. */
static inline bool
is_in_conflict(Code value, const Vote *vote)
{
	return vote->leading > 0 && (value != vote->leader || !vote_is_decided(vote));
}

#endif
