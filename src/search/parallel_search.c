/*
 * parallel_search.c
 *	  Makes the server's parallel workers the helpers of an engine's searches.
 *
 * The workers see only codes, and call no function of a type or a user.  What the call's budget has
 * left is divided in advance: a quarter for what the members publish, a quarter for the leader, and
 * the rest for the workers.  A member that has used half of its part says that it has no room, and
 * the engine then does without workers.  So they do not make a call fail that would succeed alone.
 */
#include "compat.h"

#include <sys/statvfs.h>

#include "optimizer/optimizer.h"
#include "storage/condition_variable.h"
#include "storage/lwlock.h"
#include "utils/dsa.h"
#include "utils/wait_event.h"

#include "engine/shared_approximate.h"
#include "engine/shared_search.h"
#include "engine/shared_sieve.h"
#include "rows/engine_host.h"
#include "search/parallel_search.h"
#include "support/parallel_job.h"
#include "support/progress.h"

/* The default parallel_setup_cost then lets a search work alone for about ten milliseconds. */
#define WORK_PER_COST 10000
#define MAX_PATIENCE 1e18

/* The part of the area that comes with the job's segment, and is enough for most searches. */
#define FIRST_AREA_SIZE ((Size) 512 * 1024)

#define PROGRESS_STEPS 10000

/* The job's shared memory.  The engine's board follows. */
typedef struct SharedTeam
{
	LWLock lock;
	ConditionVariable changed;
	int64 area[FIRST_AREA_SIZE / sizeof(int64)];
} SharedTeam;

typedef struct TeamMember
{
	Team team;
	Budget *budget;
	const char *entry; /* in the leader, where its workers start */
	Size spare;		   /* it has room while the budget has this much left */
	ParallelJob *job;
	SharedTeam *shared;
	dsa_area *area;
} TeamMember;

/* An area that outgrows the system's shared memory raises an error, so it must stop well short. */
static Size
limit_to_shared_memory(Size size)
{
	struct statvfs space;

	if (dynamic_shared_memory_type != DSM_IMPL_POSIX || statvfs("/dev/shm", &space) != 0)
		return size;
	return (Size) Min(size, (uint64) space.f_bavail * space.f_frsize / 2);
}

static void *
recruit(void *arg, size_t size, size_t member_size)
{
	TeamMember *leader = arg;
	Size left = budget_left(leader->budget);
	ParallelRequest request = {leader->entry, .shared_size = sizeof(SharedTeam) + size};
	Size quarter = (left - Min(left, request.shared_size)) / 4;

	progress_phase("searching", PROGRESS_STEPS);
	request.nworkers = (int) Min(parallel_workers_allowed(leader->budget), quarter / member_size);
	if (request.nworkers == 0)
		return NULL;
	request.worker_memory = 2 * quarter / request.nworkers;
	leader->job = parallel_job_create(leader->budget, &request);
	if (leader->job == NULL)
		return NULL;
	budget_set_aside(leader->job->budget, (int64) quarter);
	leader->spare = quarter / 2;

	leader->shared = leader->job->shared;

	LWLockInitialize(&leader->shared->lock, LWTRANCHE_PARALLEL_QUERY_DSA);
	ConditionVariableInit(&leader->shared->changed);

	leader->area = dsa_create_in_place(leader->shared->area, FIRST_AREA_SIZE,
									   LWTRANCHE_PARALLEL_QUERY_DSA, leader->job->segment);

	dsa_set_size_limit(leader->area, FIRST_AREA_SIZE + limit_to_shared_memory(quarter));
	return leader->shared + 1;
}

static int
launch(void *arg)
{
	return parallel_job_launch(((TeamMember *) arg)->job);
}

static void
dismiss(void *arg)
{
	TeamMember *leader = arg;

	dsa_detach(leader->area);
	parallel_job_end(leader->job);
}

static void
lock(void *arg)
{
	LWLockAcquire(&((TeamMember *) arg)->shared->lock, LW_EXCLUSIVE);
}

static void
unlock(void *arg)
{
	LWLockRelease(&((TeamMember *) arg)->shared->lock);
}

/* Joining the queue before the lock is released ensures that no waking is missed. */
static void
wait_for_others(void *arg)
{
	SharedTeam *shared = ((TeamMember *) arg)->shared;

	ConditionVariablePrepareToSleep(&shared->changed);
	unlock(arg);
	ConditionVariableSleep(&shared->changed, PG_WAIT_EXTENSION);
	ConditionVariableCancelSleep();
	lock(arg);
}

static void
wake(void *arg)
{
	ConditionVariableBroadcast(&((TeamMember *) arg)->shared->changed);
}

static bool
has_room(void *arg, size_t more)
{
	const TeamMember *member = arg;

	return budget_left(member->budget) >= member->spare + more;
}

static SharedRef
allocate(void *arg, size_t size)
{
	return (SharedRef) dsa_allocate_extended(((TeamMember *) arg)->area, size,
											 DSA_ALLOC_HUGE | DSA_ALLOC_NO_OOM);
}

static void *
address(void *arg, SharedRef block)
{
	return dsa_get_address(((TeamMember *) arg)->area, (dsa_pointer) block);
}

static void
show_progress(void *arg, double progress)
{
	progress_set((int64) (Min(progress, 1) * PROGRESS_STEPS));
}

static TeamMember *
member_create(Budget *budget)
{
	TeamMember *member = budget_zeroed(budget, sizeof(TeamMember));

	member->budget = budget;
	member->team = (Team){
		.patience = (Work) Min(parallel_setup_cost * WORK_PER_COST, MAX_PATIENCE),
		.recruit = recruit,
		.launch = launch,
		.dismiss = dismiss,
		.lock = lock,
		.unlock = unlock,
		.wait = wait_for_others,
		.wake = wake,
		.has_room = has_room,
		.allocate = allocate,
		.address = address,
		.show_progress = show_progress,
		.arg = member,
	};
	return member;
}

/* The team lasts as long as the budget, and reports the searches' progress too. */
const Team *
parallel_search_team(Budget *budget, SearchKind kind)
{
	static const char *const entries[] = {[SEARCH_EXACT] = "cod3_search_worker",
										  [SEARCH_APPROXIMATE] = "cod3_approximate_worker",
										  [SEARCH_SIEVE] = "cod3_sieve_worker"};
	TeamMember *leader = member_create(budget);

	/* The other kinds follow at once, and may have no reason to recruit. */
	if (kind != SEARCH_EXACT)
		progress_phase("searching", PROGRESS_STEPS);
	leader->entry = entries[kind];
	return &leader->team;
}

static void
serve(ParallelJob *job, TeamHelp help)
{
	SharedTeam *shared = job->shared;
	TeamMember *helper = member_create(job->budget);
	EngineHost host = budget_engine_host(job->budget);

	helper->spare = budget_left(job->budget) / 2;
	helper->shared = shared;
	helper->area = dsa_attach_in_place(shared->area, job->segment);
	if (help(&host, &helper->team, shared + 1))
		ereport(DEBUG1, errmsg_internal("a worker had a part in the search"));
	dsa_detach(helper->area);
}

static void
help_exactly(ParallelJob *job)
{
	serve(job, search_help);
}

static void
help_approximately(ParallelJob *job)
{
	serve(job, approximate_help);
}

static void
help_to_sieve(ParallelJob *job)
{
	serve(job, sieve_help);
}

PARALLEL_ENTRY(cod3_search_worker, help_exactly);
PARALLEL_ENTRY(cod3_approximate_worker, help_approximately);
PARALLEL_ENTRY(cod3_sieve_worker, help_to_sieve);
