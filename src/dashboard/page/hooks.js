// State that comes from outside the components: queries, the address and the colour scheme.

import { useEffect, useRef, useState } from "preact/hooks";
import { ask, isOutage, isSnapshot, keyOf } from "./api.js";

const RETRY_MS = 1000;

// A query that repeats rests for this many times as long as it took, to spare the server.
const REST_FACTOR = 4;

// The replies that cost a read of a table outlive their view.  Those about one monitor are kept and
// forgotten together, so that they agree, and so are those about none.
const shelves = new Map();

const shelfName = ({ rel, monitor }) => (monitor ? JSON.stringify([rel, monitor]) : "");

function shelfOf(args) {
	if (!shelves.has(shelfName(args))) shelves.set(shelfName(args), new Map());
	return shelves.get(shelfName(args));
}

// Asks a query, and again whenever its arguments change.
//
//	every		repeats it after so many milliseconds, while the page is visible
//	revision	skips a repetition if this has not changed
//	scan		it reads a table, so its reply is kept until a refresh() of its shelf
//	enabled		false leaves it unasked
//
// Until a reply to new arguments arrives, the former one is returned as stale.
export function useQuery(query, args, options = {}) {
	const { every, scan, enabled = true, lane = scan ? "scan" : "quick" } = options;
	const key = keyOf(query, args);
	const shelf = scan ? shelfOf(args) : undefined;
	const [state, setState] = useState({});
	const [round, setRound] = useState(0);
	const revision = useRef();
	revision.current = options.revision;

	useEffect(() => {
		if (!enabled || shelf?.has(key)) return;
		const aborter = new AbortController();
		let timer;
		let answered;

		async function run() {
			const began = performance.now();
			const asked = revision.current;
			const reply = await ask(query, args, { lane, signal: aborter.signal });
			if (aborter.signal.aborted) return;
			if (isOutage(reply.error)) {
				setState((former) => ({ ...former, outage: reply.error }));
				timer = setTimeout(run, RETRY_MS);
				return;
			}
			const next = { ...reply, key, shelf, at: new Date() };
			if (!reply.error) shelf?.set(key, next);
			setState(next);
			answered = reply.error ? undefined : asked;
			if (every && !isSnapshot)
				rest(Math.max(every, REST_FACTOR * (performance.now() - began)));
		}

		function rest(milliseconds) {
			const isIdle = () =>
				document.hidden || (answered !== undefined && answered === revision.current);
			timer = setTimeout(() => (isIdle() ? rest(every) : run()), milliseconds);
		}

		run();
		return () => {
			aborter.abort();
			clearTimeout(timer);
		};
	}, [key, round, shelf, enabled]);

	function refresh() {
		if (scan) shelves.delete(shelfName(args));
		setRound((count) => count + 1);
	}

	if (shelf?.has(key)) return { ...shelf.get(key), refresh };
	const stale = state.key !== undefined && (state.key !== key || state.shelf !== shelf);
	return { ...state, stale, refresh };
}

export const hasScanned = (query, args) => shelfOf(args).has(keyOf(query, args));

// Sends a change, and keeps the reason if it is refused.
export function useChange(onDone) {
	const [state, setState] = useState({});
	async function send(query, args) {
		setState({ busy: true });
		const { error } = await ask(query, args);
		setState({ error });
		if (!error) onDone();
		return !error;
	}
	return { ...state, send, dismiss: () => setState({}) };
}

function useEvent(target, type) {
	const [, setCount] = useState(0);
	useEffect(() => {
		const redraw = () => setCount((count) => count + 1);
		target.addEventListener(type, redraw);
		return () => target.removeEventListener(type, redraw);
	}, [target, type]);
}

// The part of the address after "#", as an object.
export function useRoute() {
	useEvent(window, "hashchange");
	return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

export function linkTo(view, monitor) {
	const place = monitor ? { rel: monitor.rel, monitor: monitor.monitor } : {};
	return `#${new URLSearchParams({ view, ...place })}`;
}

const darkness = matchMedia("(prefers-color-scheme: dark)");

// Returns a function that reads a colour of the style sheet, for charts.
export function useColours() {
	useEvent(darkness, "change");
	const style = getComputedStyle(document.documentElement);
	return (name) => style.getPropertyValue(`--${name}`).trim();
}
