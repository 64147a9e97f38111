/*
 * key_fields.c
 *	  The coded fields from which identifiers are made.
 */
#include "compat.h"

#include "schema/key_fields.h"

/* The same rows, with these fields in place of the others.  No codes are copied. */
KeyFields
key_fields_subset(const KeyFields *all, List *fields)
{
	CodedColumn *columns = palloc((list_length(fields) + 1) * sizeof(CodedColumn));
	KeyFields subset = {all->request, fields, all->group};

	subset.request.columns = columns;
	subset.request.ncolumns = list_length(fields);
	for (int column = 0; column < list_length(fields); column++)
		columns[column] = key_field(&subset, column)->coded;
	return subset;
}

/* Scores a combination of the fields.  "facts" has what the caller knows beyond its counts. */
Identifier *
key_fields_identifier(const KeyFields *fields, const Combination *combination,
					  const Identifier *facts)
{
	Identifier *identifier = budget_resize(fields->request.budget, NULL, sizeof(Identifier));
	const Naming *namings[INDEX_MAX_KEYS];
	double distinct[INDEX_MAX_KEYS];

	budget_poll(fields->request.budget);
	*identifier = *facts;
	identifier->size = combination->size;
	identifier->group = fields->group;
	identifier->rows = combination->rows;
	identifier->duplicates = combination->duplicates;
	identifier->expected_pairs = combination->expected_pairs;
	for (int i = 0; i < combination->size; i++)
	{
		const KeyField *part = key_field(fields, combination->columns[i]);

		identifier->fields[i] = part->field;
		namings[i] = &part->naming;
		distinct[i] = part->coded.ncodes;
	}
	identifier_score(identifier, namings, distinct);
	return identifier;
}

bool
identifier_has_field(const Identifier *identifier, const Field *field)
{
	for (int i = 0; i < identifier->size; i++)
		if (identifier->fields[i] == field)
			return true;
	return false;
}
