/*
 * value_spill.h
 *	  Keeps an encoder's dictionaries within memory, and the codes of a file of rows exact.
 */
#ifndef COD3_VALUE_SPILL_H
#define COD3_VALUE_SPILL_H

#include "coded/row_file.h"
#include "rows/encoder.h"

typedef struct ValueSpill ValueSpill;

/* Gets a value as dictionary_stored and dictionary_hashes give it.  It lasts for the call. */
typedef void (*ValueVisitor)(void *arg, Code code, Image stored, uint32 hash);

extern ValueSpill *value_spill_create(Budget *budget, Encoder *encoder, RowFile *rows,
									  bool keep_values);
extern void value_spill_make_room(ValueSpill *spill);
extern const Code *value_spill_shift(ValueSpill *spill, const Code *row);
extern void value_spill_shift_columns(ValueSpill *spill, Code **columns, int nrows);
extern void value_spill_finish(ValueSpill *spill);
extern void value_spill_arrange(ValueSpill *spill, int nfields, const int *sources);

extern bool value_spill_has_field(const ValueSpill *spill, int field);
extern void value_spill_visit(ValueSpill *spill, int field, ValueVisitor visit, void *arg);
extern void value_spill_close(ValueSpill *spill);

#endif
