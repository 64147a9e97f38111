/*
 * orphan_spill.c
 *	  Finishes counting a foreign key's orphans in temporary files, when its values are too many.
 *
 * The counter's values are handed over as the tallies of a dependency.  Its left side has a field
 * for each part of the key.  Its right side is NULL for the parent's rows, and a period for the
 * child's.  So the orphans are the rows of the groups that have no NULL.
 */
#include "compat.h"

#include "catalog/pg_type.h"

#include "references/orphan_spill.h"

#define NO_PERIOD (-1)

/* The counter must have been made to spill.  This is freed with its budget. */
OrphanSpill *
orphan_spill_create(OrphanCounter *counter, bool will_list)
{
	OrphanSpill *spill = budget_resize(counter->budget, NULL, sizeof(OrphanSpill));

	*spill = (OrphanSpill){counter, will_list, .period = NO_PERIOD};
	return spill;
}

/* A part that is compared by its type goes as its value, since codes do not last. */
static GroupSpill *
create_groups(const OrphanSpill *spill)
{
	const OrphanCounter *counter = spill->counter;
	int size = counter->ends->size;
	TallyShape shape = {{size, palloc(size * sizeof(int)), size},
						NULLS_EQUAL,
						size + 1,
						palloc((size + 1) * sizeof(Coder *))};

	for (int i = 0; i < size; i++)
	{
		Coder *coder = counter->ends->parts[i].compared.coder;

		shape.rule.lhs[i] = i;
		shape.models[i] =
			coder != NULL ? coder : coder_for_type(counter->values_budget, BYTEAOID, InvalidOid);
	}
	shape.models[size] = coder_for_type(counter->values_budget, INT8OID, InvalidOid);
	return group_spill_create(counter->budget, counter->values_budget, &shape, spill->will_list);
}

static void
hand_over_values(OrphanSpill *spill)
{
	OrphanCounter *counter = spill->counter;
	const KeyEnd *end = &counter->ends[SIDE_CHILD];
	ValueImage *values = palloc((end->size + 1) * sizeof(ValueImage));
	Image *parts = palloc(end->size * sizeof(Image));
	uint64 *words = palloc(end->size * sizeof(uint64));
	int64 period = spill->period;

	if (spill->groups == NULL)
		spill->groups = create_groups(spill);
	for (Code code = 1; code <= dictionary_size(counter->values); code++)
	{
		const ValueCopies *value = &counter->counts[code];
		KeySide side = value_is_lost(value) ? SIDE_CHILD : SIDE_PARENT;

		key_end_split_bytes(end, dictionary_image(counter->values, code), parts);
		for (int i = 0; i < end->size; i++)
		{
			const Coder *coder = end->parts[i].compared.coder;
			int32 own;

			values[i] = coder != NULL && comparison_small_integer(parts[i], &own)
							? coder_image(coder, (Code) own, &words[i])
							: (ValueImage){EQUAL_BYTES, parts[i]};
		}
		values[end->size] = (ValueImage){
			EQUAL_BITS, {side == SIDE_CHILD ? (char *) &period : NULL, sizeof(period)}};
		group_spill_add(spill->groups, &(Tally){value->copies[side], .values = values});
	}
	orphan_counter_clear(counter);
	spill->size_seen = counter->values_budget->context->mem_allocated;
}

/* To be called after each row that the counter gets.  This may leak memory. */
void
orphan_spill_make_room(OrphanSpill *spill)
{
	const Budget *own = spill->counter->values_budget;

	if (budget_has_grown(own, &spill->size_seen) && counts_must_spill(own, spill->groups))
		hand_over_values(spill);
}

/*
 * For a caller that reads the parent first, and wants to know when orphans came.  Once values have
 * spilled, the orphans among the child's next rows will be added to an element of the array.
 */
void
orphan_spill_enter_period(OrphanSpill *spill, int64 *by_period, int period)
{
	Assert(has_spilled(spill));
	if (period == spill->period)
		return;
	hand_over_values(spill);
	spill->by_period = by_period;
	spill->period = period;
}

static int64
count_orphans_of_value(void *arg, TallyTable *table, Code group)
{
	const OrphanSpill *spill = arg;
	const Dictionary *periods = coder_dictionary(table->coders[table->shape->rule.rhs]);
	int64 orphans = 0;
	ValueTally tally;

	if (group_counter_rows_with(table->counter, group, NULL_CODE) > 0)
		return UNRANKED;
	for (Code next = group_counter_last_tally(table->counter, group); next != NULL_CODE;
		 next = tally.previous)
	{
		int64 period;

		tally = group_counter_tally(table->counter, next);
		period = (int64) dictionary_word(periods, tally.value);
		if (period != NO_PERIOD)
			spill->by_period[period] += tally.rows;
		orphans += tally.rows;
	}
	spill->counter->orphans += orphans;
	return orphans;
}

/* After the last row of both tables, sets the counter's number of orphans right. */
void
orphan_spill_count(OrphanSpill *spill)
{
	if (!has_spilled(spill) || spill->is_counted)
		return;
	hand_over_values(spill);
	spill->counter->orphans = 0;
	group_spill_count(spill->groups, count_orphans_of_value, spill);
	spill->is_counted = true;
	if (!spill->will_list)
		orphan_spill_close(spill);
}

typedef struct SpilledOrphans
{
	const KeyEnd *end;
	OrphanVisitor visit;
	void *arg;
} SpilledOrphans;

/* Without periods, an orphan's group has one tally. */
static void
visit_group(void *arg, TallyTable *table, Code group)
{
	const SpilledOrphans *orphans = arg;
	const Tally *tally = tally_table_get(table, group_counter_last_tally(table->counter, group));
	ComparedValue *value = palloc0(orphans->end->size * sizeof(ComparedValue));

	for (int i = 0; i < orphans->end->size; i++)
	{
		const ComparedField *field = &orphans->end->parts[i].compared;

		if (table->codes[i] == NULL_CODE)
			continue;
		if (field->coder != NULL)
			value[i].text = coder_text(table->coders[i], table->codes[i], &value[i].is_json);
		else
			value[i] = comparison_read_value(field, tally->values[i].image);
	}
	orphans->visit(orphans->arg, value, tally->rows);
}

/* Visits the value with the most orphans first, and then the one that appeared first. */
void
orphan_spill_list(OrphanSpill *spill, OrphanVisitor visit, void *arg)
{
	Assert(spill->is_counted && spill->by_period == NULL);
	group_spill_list(spill->groups, visit_group,
					 &(SpilledOrphans){&spill->counter->ends[SIDE_CHILD], visit, arg});
	orphan_spill_close(spill);
}

void
orphan_spill_close(OrphanSpill *spill)
{
	if (has_spilled(spill))
		group_spill_close(spill->groups);
	spill->groups = NULL;
}
