/*
 * pager.c
 *	  The memory that paged arrays share, and their temporary files.
 *
 * Pages are kept in frames, which take what the budget has left and give it back when other work
 * needs it.  A clock picks the page to evict.  Each array has a file of its own, opened when a
 * dirty page is first evicted, and a page that was never written reads as zeros.
 *
 * The files are the server's own, so they count against temp_file_limit.  They are closed with the
 * budget, or after an error by the resource owner under which the pager was made.  Those two can
 * come in either order.
 *
 * What stays in memory is one word for each page, or a thousandth of the arrays' size.
 */
#include "compat.h"

#include "commands/tablespace.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/wait_event.h"

#include "spill/pager.h"

/* Under a small limit, pages are smaller so that there are enough of them. */
#define SMALL_LIMIT ((Size) 4 << 20)
#define SMALL_PAGE 2048
#define LARGE_PAGE 8192
#define MIN_FRAMES 8

/* Frames leave this part of the limit to other work. */
#define UNFRAMED_SHARE 8

/* What cannot be paged must leave this part of the limit to frames, or once they are used, that. */
#define IDLE_SHARE 4
#define PAGING_SHARE 2

typedef struct Frame
{
	PageFile *file;
	Size page;
	Size number; /* its place among the pager's */
	uint64 data[FLEXIBLE_ARRAY_MEMBER];
} Frame;

static void
forget_files(ResourceReleasePhase phase, bool is_commit, bool is_top_level, void *arg)
{
	Pager *pager = arg;

	if (CurrentResourceOwner == pager->owner)
		pager->owner = NULL;
}

static void
close_file(const Pager *pager, PageFile *file)
{
	file->nwritten = 0;
	dlist_delete(&file->node);
	if (pager->owner != NULL)
		FileClose(file->file);
}

static void
close_files(void *arg)
{
	Pager *pager = arg;

	UnregisterResourceReleaseCallback(forget_files, pager);
	while (!dlist_is_empty(&pager->open_files))
		close_file(pager, dlist_head_element(PageFile, node, &pager->open_files));
}

/* Its arrays never leave memory, so they need no transaction. */
Pager *
pager_in_memory(Budget *budget)
{
	Pager *pager = budget_zeroed(budget, sizeof(Pager));

	pager->budget = budget;
	pager->page_size = budget_limit(budget) < SMALL_LIMIT ? SMALL_PAGE : LARGE_PAGE;
	return pager;
}

/* Unless an error comes first, the budget must be released before the (sub)transaction ends. */
Pager *
pager_create(Budget *budget)
{
	Pager *pager = pager_in_memory(budget_within(budget));
	MemoryContextCallback *callback = budget_zeroed(pager->budget, sizeof(*callback));

	/*
	 * With blocks this small each frame is one, which is given back when it is freed.  The first
	 * size must be none of the usual ones, or the server may reuse a context that keeps larger
	 * chunks.
	 */
	pager->frame_context =
		AllocSetContextCreate(pager->budget->context, "cod3 pages", 0, 2 * ALLOCSET_SMALL_INITSIZE,
							  ALLOCSET_SMALL_MAXSIZE);
	pager->may_page = true;
	pager->owner = CurrentResourceOwner;
	dlist_init(&pager->open_files);
	*callback = (MemoryContextCallback){close_files, pager};
	RegisterResourceReleaseCallback(forget_files, pager);
	MemoryContextRegisterResetCallback(pager->budget->context, callback);
	return pager;
}

/* For arrays that belong in a budget.  A pager with files lasts as long as its call anyway. */
Pager *
pager_lasting(Pager *pager, Budget *budget)
{
	return pager->may_page ? pager : pager_in_memory(budget);
}

static void
open_file(Pager *pager, PageFile *file)
{
	ResourceOwner caller = CurrentResourceOwner;

	PrepareTempTablespaces();
	CurrentResourceOwner = pager->owner;
	file->file = OpenTemporaryFile(false);
	CurrentResourceOwner = caller;
	file->nwritten = 1;
	dlist_push_tail(&pager->open_files, &file->node);
}

static void
transfer(Pager *pager, Frame *frame, bool write)
{
	PageFile *file = frame->file;
	off_t offset = (off_t) (frame->page * pager->page_size);
	int size = (int) pager->page_size;

	if (pager->owner == NULL)
		elog(ERROR, "paged array has outlasted its resource owner");
	if (file->nwritten == 0)
		open_file(pager, file);
	for (int done = 0, count; done < size; done += count)
	{
		char *data = (char *) frame->data + done;

		errno = 0;
		count = (int) (write ? FileWrite(file->file, data, size - done, offset + done,
										 WAIT_EVENT_BUFFILE_WRITE)
							 : FileRead(file->file, data, size - done, offset + done,
										WAIT_EVENT_BUFFILE_READ));
		if (count <= 0)
			ereport(ERROR, errcode_for_file_access(),
					write ? errmsg("could not write to file \"%s\": %m", FilePathName(file->file))
						  : errmsg("could not read file \"%s\": %m", FilePathName(file->file)));
	}
	file->nwritten = Max(file->nwritten, frame->page + 1);
}

/* Returns a frame that has no page any more. */
static Frame *
evict(Pager *pager)
{
	for (;;)
	{
		Frame *frame;
		PageEntry *entry;

		pager->hand = pager->hand + 1 < pager->nframes ? pager->hand + 1 : 0;
		frame = pager->frames[pager->hand];
		entry = &frame->file->entries[frame->page];
		if (*entry & PAGE_USED)
		{
			*entry -= PAGE_USED;
			continue;
		}
		if (*entry & PAGE_DIRTY)
			transfer(pager, frame, true);
		*entry = 0;
		return frame;
	}
}

static void
free_frame(Pager *pager, Frame *frame)
{
	Frame *last = pager->frames[--pager->nframes];

	pager->frames[last->number = frame->number] = last;
	pfree(frame);
}

/* Frees frames until the budget has so much left, or there are hardly any. */
void
pager_give_way(Pager *pager, Size wanted)
{
	while (pager->nframes > MIN_FRAMES && budget_left(pager->budget) < wanted)
	{
		CHECK_FOR_INTERRUPTS();
		free_frame(pager, evict(pager));
	}
}

static Frame *
take_frame(Pager *pager)
{
	Size unframed = budget_limit(pager->budget) / UNFRAMED_SHARE;
	Size size = offsetof(Frame, data) + pager->page_size;
	Size left = budget_left(pager->budget);
	Frame *frame;

	if (left < unframed)
		pager_give_way(pager, unframed);
	if (pager->nframes >= MIN_FRAMES && left < unframed + 2 * size)
		return evict(pager);
	pager->frames = budget_reserve(pager->budget, pager->frames, &pager->frames_capacity,
								   pager->nframes + 1, sizeof(Frame *));
	budget_check(pager->budget, size);
	frame = MemoryContextAlloc(pager->frame_context, size);
	frame->number = pager->nframes;
	return pager->frames[pager->nframes++] = frame;
}

/* Brings a page into memory, and returns its entry with some flags added. */
PageEntry
pager_fetch(Pager *pager, PageFile *file, Size page, PageEntry flags)
{
	Frame *frame;

	if (file->entries[page] != 0)
		return file->entries[page] |= flags;
	CHECK_FOR_INTERRUPTS();
	frame = take_frame(pager);
	frame->file = file;
	frame->page = page;
	if (page < file->nwritten)
	{
		transfer(pager, frame, false);
		pager->nreads++;
	}
	else
		memset(frame->data, 0, pager->page_size);
	return file->entries[page] = (PageEntry) frame->data | flags;
}

/* Sees that there are at least so many pages. */
void
pager_extend(Pager *pager, PageFile *file, Size npages)
{
	Size known = file->npages;

	if (npages <= known)
		return;
	pager->is_paging = true;
	pager_give_way(pager, 2 * npages * sizeof(PageEntry));
	file->entries =
		budget_reserve(pager->budget, file->entries, &file->npages, npages, sizeof(PageEntry));
	memset(file->entries + known, 0, (file->npages - known) * sizeof(PageEntry));
}

/* Leaves it with no pages. */
void
pager_drop(Pager *pager, PageFile *file)
{
	for (Size page = 0; page < file->npages; page++)
		if (file->entries[page] != 0)
			free_frame(pager, (Frame *) ((char *) (file->entries[page] & ~(PageEntry) PAGE_FLAGS) -
										 offsetof(Frame, data)));
	if (file->nwritten > 0)
		close_file(pager, file);
	budget_resize(pager->budget, file->entries, 0);
	*file = (PageFile){0};
}

/* The bytes that frames hold or could take. */
Size
pager_room(const Pager *pager)
{
	Size all = budget_left(pager->budget) + pager->nframes * pager->page_size;

	return Max(all - Min(all, budget_limit(pager->budget) / UNFRAMED_SHARE),
			   MIN_FRAMES * pager->page_size);
}

/* Can so many more bytes stay in memory?  If so, they can be taken now. */
bool
pager_make_room(Pager *pager, Size bytes)
{
	Size limit = budget_limit(pager->budget);

	if (!pager->may_page)
		return true;
	if (budget_left(pager->budget) + pager->nframes * pager->page_size <
		bytes + limit / (pager->is_paging ? PAGING_SHARE : IDLE_SHARE))
		return false;
	pager_give_way(pager, bytes + limit / UNFRAMED_SHARE);
	return true;
}
