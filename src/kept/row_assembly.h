/*
 * row_assembly.h
 *	  Gathers the codes of a row's values, in whatever order they are visited, into KeptRows.
 */
#ifndef COD3_ROW_ASSEMBLY_H
#define COD3_ROW_ASSEMBLY_H

#include "kept/kept_field.h"
#include "kept/kept_rows.h"

typedef struct RowAssembly
{
	Budget *budget;
	List *targets; /* KeptRows */
	CodedGroup rows;
	List *groups; /* the other CodedGroups that are coded */
} RowAssembly;

extern void row_assembly_set_targets(RowAssembly *assembly, const List *targets,
									 const FieldTable *fields);
extern void row_assembly_note(RowAssembly *assembly, const Field *field, Code code);
extern void row_assembly_end_row(RowAssembly *assembly, int64 copies);

#endif
