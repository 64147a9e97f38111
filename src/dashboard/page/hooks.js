// State that comes from outside the components: queries, the address and the colour scheme.

import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { ask, isSnapshot, keyOf } from "./api.js";
import { changesOf, clearShelf, shelfOf } from "./scans.js";
import { isDue, isOutage, restAfter } from "./schedule.js";

export { hasScanned } from "./scans.js";

// How often a query at rest looks whether it is due.
const GLANCE_MS = 200;

// A server that hangs sends no error, so a reply that takes this long casts doubt on the last one.
const OVERDUE_MS = 8000;

// Nothing changes in a snapshot.
const stamp = (value) => (isSnapshot ? undefined : JSON.stringify(value));

const sleep = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds));

/**
 * @typedef {object} Needs
 * @property {unknown} [revision] any JSON that the reply depends on.  A change asks again.
 * @property {number} [every] milliseconds between repetitions; with a revision, only the least
 * @property {boolean} [scan] it reads a table, so its reply outlives the view
 * @property {unknown} [changes] any JSON that moves with the rows that a scan reads.  The default
 *   follows the monitor or table that the arguments name.
 * @property {boolean} [enabled] false leaves it unasked
 * @property {string} [lane]
 *
 * @typedef {object} Query
 * @property {any} [data]
 * @property {any[]} [notices]
 * @property {any} [error]
 * @property {any} [outage] why the database cannot be reached
 * @property {string} [key] names the query and arguments that were answered
 * @property {{query: string, args: any}} call what is being asked now
 * @property {Date} [at]
 * @property {boolean} [overdue]
 * @property {boolean} stale this is not the reply that is wanted, but the last that there was
 * @property {boolean} outdated rows have changed since this scan, which is too costly to follow them
 * @property {() => void} refresh asks again, and forgets the scans that must agree with this one
 * @property {() => void} reread asks only this again
 */

/**
 * Keeps the reply to a query current while the page is visible.  Each reply is stamped with what it
 * depended on when it was asked for, so a change during the query is not missed.
 *
 * @param {string} query
 * @param {Record<string, any>} args
 * @param {Needs} [options]
 * @returns {Query}
 */
export function useQuery(query, args, options = {}) {
	const { every, scan, enabled = true, lane = scan ? "scan" : "quick" } = options;
	const key = keyOf(query, args);
	const shelf = scan ? shelfOf(args) : undefined;
	const revision = stamp(options.revision);
	const changes = scan ? stamp(options.changes ?? changesOf(args)) : undefined;
	const [state, setState] = useState(/** @type {any} */ ({}));
	const [round, setRound] = useState(0);
	const needs = useRef(null);
	needs.current = { every, scan, revision, changes };

	useEffect(() => {
		if (!enabled) return;
		const aborter = new AbortController();
		const { signal } = aborter;
		const amend = (news) => signal.aborted || setState((former) => ({ ...former, ...news }));

		async function renew() {
			const { revision, changes } = needs.current;
			const timer = setTimeout(() => amend({ overdue: true }), OVERDUE_MS);
			const answer = await ask(query, args, { lane, signal });
			const reply = { ...answer, key, shelf, revision, changes, at: new Date() };
			clearTimeout(timer);
			if (signal.aborted) return reply;
			if (isOutage(reply.error)) {
				amend({ outage: reply.error });
				return reply;
			}
			if (reply.error) shelf?.delete(key);
			else shelf?.set(key, reply);
			setState(reply);
			return reply;
		}

		async function follow() {
			let reply = shelf?.get(key);
			let durations = [0];
			while (!signal.aborted && !(isSnapshot && reply)) {
				if (reply && (document.hidden || !isDue(reply, needs.current))) {
					await sleep(GLANCE_MS);
					continue;
				}
				const began = performance.now();
				reply = await renew();
				durations = [durations.at(-1), performance.now() - began];
				await sleep(restAfter(reply, durations, needs.current));
			}
		}

		follow();
		return () => aborter.abort();
	}, [key, round, shelf, enabled]);

	const again = (forget) => () => {
		if (scan) forget();
		setRound((count) => count + 1);
	};
	const reply = shelf?.get(key) ?? state;
	const isBehind = scan
		? !shelf.has(key) && !reply.error
		: !enabled || Boolean(reply.overdue || reply.outage);
	const isOther = reply.key !== key || reply.shelf !== shelf;
	const stale =
		reply.key !== undefined &&
		(isOther || isBehind || (Boolean(scan) && reply.revision !== revision));
	return {
		...reply,
		call: { query, args },
		stale,
		outdated: !stale && !reply.error && changes !== undefined && reply.changes !== changes,
		refresh: again(() => clearShelf(args)),
		reread: again(() => shelf.delete(key)),
	};
}

/**
 * Sends changes one after another, in order, and keeps the reason if one is refused.
 *
 * @param {() => void} onDone
 */
export function useChange(onDone) {
	const [error, setError] = useState(null);
	const [waiting, setWaiting] = useState(0);
	const queue = useRef(Promise.resolve(null));

	/** @type {(query: string, args: Record<string, any>) => Promise<boolean>} */
	async function send(query, args) {
		setError(null);
		setWaiting((count) => count + 1);
		queue.current = queue.current.then(() => ask(query, args));
		const reply = await queue.current;
		setWaiting((count) => count - 1);
		if (reply.error) setError(reply.error);
		else onDone();
		return !reply.error;
	}
	return { error, busy: waiting > 0, send, dismiss: () => setError(null) };
}

function useEvent(target, type) {
	const [, setCount] = useState(0);
	useLayoutEffect(() => {
		const redraw = () => setCount((count) => count + 1);
		target.addEventListener(type, redraw);
		return () => target.removeEventListener(type, redraw);
	}, [target, type]);
}

const readRoute = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** @returns {Record<string, string>} the part of the address after "#" */
export function useRoute() {
	useEvent(window, "hashchange");
	return readRoute();
}

/** @param {Record<string, string | null>} parts null takes one out of the address */
export function amendRoute(parts) {
	const kept = Object.entries({ ...readRoute(), ...parts }).filter(([, value]) => value != null);
	history.replaceState(null, "", `#${new URLSearchParams(kept)}`);
	dispatchEvent(new Event("hashchange"));
}

/**
 * Like useState, for a choice that is kept in the address and so survives a reload.
 *
 * @param {string} name
 * @returns {[string | null, (value: string | null) => void]}
 */
export function useChoice(name) {
	return [useRoute()[name] ?? null, (value) => amendRoute({ [name]: value })];
}

/** @type {(view: string, subject?: {rel: string, monitor?: string}) => string} */
export function linkTo(view, subject) {
	const parts = Object.entries({ view, rel: subject?.rel, monitor: subject?.monitor });
	return `#${new URLSearchParams(parts.filter(([, value]) => value != null))}`;
}

const darkness = matchMedia("(prefers-color-scheme: dark)");

// Returns a function that reads a colour of the style sheet, for charts.
export function useColours() {
	useEvent(darkness, "change");
	const style = getComputedStyle(document.documentElement);
	return (name) => style.getPropertyValue(`--${name}`).trim();
}
