/*
 * format_choice.c
 *	  What the choosers of a field's format share.
 */
#include "compat.h"

#include "fields/format_choice.h"

/* Counts the values under a format.  Returns whether nearly all fit, placeholders aside. */
bool
try_format(const FormatChoice *choice, FieldFormat *format)
{
	format->values = format->placeholders = format->misfits = 0;
	format->is_hidden = false;
	for (int i = 0; i < choice->tally->nentries; i++)
	{
		Spelling spelling = choice->tally->entries[i].spelling;
		int64 count = choice->tally->entries[i].count;
		ValueFit verdict = format_verdict(format, spelling);

		if (verdict == READ_PLACEHOLDER)
			format->placeholders += count;
		else if (verdict == READ_MISFIT)
			format->misfits += count;
		else
		{
			format->values += count;
			format->is_hidden |=
				format->type != HIDDEN_NONE &&
				(!(spelling.traits & SPELLED_NATIVE) || is_time_type(format->type));
		}
	}
	return nearly_all(format->values, format->values + format->misfits);
}
