// What a query is doing while the page waits for it.

import { useEffect, useState } from "preact/hooks";
import { isSnapshot } from "./api.js";
import { duration, percent, sentence, tableName } from "./format.js";
import { useQuery } from "./hooks.js";

// Most replies come sooner, and cost the server no question about their progress.
const PATIENCE_MS = 700;

function Phase({ call: { query, args }, otherwise }) {
	const { data } = useQuery("progress", { query, rel: args.rel }, { every: 500, lane: "urgent" });
	if (!data) return otherwise;
	const facts = [
		data.rel !== args.rel && data.rel && tableName(data.rel),
		data.progress != null && percent(data.progress),
		data.is_blocked && "waiting for a lock",
		duration(data.seconds),
	];
	return (
		<>
			<span>{sentence(data.phase ?? "working").replace(/\.$/, "…")}</span>
			{data.progress != null && <progress aria-label={data.phase} value={data.progress} />}
			<span class="note">{facts.filter(Boolean).join(" · ")}</span>
		</>
	);
}

/**
 * @param {{call: {query: string, args: {rel?: string}}, isRenewal?: boolean}} props The query that is
 *   awaited.  A renewal has its last reply on the screen, and so shows nothing until there is news.
 */
export function Progress({ call, isRenewal }) {
	const [isLong, setLong] = useState(false);
	useEffect(() => {
		const timer = setTimeout(() => setLong(!isSnapshot), PATIENCE_MS);
		return () => clearTimeout(timer);
	}, []);
	const otherwise = isRenewal ? null : "Working…";
	return (
		<div class={isRenewal ? "empty renewing" : "empty waiting"}>
			{isLong && call ? <Phase call={call} otherwise={otherwise} /> : otherwise}
		</div>
	);
}
