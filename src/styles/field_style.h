/*
 * field_style.h
 *	  How a field writes its values, and how to write a stray one that way.
 *
 * A field's format says how its values are read, and passes over much that does not matter for
 * that.  Its style is all the rest: "12 oz" and "12 OZ." have one format and two styles.  Each sort
 * of value has a StyleKind, which learns the commonest style from a sample of the rows.
 */
#ifndef COD3_FIELD_STYLE_H
#define COD3_FIELD_STYLE_H

#include "fields/hidden_type.h"

typedef struct WrittenValue
{
	Image text;		/* without the spaces around it */
	bool is_string; /* or else a JSON number or boolean */
} WrittenValue;

/* The same value in its field's style.  All zero leaves it as it is. */
typedef struct Rewriting
{
	const char *text;
	bool is_string;
	double confidence;
} Rewriting;

typedef struct StyleEvidence
{
	const char *name; /* of the column, or the path's last key */
	const FieldFormat *format;
	const SpellingTally *tally; /* of all rows */

	/* One for each sampled row that has a value, so common values recur. */
	const WrittenValue *sample;
	int nsampled;
} StyleEvidence;

typedef struct StyleKind
{
	/* Returns a style in the budget, or NULL if there is none.  Both of these leak memory. */
	void *(*learn)(Budget *budget, const StyleEvidence *evidence);
	Rewriting (*rewrite)(const void *style, WrittenValue value);
} StyleKind;

extern const StyleKind number_style_kind;
extern const StyleKind time_style_kind;
extern const StyleKind boolean_style_kind;
extern const StyleKind uuid_style_kind;

extern const StyleKind *style_kind_for(const SpellingTally *tally);
extern bool may_have_strays(const SpellingTally *tally);

/* One of the ways to write some part of a value, such as its unit. */
#define MAX_VARIANT_LENGTH 71

typedef struct Variant
{
	char text[MAX_VARIANT_LENGTH + 1];
	double confidence; /* that a value with another variant is wrong */
} Variant;

/* A field that has more variants than this has no style.  All zero stands for no values. */
#define MAX_VARIANTS 32

typedef struct VariantCounts
{
	int total;
	int nvariants;
	const char *texts[MAX_VARIANTS];
	int counts[MAX_VARIANTS];
} VariantCounts;

extern bool count_variant(VariantCounts *counts, const char *text);
extern Variant commonest_variant(const VariantCounts *counts);
extern double confidence_in_majority(int count, int total);

static inline char *
image_cstring(Image text)
{
	return pnstrdup(text.bytes, text.length);
}

#endif
