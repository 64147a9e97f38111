/*
 * simulated_team.h
 *	  A team whose members are threads, which take turns in an order that a seed decides.
 */
#ifndef COD3_TEST_SIMULATED_TEAM_H
#define COD3_TEST_SIMULATED_TEAM_H

#include "engine/team.h"

#define MAX_HELPERS 32

typedef struct SimulatedTeam SimulatedTeam;

typedef struct TeamRecipe
{
	TeamHelp help;
	uint64_t seed;
	int nhelpers;
	Work patience;
	long room; /* if positive, this request for memory is refused, counting those of all members */
} TeamRecipe;

/* What has happened in all teams so far, so that a test can tell that it was not idle. */
typedef struct TeamCounts
{

	long helpers_parcels;
	long refusals;
} TeamCounts;

extern TeamCounts team_counts;

extern SimulatedTeam *simulated_team_create(const TeamRecipe *recipe);
extern const Team *simulated_team_leader(SimulatedTeam *team);
extern void simulated_team_destroy(SimulatedTeam *team);

#endif
