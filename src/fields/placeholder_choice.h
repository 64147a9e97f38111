/*
 * placeholder_choice.h
 *	  Chooses which markers are placeholders in a field.
 */
#ifndef COD3_PLACEHOLDER_CHOICE_H
#define COD3_PLACEHOLDER_CHOICE_H

#include "fields/format_choice.h"

extern uint32 choose_markers(const SpellingTally *tally);

#endif
