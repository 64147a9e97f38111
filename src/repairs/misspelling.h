/*
 * misspelling.h
 *	  Tells a misspelling from a different word.
 */
#ifndef COD3_MISSPELLING_H
#define COD3_MISSPELLING_H

/* How two strings compare that are not one word spelt in two ways. */
typedef struct Likeness
{
	bool is_near;		/* would few slips of the finger make one of the other? */
	bool is_variant;	/* if not, do they share a word, as related names do? */
	bool is_other_sort; /* has only one of them letters, or only one digits? */
} Likeness;

extern double misspelling(const char *found, const char *intended, bool recurs);
extern Likeness likeness(const char *found, const char *intended);

#endif
