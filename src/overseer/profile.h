/*
 * profile.h
 *	  The numbered clusters of a window's schemas, as they follow one another from slide to slide.
 */
#ifndef COD3_PROFILE_H
#define COD3_PROFILE_H

#include "overseer/clustering.h"
#include "overseer/coreset.h"
#include "overseer/record.h"

typedef struct Profile
{
	MemoryContext context; /* of the clusters */
	int nclusters;
	ClusterLine clusters[MAX_CLUSTERS]; /* in the order of their numbers */
	int last_number;
	double silhouette; /* the best since the last reclustering; NaN if unknown */
} Profile;

extern Profile *profile_create(MemoryContext parent);
extern void profile_restore(Profile *profile, const SlideRecord *record);
extern void profile_begin_slide(Profile *profile, Coreset *coreset);
extern void profile_update(Profile *profile, Coreset *coreset, const KnownFields *known,
						   PaneRange window, SlideRecord *record);

#endif
