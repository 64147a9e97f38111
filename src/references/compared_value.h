/*
 * compared_value.h
 *	  Turns the bytes that comparison.c compares back into text.
 */
#ifndef COD3_COMPARED_VALUE_H
#define COD3_COMPARED_VALUE_H

#include "references/comparison.h"

/* One of the values that compare as equal, or else the text of what is no number, UUID or time. */
typedef struct ComparedValue
{
	char *text;
	bool is_json; /* can the text stand in JSON without quotes? */
	bool is_misfit;
} ComparedValue;

extern ComparedValue comparison_read_value(const ComparedField *field, Image bytes);

#endif
