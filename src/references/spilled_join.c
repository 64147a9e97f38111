/*
 * spilled_join.c
 *	  Matches the values of references with a key that is far too large for memory.
 *
 * The values are counted as the tallies of a dependency, whose left side has a field for each part
 * of the key.  Its right side is NULL for the key's own values, and else the number of the probe.
 */
#include "compat.h"

#include "catalog/pg_type.h"

#include "references/spilled_join.h"
#include "rules/group_spill.h"

static GroupSpill *
create_groups(Budget *budget, const Projection *key)
{
	Budget *models = budget_within(budget);
	TallyShape shape = {{key->size, (int[INDEX_MAX_KEYS]){0}, key->size},
						NULLS_EQUAL,
						key->size + 1,
						(Coder * [INDEX_MAX_KEYS + 1]){0}};
	GroupSpill *groups;

	for (int i = 0; i < key->size; i++)
	{
		shape.rule.lhs[i] = i;
		shape.models[i] = key->fields[i].is_uncoded ? key->fields[i].coder
													: coder_for_type(models, BYTEAOID, InvalidOid);
	}
	shape.models[key->size] = coder_for_type(models, INT8OID, InvalidOid);
	groups = group_spill_create(budget, models, &shape, false);
	budget_release(models);
	return groups;
}

/* "probe" points to its number, or is NULL for the key. */
static void
add_values(GroupSpill *groups, const Projection *key, RecordSpool *spool, const int64 *probe)
{
	ValueImage values[INDEX_MAX_KEYS + 1];
	Image parts[INDEX_MAX_KEYS];
	Image value;

	for (int i = 0; i < key->size; i++)
		values[i].method = coder_equality(group_spill_shape(groups)->models[i])->method;
	values[key->size] = (ValueImage){EQUAL_BITS, {(const char *) probe, sizeof(*probe)}};
	for (RecordCursor cursor = record_cursor_begin(spool);
		 record_cursor_read(&cursor, &value.bytes, &value.length);)
	{
		projection_split_value(key, value, parts);
		for (int i = 0; i < key->size; i++)
			values[i].image = parts[i];
		group_spill_add(groups, &(Tally){1, .values = values});
	}
}

static int64
count_matches(void *arg, TallyTable *table, Code group)
{
	KeyJoin *join = arg;
	const Dictionary *numbers = coder_dictionary(table->coders[table->shape->rule.rhs]);
	ValueTally tally;

	if (group_counter_rows_with(table->counter, group, NULL_CODE) == 0)
		return UNRANKED;
	join->distinct++;
	for (Code next = group_counter_last_tally(table->counter, group); next != NULL_CODE;
		 next = tally.previous)
	{
		JoinProbe *probe;

		tally = group_counter_tally(table->counter, next);
		if (tally.value == NULL_CODE)
			continue;
		probe = list_nth(join->probes, (int) dictionary_word(numbers, tally.value));
		probe->matches += tally.rows;
		probe->distinct_matches++;
	}
	return UNRANKED;
}

/* Sets the key's distinct values and the matches of its probes. */
void
join_in_files(Budget *budget, KeyJoin *join)
{
	GroupSpill *groups = create_groups(budget, &join->projection);

	add_values(groups, &join->projection, join->spool, NULL);
	for (int64 number = 0; number < list_length(join->probes); number++)
	{
		const JoinProbe *probe = list_nth(join->probes, (int) number);

		if (probe->spool != NULL)
			add_values(groups, &join->projection, probe->spool, &number);
	}
	group_spill_count(groups, count_matches, join);
	group_spill_close(groups);
}
