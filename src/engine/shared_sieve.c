/*
 * shared_sieve.c
 *	  Runs the sieve on all branches of a plan, with helpers if that takes long.
 *
 * The branches do not depend on each other.  So each member takes the next until none is left, and
 * then adds what it has found to the common findings.  The leader is a member, and waits only for
 * those that took a branch.
 */
#include "shared_sieve.h"

#include <string.h>

/* A branch takes at least this much work for each row. */
#define BRANCH_WORK_PER_ROW 4

/* The rows are copied for the helpers in pieces, at about this rate. */
#define COPIED_PIECE ((size_t) 1 << 20)
#define BYTES_PER_WORK 8

/* The team's common block.  The findings, the plan and the rows follow. */
typedef struct SieveBoard
{
	KernelForm form;
	RowLayout layout;
	RowId nrows;
	SieveLimits limits;
	size_t nnodes;

	/* These and the findings need the lock. */
	bool is_open; /* is all else written? */
	size_t next_branch;
	int nbusy;
} SieveBoard;

static Findings *
board_findings(SieveBoard *board)
{
	return (Findings *) (board + 1);
}

static SieveNode *
board_plan(SieveBoard *board)
{
	return (SieveNode *) ((char *) board_findings(board) + findings_size(board->limits));
}

static uint8_t *
board_bytes(SieveBoard *board)
{
	return (uint8_t *) (board_plan(board) + board->nnodes);
}

/* Call it with the lock held.  Returns NULL if there is no more to do. */
static const SieveNode *
take_branch(SieveBoard *board)
{
	const SieveNode *branch = board_plan(board) + board->next_branch;

	if (board->next_branch == board->nnodes || board_findings(board)->gave_up)
		return NULL;
	board->next_branch += branch->size;
	return branch;
}

/* Takes branches until none is left.  The member counts as busy until this ends. */
static void
work_on_branches(Sieve *sieve, const Team *team, SieveBoard *board)
{
	for (;;)
	{
		const SieveNode *branch;
		double progress;

		team->lock(team->arg);
		board_findings(board)->gave_up |= sieve->findings->gave_up;
		progress = (double) board->next_branch / (double) board->nnodes;
		branch = take_branch(board);
		if (branch == NULL)
			break;
		team->unlock(team->arg);
		team->show_progress(team->arg, progress);
		sieve_branch(sieve, branch);
	}
	findings_merge(board_findings(board), sieve->findings);
	board->nbusy--;
	team->unlock(team->arg);
	team->wake(team->arg);
}

bool
sieve_help(const EngineHost *host, const Team *team, void *common)
{
	SieveBoard *board = common;
	Runtime runtime = {.host = *host};
	bool is_needed;
	PackedRows rows;
	Sieve sieve;

	team->lock(team->arg);
	while (!board->is_open)
		team->wait(team->arg);
	is_needed = board->next_branch < board->nnodes;
	board->nbusy += is_needed;
	team->unlock(team->arg);
	if (!is_needed)
		return false;

	rows = (PackedRows){board->layout, board->nrows, board_bytes(board)};
	sieve_init(&sieve, &runtime, board->form, &rows, board->limits);
	work_on_branches(&sieve, team, board);
	return true;
}

/* Returns NULL if there are to be no helpers. */
static SieveBoard *
call_for_help(const Sieve *sieve, KernelForm form, const SieveNode *root, const SieveNode *next,
			  const Team *team)
{
	const PackedRows *rows = sieve->rows;
	SieveLimits limits = sieve->findings->limits;
	size_t rows_size = layout_size(&rows->layout, rows->nrows);
	SieveBoard *board;

	board = team->recruit(team->arg,
						  sizeof(SieveBoard) + findings_size(limits) +
							  root->size * sizeof(SieveNode) + rows_size,
						  sieve_size(&rows->layout, rows->nrows, root->height, limits));
	if (board == NULL)
		return NULL;
	*board = (SieveBoard){form,		 rows->layout, rows->nrows,
						  limits,	 root->size,   .next_branch = next - root,
						  .nbusy = 1};
	team->launch(team->arg);

	/* The helpers are starting meanwhile. */
	findings_init(board_findings(board), limits);
	memcpy(board_plan(board), root, root->size * sizeof(SieveNode));
	for (size_t done = 0; done < rows_size; done += COPIED_PIECE)
	{
		memcpy(board_bytes(board) + done, rows->bytes + done,
			   LESSER(COPIED_PIECE, rows_size - done));
		spend(sieve->runtime, COPIED_PIECE / BYTES_PER_WORK);
	}
	team->lock(team->arg);
	board->is_open = true;
	team->unlock(team->arg);
	team->wake(team->arg);
	return board;
}

static void
lead(Sieve *sieve, const Team *team, SieveBoard *board)
{
	work_on_branches(sieve, team, board);
	team->lock(team->arg);
	while (board->nbusy > 0)
		team->wait(team->arg);
	memcpy(sieve->findings, board_findings(board), findings_size(board->limits));
	team->unlock(team->arg);
	team->dismiss(team->arg);
}

/* Would the branches from this one on take long enough to repay copying the rows for helpers? */
static bool
needs_help(const Sieve *sieve, const SieveNode *root, const SieveNode *branch, Work spent,
		   Work patience)
{
	double done = (double) (branch - root);
	double rest = (double) root->size - done;
	double rows = sieve->rows->nrows;
	double expected =
		done > 1 ? (double) spent * rest / done : rows * root->nchildren * BRANCH_WORK_PER_ROW;

	if (branch + branch->size == root + root->size)
		return false;
	return patience == 0 ||
		   expected > (double) patience + rows * sieve->rows->layout.row_bytes / BYTES_PER_WORK;
}

/* The team may be NULL.  The caller frees the result. */
Findings *
sieve_all(Runtime *runtime, KernelForm form, const PackedRows *rows, const SieveNode *root,
		  SieveLimits limits, const Team *team)
{
	Work start = runtime->work;
	bool may_ask = team != NULL;
	SieveBoard *board = NULL;
	Sieve sieve;

	sieve_init(&sieve, runtime, form, rows, limits);
	sieve_root(&sieve, root);
	foreach_child(branch, root)
	{
		if (sieve.findings->gave_up)
			break;
		if (may_ask && needs_help(&sieve, root, branch, runtime->work - start, team->patience))
		{
			may_ask = false;
			board = call_for_help(&sieve, form, root, branch, team);
			if (board != NULL)
				break;
		}
		if (team != NULL)
			team->show_progress(team->arg, (double) (branch - root) / (double) root->size);
		sieve_branch(&sieve, branch);
	}
	if (board != NULL)
		lead(&sieve, team, board);
	sieve_free(&sieve);
	return sieve.findings;
}
