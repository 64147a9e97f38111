/*
 * kind_keys.c
 *	  Finds the keys of each kind of row, in a table that holds several.
 *
 * A table of documents often holds customers and orders side by side, with a field such as "type"
 * to tell them apart.  That field is known by its counts: for its labels, there are other fields
 * that just as many rows have.  Each kind is then a target like a table, under its label.
 *
 * schema/kinds.c judges by the rows themselves, and so also sees kinds that share all their fields
 * with others.  It cannot serve here: a monitor must give the same references as a call, and it
 * keeps only the counts of each field.
 */
#include "compat.h"

#include "references/kind_keys.h"
#include "references/reference_weights.h"

/* No more than are sampled, so that all of a field's labels are known. */
#define MAX_LABELS 64
StaticAssertDecl(MAX_LABELS <= MAX_SAMPLED_VALUES, "labels must all be sampled");

/* Has it a few short values that repeat? */
bool
holds_labels(const Attribute *attribute)
{
	const SketchSummary *summary = &attribute->summary;

	if (summary->nvalues == 0 || summary->distinct > MAX_LABELS ||
		summary->distinct * 2 > (double) attribute->nvalues)
		return false;
	for (int i = 0; i < summary->nvalues; i++)
		if (summary->values[i].text == NULL && !summary->values[i].is_integer)
			return false;
	return true;
}

const char *
label_text(const SampledValue *label)
{
	return label->text != NULL ? label->text : psprintf("%lld", (long long) label->integer);
}

static bool
may_be_only_in(const Attribute *attribute, const SampledValue *label)
{
	return attribute->field->base.rows == label->count;
}

/* How many of its labels have a field of their own. */
static int
count_kinds(const Attribute *labels)
{
	int count = 0;

	for (int i = 0; i < labels->summary.nvalues; i++)
	{
		bool found = false;
		ListCell *cell;

		foreach(cell, labels->collection->attributes)
			found |= may_be_only_in(lfirst(cell), &labels->summary.values[i]);
		count += found;
	}
	return count;
}

/* The field that tells the most kinds apart, if at least half of its labels are kinds. */
static Attribute *
guess_discriminator(const Collection *collection)
{
	Attribute *best = NULL;
	int most = 0;
	ListCell *cell;

	foreach(cell, collection->attributes)
	{
		Attribute *attribute = lfirst(cell);
		int count;

		if (attribute->family != FAMILY_TEXT || attribute->field->group != NULL ||
			attribute->summary.distinct < 2 || !holds_labels(attribute) ||
			shape_support(collection->shape, attribute->field) < MIN_CONSTANT_SHARE)
			continue;
		budget_poll(collection->budget);
		count = count_kinds(attribute);
		if (count > most && count * 2 >= attribute->summary.distinct)
		{
			best = attribute;
			most = count;
		}
	}
	return best;
}

/*
 * A kind's key is unique and only in that kind, or else is named as its key, as "id" and
 * customer_id are.  Whether the second is unique within the kind shows when it is measured.
 */
static void
add_key_of_kind(Vocabulary *vocabulary, Attribute *part, Subset kind, const Words *name,
				const SampledValue *label)
{
	bool is_owned = part->naming.role != ROLE_CONTENT &&
					name_ownership(vocabulary, &part->naming, name) >= MIN_OWN_NAME;
	bool is_alone = may_be_only_in(part, label) && part->summary.uniqueness >= NEARLY_UNIQUE &&
					part->key == NULL && label->count >= MIN_SIGNIFICANT_ROWS &&
					field_has_key_type(part->field);
	Key *key;

	if (!is_alone && !(is_owned && part->nvalues >= label->count &&
					   part->summary.distinct * ESTIMATE_SLACK >= (double) label->count))
		return;
	key = collection_add_key(part->collection, &part, 1);
	key->name = *name;
	key->is_of_kind = true;
	key->label = kind.text;
	key->owned = key->primary = key->selected = is_owned;
	if (!is_alone)
		key->subset = kind;
}

void
add_keys_of_kinds(Vocabulary *vocabulary, Collection *collection)
{
	Attribute *discriminator = guess_discriminator(collection);

	for (int i = 0; discriminator != NULL && i < discriminator->summary.nvalues; i++)
	{
		const SampledValue *label = &discriminator->summary.values[i];
		Subset kind = {discriminator, SUBSET_EQUAL, label_text(label)};
		Words name = name_table(vocabulary, kind.text);
		ListCell *cell;

		foreach(cell, collection->attributes)
		{
			Attribute *part = lfirst(cell);

			if (part->plausible && part->field->group == NULL && part != discriminator)
				add_key_of_kind(vocabulary, part, kind, &name, label);
		}
	}
}
