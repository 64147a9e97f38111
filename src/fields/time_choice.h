/*
 * time_choice.h
 *	  Chooses the format of a field of times: the order of day and month, or what its digits mean.
 */
#ifndef COD3_TIME_CHOICE_H
#define COD3_TIME_CHOICE_H

#include "fields/format_choice.h"

extern FieldFormat choose_for_times(const FormatChoice *choice);
extern bool choose_digit_times(const FormatChoice *choice, FieldFormat *format);

#endif
