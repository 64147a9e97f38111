/*
 * key_link.h
 *	  Joins a watched foreign key to the monitor that follows its parent's key.
 */
#ifndef COD3_KEY_LINK_H
#define COD3_KEY_LINK_H

#include "references/key_ends.h"
#include "stages/pipeline.h"

typedef struct KeyLink KeyLink;

/* For a watch's stage. */
extern KeyLink *key_link_create(const Stage *child, const Watch *watch, RuleChecker *checker,
								Expr *filter);
extern bool key_link_is_spoilt(const KeyLink *link);
extern bool key_link_has_news(const KeyLink *link);
extern void key_link_publish(KeyLink *link);
extern void key_link_committed(KeyLink *link);

/* These take a link that may be NULL, and serve StageKind's operations of those names. */
extern List *key_link_wanted_indexes(const KeyLink *link);
extern List *key_link_footprints(const KeyLink *link, KeySide side, Expr *filter);

/* For a joint round. */
extern List *key_links_to_probe(const Pipeline *child);
extern bool key_link_has_parent_in(const KeyLink *link, const Pipeline *pipeline);
extern void key_link_probe(KeyLink *link, Oid parent_owner);
extern bool key_links_judge(const Pipeline *child, const List *level);

#endif
