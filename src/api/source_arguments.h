/*
 * source_arguments.h
 *	  The arguments with which cod3_schema and cod3_identifiers say what to read.
 */
#ifndef COD3_SOURCE_ARGUMENTS_H
#define COD3_SOURCE_ARGUMENTS_H

#include "fmgr.h"

#include "rows/source.h"

extern Source *source_arguments(FunctionCallInfo fcinfo, int filter);

#endif
