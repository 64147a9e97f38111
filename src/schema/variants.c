/*
 * variants.c
 *	  The forms of a field's values other than their first, as 1.50 is after 1.5.
 */
#include "compat.h"

#include "miscadmin.h"

#include "schema/variants.h"

/* Returns NULL for the value's first form.  This may leak memory. */
Variant *
variants_enter(Variants *variants, Code code, ValueImage form, bool *is_new)
{
	Code known = variants_count(variants);
	uint64 space;
	char *bytes;
	Code number;

	if (images_are_canonical(form.method) ||
		compare_images(form.image, coder_image(variants->coder, code, &space).image) == 0)
		return NULL;
	bytes = palloc(form.image.length + 1);
	memcpy(bytes, form.image.bytes, form.image.length);
	bytes[form.image.length] = (char) form.method;
	if (variants->forms == NULL)
		variants->forms = dictionary_create(variants->budget, DICTIONARY_HASHED, NULL, NULL);
	number = dictionary_code_bytes(variants->forms, (Image){bytes, form.image.length + 1});
	*is_new = number > known;
	if (*is_new)
	{
		variants->items = budget_reserve(variants->budget, variants->items, &variants->capacity,
										 (Size) number + 1, sizeof(Variant));
		variants->items[number] = (Variant){.value = code};
	}
	return &variants->items[number];
}

/*
 * Takes each value's copies in all its forms, which it overwrites.  Returns the variant that is its
 * commonest form, or NULL_CODE.  Of two forms that are as common, the one whose bytes come first
 * wins.
 */
Code *
variants_find_commonest(const Variants *variants, int64 *copies, Size ncodes)
{
	Code *commonest = budget_zeroed(variants->budget, ncodes * sizeof(Code));

	for (Code number = 1; number <= variants_count(variants); number++)
		copies[variants->items[number].value] -= variants->items[number].copies;
	for (Code number = 1; number <= variants_count(variants); number++)
	{
		const Variant *variant = &variants->items[number];
		Code code = variant->value;
		uint64 space;

		if (variant->copies > copies[code] ||
			(variant->copies == copies[code] &&
			 compare_images(variants_form(variants, code, number, &space).image,
							variants_form(variants, code, commonest[code], &space).image) < 0))
		{
			copies[code] = variant->copies;
			commonest[code] = number;
		}
		CHECK_FOR_INTERRUPTS();
	}
	return commonest;
}

/* Marks the values of the variants that have copies. */
void
variants_mark_values(const Variants *variants, Code *marks)
{
	for (Code number = 1; number <= variants_count(variants); number++)
		if (variants->items[number].copies != 0)
			marks[variants->items[number].value] = true;
}

/* Forgets those that have no copies, and gives the others their values' new codes. */
void
variants_compact(Variants *variants, const Code *new_codes)
{
	Code count = variants_count(variants);
	Code *numbers;

	if (count == 0)
		return;
	numbers = budget_zeroed(variants->budget, ((Size) count + 1) * sizeof(Code));
	for (Code number = 1; number <= count; number++)
		numbers[number] = variants->items[number].copies != 0;
	dictionary_keep_marked(variants->forms, numbers);
	for (Code number = 1; number <= count; number++)
	{
		variants->items[number].value = new_codes[variants->items[number].value];
		variants->items[numbers[number]] = variants->items[number];
	}
	pfree(numbers);
}

void
variants_free(Variants *variants)
{
	if (variants->forms != NULL)
		dictionary_free(variants->forms);
	budget_resize(variants->budget, variants->items, 0);
}
