// Keeps the replies that cost a read of a table, and knows what has become of those tables.

import { keyOf } from "./api.js";

// The replies about one monitor share a shelf, and so do those about none.  They are forgotten
// together, so that they agree.
const shelves = new Map();

const oids = new Map();
const changes = new Map();

const placeOf = (args) => JSON.stringify([args.rel, args.monitor]);
const shelfName = (args) => (args.monitor ? placeOf(args) : "");

/** @type {(args: any) => Map<string, any>} */
export function shelfOf(args) {
	if (!shelves.has(shelfName(args))) shelves.set(shelfName(args), new Map());
	return shelves.get(shelfName(args));
}

/** @type {(args: any) => boolean} */
export const clearShelf = (args) => shelves.delete(shelfName(args));

/** @type {(query: string, args: any) => boolean} */
export const hasScanned = (query, args) => shelfOf(args).has(keyOf(query, args));

/**
 * Records the present state of a monitor or a table.  Queries go by name, so no reply can be
 * trusted once a name has passed to another table.
 *
 * @param {{rel: string, monitor?: string, oid: string, revision: unknown}} subject
 */
export function noteSubject(subject) {
	if ((oids.get(subject.rel) ?? subject.oid) !== subject.oid) shelves.clear();
	oids.set(subject.rel, subject.oid);
	changes.set(placeOf(subject), subject.revision);
}

/**
 * A value that moves with the rows that a query's arguments name, if those are known.
 *
 * @type {(args: any) => unknown}
 */
export const changesOf = (args) => changes.get(placeOf(args));
