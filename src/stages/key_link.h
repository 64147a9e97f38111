/*
 * key_link.h
 *	  Joins a watched foreign key to the monitor that follows its parent's key.
 */
#ifndef COD3_KEY_LINK_H
#define COD3_KEY_LINK_H

#include "stages/pipeline.h"

typedef struct KeyLink KeyLink;

/* For a watch's stage. */
extern KeyLink *key_link_create(const Stage *child, const Watch *watch, RuleChecker *checker);
extern bool key_link_is_spoilt(const KeyLink *link);
extern bool key_link_has_news(const KeyLink *link);
extern void key_link_publish(KeyLink *link);
extern void key_link_committed(KeyLink *link);

/* For a joint round. */
extern bool key_links_judge(const Pipeline *child, const List *level);

#endif
