/*
 * tally_file.h
 *	  Tallies in a temporary file, read back in order, with one spelling for values that are equal.
 */
#ifndef COD3_TALLY_FILE_H
#define COD3_TALLY_FILE_H

#include "rules/tally_table.h"

typedef struct TallyFile TallyFile;

extern TallyFile *tally_file_create(Budget *budget, const TallyShape *shape);
extern void tally_file_add(TallyFile *file, const Tally *tally);
extern void tally_file_respell(TallyFile *file, const Bitmapset *fields);
extern const Tally *tally_file_read(TallyFile *file);
extern void tally_file_close(TallyFile *file);

#endif
