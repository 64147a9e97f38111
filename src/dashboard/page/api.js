// Gets the reply to a named query: from the program that serves the page, or from a snapshot.
// A reply is {data, notices} or {error: {kind, code, message, detail, hint}}.

import { searchDependencies } from "./dependencies/search.js";
import { parse } from "./json.js";

const token = new URLSearchParams(location.search).get("token");

export function keyOf(query, args) {
	const given = Object.entries(args).filter(([, value]) => value != null);
	return JSON.stringify([query, given.sort(([a], [b]) => (a < b ? -1 : 1))]);
}

// A snapshot has one reply for all parts of a list.
const storedKey = (query, { words, skip, take, ...args }) =>
	keyOf(query, query === "slides" ? { ...args, as_of: null } : args);

const stored = document.getElementById("snapshot");
const entries = stored ? parse(stored.textContent) : [];
const snapshot = new Map(
	entries.map((entry) => [storedKey(entry.query, entry.arguments), entry.reply]),
);

export const isSnapshot = stored !== null;

function lookUp(query, args) {
	const reply = snapshot.get(storedKey(query, args));
	if (!reply) return { error: { kind: "absent", message: "This snapshot does not include it." } };
	return query === "dependencies" && reply.data
		? { data: searchDependencies(reply.data, args) }
		: reply;
}

// A browser opens six connections to a host.  Lanes keep slow queries from taking them all.
class Lane {
	constructor(width) {
		this.free = width;
		this.waiting = [];
	}

	async run(task) {
		if (this.free > 0) this.free--;
		else await new Promise((resume) => this.waiting.push(resume));
		try {
			return await task();
		} finally {
			if (this.waiting.length > 0) this.waiting.shift()();
			else this.free++;
		}
	}
}

const lanes = { urgent: new Lane(Infinity), quick: new Lane(3), scan: new Lane(2) };

async function post(query, args, signal) {
	try {
		const response = await fetch(`query/${query}`, {
			method: "POST",
			headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
			body: JSON.stringify(args),
			signal,
		});
		const text = await response.text();
		if (response.ok) return parse(text);
		return { error: { kind: response.status === 403 ? "token" : "request", message: text } };
	} catch {
		return { error: { kind: "program", message: "cod3-dashboard does not answer." } };
	}
}

/**
 * Aborting the signal also cancels the query on the server.
 *
 * @param {string} query
 * @param {Record<string, any>} args
 * @param {{lane?: string, signal?: AbortSignal}} [options]
 */
export async function ask(query, args, { lane = "urgent", signal } = {}) {
	return isSnapshot ? lookUp(query, args) : lanes[lane].run(() => post(query, args, signal));
}
