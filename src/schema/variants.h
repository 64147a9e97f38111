/*
 * variants.h
 *	  The forms of a field's values other than their first, as 1.50 is after 1.5.
 */
#ifndef COD3_VARIANTS_H
#define COD3_VARIANTS_H

#include "fields/coder.h"
#include "fields/spelling_tally.h"

typedef struct Variant
{
	int64 copies;
	Spelling spelling;
	Code value;
} Variant;

/* The caller sets the first two members, and leaves the others zero. */
typedef struct Variants
{
	Budget *budget;
	Coder *coder; /* has the first forms */

	/* NULL until there is a variant.  A form is its image and then a byte for its method. */
	Dictionary *forms;
	Variant *items; /* by number, which is the code of the form */
	Size capacity;
} Variants;

extern Variant *variants_enter(Variants *variants, Code code, ValueImage form, bool *is_new);
extern Code *variants_find_commonest(const Variants *variants, int64 *copies, Size ncodes);
extern void variants_mark_values(const Variants *variants, Code *marks);
extern void variants_compact(Variants *variants, const Code *new_codes);
extern void variants_free(Variants *variants);

static inline Code
variants_count(const Variants *variants)
{
	return variants->forms != NULL ? dictionary_size(variants->forms) : 0;
}

/* A variant of a value, or with NULL_CODE its first form.  The image may point to "space". */
static inline ValueImage
variants_form(const Variants *variants, Code code, Code number, uint64 *space)
{
	Image form;

	if (number == NULL_CODE)
		return coder_image(variants->coder, code, space);
	form = dictionary_image(variants->forms, number);
	return (ValueImage){form.bytes[form.length - 1], {form.bytes, form.length - 1}};
}

#endif
