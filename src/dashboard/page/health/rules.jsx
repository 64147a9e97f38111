// The rules that are watched on a table, and their verdicts.

import { kindOf } from "../dependencies/evidence.jsx";
import { Fold } from "../fold.jsx";
import { count, moment, percent, sentence } from "../format.js";
import { useQuery } from "../hooks.js";
import { Answer, Tag } from "../parts.jsx";

/** @param {{of: {holds: boolean|null, rule: string}}} props */
export function Verdict({ of: { holds, rule } }) {
	if (holds === null) return <Tag tone="warning">unknown</Tag>;
	if (holds) return <Tag tone="good">holds</Tag>;
	return <Tag tone="bad">{kindOf(rule) === "schema" ? "changed" : "broken"}</Tag>;
}

/**
 * A table with no tally has no watch, unless this role may not see all of it.
 *
 * @param {{of?: import("./verdict.js").Tally, table?: import("../tables/catalog.jsx").Listed}} props
 */
export function Verdicts({ of: tally, table }) {
	const isHidden = table?.has_hidden_rows || table?.has_hidden_columns;
	if (!tally) return <span class="note">{isHidden ? "rules not visible" : "not watched"}</span>;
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

// Beyond so many rules, those that hold are folded away.
const MOST_UNFOLDED = 8;

/** @param {{watches: any[]}} props */
export function FoldedRules({ watches }) {
	const holding = watches.filter(({ holds }) => holds);
	if (watches.length <= MOST_UNFOLDED || holding.length < 2)
		return <RuleTable watches={watches} />;
	return (
		<>
			<RuleTable watches={watches.filter(({ holds }) => !holds)} />
			<Fold summary={`${count(holding.length)} rules that hold`}>
				<RuleTable watches={holding} />
			</Fold>
		</>
	);
}

/** @param {{rel: string}} props */
export function WatchedRules({ rel }) {
	const watches = useQuery("table_rules", { rel }, { every: 2000 });
	return <Answer of={watches}>{(list) => <RuleTable watches={list} />}</Answer>;
}
