// The rules that are watched on a table, and their verdicts.

import { count, moment, percent, sentence } from "../format.js";
import { useQuery } from "../hooks.js";
import { Answer, Tag } from "../parts.jsx";

/** @param {{of: {holds: boolean|null}}} props */
export function Verdict({ of: { holds } }) {
	if (holds === null) return <Tag tone="warning">no verdict</Tag>;
	return holds ? <Tag tone="good">holds</Tag> : <Tag tone="bad">broken</Tag>;
}

/** @param {{of?: import("./verdict.js").Tally}} props A table with no tally has no watch. */
export function Verdicts({ of: tally }) {
	if (!tally) return <span class="note">not watched</span>;
	const { broken, unknown, holding } = tally;
	return (
		<span class="tags">
			{broken > 0 && <Tag tone="bad">{count(broken)} broken</Tag>}{" "}
			{unknown > 0 && <Tag tone="warning">{count(unknown)} unknown</Tag>}{" "}
			{holding > 0 && (
				<Tag tone={broken + unknown > 0 ? "plain" : "good"}>
					{count(holding)} {holding === 1 ? "holds" : "hold"}
				</Tag>
			)}
		</span>
	);
}

/** @param {{of: {rule: string, filter?: string, max_error?: number}}} props */
export function Rule({ of: { rule, filter, max_error } }) {
	return (
		<div class="rule">
			<code>{rule}</code>{" "}
			{filter && (
				<span class="note">
					where <code>{filter}</code>{" "}
				</span>
			)}
			{max_error > 0 && <span class="note">allows {percent(max_error)}</span>}
		</div>
	);
}

/** @param {{watches: any[]}} props Rows of cod3_watches. */
export function RuleTable({ watches }) {
	return (
		<ul class="rule-list">
			{watches.map((watch) => (
				<li key={watch.name}>
					<div>
						<strong>{watch.name}</strong>
						<Rule of={watch} />
						{watch.reason && (
							<p class="note">
								{sentence(watch.reason)}{" "}
								{watch.holds === false && `Since ${moment(watch.since)}.`}
							</p>
						)}
					</div>
					<Verdict of={watch} />
				</li>
			))}
		</ul>
	);
}

/** @param {{rel: string}} props */
export function WatchedRules({ rel }) {
	const watches = useQuery("table_rules", { rel }, { every: 2000 });
	return <Answer of={watches}>{(list) => <RuleTable watches={list} />}</Answer>;
}
