/*
 * simulated_team.c
 *	  A team whose members are threads, which take turns in an order that a seed decides.
 *
 * Only one runs at a time, so every run is repeatable.  The turn may pass whenever a member is
 * about to take the team's lock, which therefore is never held by one that is not running.
 */
#include "simulated_team.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "subject.h"

typedef enum SeatState
{
	SEAT_EMPTY,
	SEAT_READY,
	SEAT_WAITING
} SeatState;

typedef struct Seat
{
	Team view;
	SimulatedTeam *team;
	SeatState state;
	pthread_t thread;
	sem_t turn;
} Seat;

struct SimulatedTeam
{
	TeamRecipe recipe;
	Seat seats[MAX_HELPERS + 1]; /* the leader's is the first */
	void *board;
	void **blocks;
	size_t nblocks;
};

TeamCounts team_counts;

static unsigned
random_below(SimulatedTeam *team, unsigned limit)
{
	team->recipe.seed = team->recipe.seed * UINT64_C(6364136223846793005) + 1;
	return (unsigned) (team->recipe.seed >> 33) % limit;
}

static void
pass_turn(Seat *seat)
{
	SimulatedTeam *team = seat->team;
	bool stays = seat->state != SEAT_EMPTY;
	Seat *ready[MAX_HELPERS + 1];
	int count = 0;

	for (int i = 0; i <= team->recipe.nhelpers; i++)
		if (team->seats[i].state == SEAT_READY)
			ready[count++] = &team->seats[i];
	if (count == 0)
	{
		puts("Bail out! All members of a team are waiting.");
		exit(1);
	}
	sem_post(&ready[random_below(team, count)]->turn);
	if (stays)
		sem_wait(&seat->turn);
}

static void
lock(void *arg)
{
	Seat *seat = arg;

	if (random_below(seat->team, 3) == 0)
		pass_turn(seat);
}

static void
unlock(void *arg)
{
}

static void
wait_for_news(void *arg)
{
	Seat *seat = arg;

	seat->state = SEAT_WAITING;
	pass_turn(seat);
}

static void
wake(void *arg)
{
	SimulatedTeam *team = ((Seat *) arg)->team;

	for (int i = 0; i <= team->recipe.nhelpers; i++)
		if (team->seats[i].state == SEAT_WAITING)
			team->seats[i].state = SEAT_READY;
}

static bool
has_room(void *arg, size_t more)
{
	bool refused = --((Seat *) arg)->team->recipe.room == 0;

	team_counts.refusals += refused;
	return !refused;
}

static SharedRef
allocate(void *arg, size_t size)
{
	SimulatedTeam *team = ((Seat *) arg)->team;
	Runtime runtime = plain_runtime();

	if (!has_room(arg, size))
		return 0;
	team_counts.helpers_parcels += arg != team->seats;
	team->blocks = runtime_resize(&runtime, team->blocks, team->nblocks + 1, sizeof(void *));
	team->blocks[team->nblocks++] = malloc(size);
	return team->nblocks;
}

static void *
address(void *arg, SharedRef block)
{
	return ((Seat *) arg)->team->blocks[block - 1];
}

static void
show_progress(void *arg, double progress)
{
	if (!(progress >= 0 && progress < 1.001))
		abort();
}

/* Like the server's, the board does not start as zeros. */
static void *
recruit(void *arg, size_t size, size_t member_size)
{
	SimulatedTeam *team = ((Seat *) arg)->team;

	team->board = memset(malloc(size), 0x7F, size);
	return team->board;
}

/* The subject is only there to keep track of the helper's memory. */
static void *
help(void *arg)
{
	Seat *seat = arg;
	Subject *memory;
	EngineHost host;

	sem_wait(&seat->turn);
	memory = subject_create(&(EngineOptions){0});
	host = subject_host(memory);
	seat->team->recipe.help(&host, &seat->view, seat->team->board);
	subject_destroy(memory);
	seat->state = SEAT_EMPTY;
	pass_turn(seat);
	return NULL;
}

static int
launch(void *arg)
{
	SimulatedTeam *team = ((Seat *) arg)->team;

	for (int i = 1; i <= team->recipe.nhelpers; i++)
	{
		team->seats[i].state = SEAT_READY;
		if (pthread_create(&team->seats[i].thread, NULL, help, &team->seats[i]) != 0)
			abort();
	}
	return team->recipe.nhelpers;
}

static void
dismiss(void *arg)
{
	SimulatedTeam *team = ((Seat *) arg)->team;

	for (int i = 1; i <= team->recipe.nhelpers; i++)
	{
		while (team->seats[i].state == SEAT_READY)
			pass_turn(arg);
		pthread_join(team->seats[i].thread, NULL);
	}
	while (team->nblocks > 0)
		free(team->blocks[--team->nblocks]);
	free(team->board);
}

SimulatedTeam *
simulated_team_create(const TeamRecipe *recipe)
{
	SimulatedTeam *team = calloc(1, sizeof(SimulatedTeam));

	team->recipe = *recipe;
	for (int i = 0; i <= recipe->nhelpers; i++)
	{
		Seat *seat = &team->seats[i];

		seat->view = (Team){recipe->patience, recruit,		 launch, dismiss,  lock,
							unlock,			  wait_for_news, wake,	 has_room, allocate,
							address,		  show_progress, seat};
		seat->team = team;
		sem_init(&seat->turn, 0, 0);
	}
	team->seats[0].state = SEAT_READY;
	return team;
}

const Team *
simulated_team_leader(SimulatedTeam *team)
{
	return &team->seats[0].view;
}

void
simulated_team_destroy(SimulatedTeam *team)
{
	free(team->blocks);
	free(team);
}
