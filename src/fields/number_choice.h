/*
 * number_choice.h
 *	  Chooses the format of a field of numbers: its decimal mark, its separators and its unit.
 */
#ifndef COD3_NUMBER_CHOICE_H
#define COD3_NUMBER_CHOICE_H

#include "fields/format_choice.h"

extern FieldFormat choose_for_numbers(const FormatChoice *choice);

#endif
