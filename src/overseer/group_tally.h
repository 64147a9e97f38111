/*
 * group_tally.h
 *	  Counts a query's groups in each pane, however many there are.
 */
#ifndef COD3_GROUP_TALLY_H
#define COD3_GROUP_TALLY_H

#include "overseer/known_fields.h"

typedef struct GroupTally GroupTally;

typedef void (*GroupCallback)(void *arg, int64 pane);

extern GroupTally *group_tally_create(const KnownFields *known, const FieldId *fields, int nfields);
extern void group_tally_add(GroupTally *tally, int64 pane, const LeafKey *keys);
extern void group_tally_finish(GroupTally *tally, GroupCallback count, void *arg);

#endif
