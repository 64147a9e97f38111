// When a query is asked again.

const RETRY_MS = 1000;

// A query that repeats rests for this many times as long as it takes, to spare the server.
const REST_FACTOR = 4;
const LONGEST_REST_MS = 10000;

// A lock that was not granted, a deadlock, and a conflict with recovery on a standby.
const PASSING_CODES = ["55P03", "40P01", "40001"];

/**
 * Whether an error is about the way to the database.
 *
 * @type {(error?: {kind: string}) => boolean}
 */
export const isOutage = (error) =>
	["program", "token", "connection", "extension"].includes(error?.kind);

const passes = (error) => isOutage(error) || PASSING_CODES.includes(error?.code);

/**
 * Whether a reply must be replaced.  Revisions are compared as JSON text.
 *
 * @param {{error?: any, revision?: string}} reply
 * @param {{every?: number, scan?: boolean, revision?: string}} needs
 * @returns {boolean}
 */
export function isDue(reply, { every, scan, revision }) {
	if (reply.revision !== revision) return true;
	if (reply.error) return !scan || passes(reply.error);
	return every !== undefined && revision === undefined;
}

/**
 * How many milliseconds to wait after a reply.  One slow reply is more likely a stall of the server
 * than the cost of the query, so the quicker of the last two counts.
 *
 * @param {{error?: any}} reply
 * @param {number[]} durations
 * @param {{every?: number, scan?: boolean}} needs
 * @returns {number}
 */
export function restAfter({ error }, durations, { every, scan }) {
	if (passes(error)) return RETRY_MS;
	const earned = REST_FACTOR * Math.min(...durations);
	return Math.max(every ?? RETRY_MS, scan ? earned : Math.min(earned, LONGEST_REST_MS));
}
