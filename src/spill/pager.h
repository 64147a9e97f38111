/*
 * pager.h
 *	  The memory that paged arrays share, and their temporary files.
 */
#ifndef COD3_PAGER_H
#define COD3_PAGER_H

#include "lib/ilist.h"
#include "storage/fd.h"
#include "utils/resowner.h"

#include "support/budget.h"

/* A page's entry is its address or 0, with these bits added. */
#define PAGE_USED 1 /* since the clock last passed it */
#define PAGE_DIRTY 2
#define PAGE_FLAGS (PAGE_USED | PAGE_DIRTY)

typedef uintptr_t PageEntry;

/* The pages of one array. */
typedef struct PageFile
{
	PageEntry *entries; /* by page */
	Size npages;
	Size nwritten; /* no later page is in the file, which is open unless this is 0 */
	File file;
	dlist_node node;
} PageFile;

typedef struct Pager
{
	Budget *budget; /* its own, which also holds its arrays */
	bool may_page;
	bool is_paging; /* has anything failed to fit? */
	Size page_size;
	uint64 nreads;

	/* The rest is private. */
	MemoryContext frame_context;
	struct Frame **frames;
	Size nframes;
	Size frames_capacity;
	Size hand;
	dlist_head open_files;
	ResourceOwner owner; /* NULL once it has been released */
} Pager;

extern Pager *pager_create(Budget *budget);
extern Pager *pager_in_memory(Budget *budget);
extern Pager *pager_lasting(Pager *pager, Budget *budget);
extern Size pager_room(const Pager *pager);
extern bool pager_make_room(Pager *pager, Size bytes);
extern void pager_give_way(Pager *pager, Size wanted);

extern void pager_extend(Pager *pager, PageFile *file, Size npages);
extern PageEntry pager_fetch(Pager *pager, PageFile *file, Size page, PageEntry flags);
extern void pager_drop(Pager *pager, PageFile *file);

#endif
