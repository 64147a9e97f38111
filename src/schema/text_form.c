/*
 * text_form.c
 *	  What a string looks like, apart from its letters and digits.
 */
#include "compat.h"

#include "mb/pg_wchar.h"

#include "schema/text_form.h"

/* The classes of a character that begins with a byte, which are none for punctuation. */
static uint8 byte_classes[256];

static void
classify_bytes(void)
{
	memset(&byte_classes['0'], CLASS_DIGIT, 10);
	memset(&byte_classes['A'], CLASS_CAPITAL | CLASS_BEYOND_HEX, 26);
	memset(&byte_classes['A'], CLASS_CAPITAL, 6);
	memset(&byte_classes['a'], CLASS_SMALL | CLASS_BEYOND_HEX, 26);
	memset(&byte_classes['a'], CLASS_SMALL, 6);
	memset(&byte_classes[0x80], CLASS_BEYOND_ASCII | CLASS_BEYOND_HEX, 0x80);
}

static inline WordForm
make_run(int classes, Size length)
{
	return (WordForm) classes << BITS_PER_BYTE | length;
}

/* Takes the classes of a word's characters, and returns their end. */
static inline const uint8 *
read_word(const uint8 *word, WordForm *form)
{
	const uint8 *at = word;
	WordForm runs = 0;
	int classes = 0;

	for (int nruns = 0; nruns < MAX_RUNS && *at != 0; nruns++)
	{
		const uint8 *start = at;
		int run = *at & RUN_CLASSES;

		do
			classes |= *at++;
		while (*at & run);
		runs = runs << RUN_BITS | make_run(run, at - start);
	}
	if (*at != 0)
		runs = 0;
	while (*at != 0)
		classes |= *at++;
	*form = make_run(classes, at - word) << (MAX_RUNS * RUN_BITS) | runs;
	return at;
}

/* Leaves only the first byte of each character. */
static Image
first_bytes(Image text, char *space)
{
	Size length = 0;

	for (Size i = 0; i < text.length; i += pg_mblen(text.bytes + i))
		space[length++] = text.bytes[i];
	return (Image){space, length};
}

/* Sets the classes of each byte, and none after the last.  Returns them all together. */
static inline int
classify(Image text, uint8 *classes)
{
	int all = 0;

	for (Size i = 0; i < text.length; i++)
		all |= classes[i] = byte_classes[(uint8) text.bytes[i]];
	classes[text.length] = 0;
	return all;
}

/* Takes at most MAX_FORM_TEXT bytes.  Returns false for prose. */
bool
read_text_form(Image text, TextForm *form)
{
	uint8 classes[MAX_FORM_TEXT + 1] = {0};
	char space[MAX_FORM_TEXT];
	int length = 0;
	int nwords = 0;
	int nplain = 0;

	Assert(text.length <= MAX_FORM_TEXT);
	if (unlikely(byte_classes['0'] == 0))
		classify_bytes();
	if (classify(text, classes) & CLASS_BEYOND_ASCII)
		classify(text = first_bytes(text, space), classes);

	for (Size i = 0; i < text.length; i++)
	{
		bool is_plain = false;

		if (classes[i] != 0)
		{
			if (nwords == MAX_FORM_WORDS)
				return false;
			form->outline[length++] = OUTLINE_WORD;
			i = read_word(classes + i, &form->words[nwords]) - classes;
			is_plain = !(word_classes(form->words[nwords++]) & CLASS_DIGIT);
			if (i == text.length)
				break;
		}
		if (text.bytes[i] < ' ' || (is_plain && text.bytes[i] == ' ' && ++nplain > MAX_PLAIN_WORDS))
			return false;
		form->outline[length++] = text.bytes[i];
	}
	form->outline_length = length;
	form->nwords = nwords;
	return true;
}
