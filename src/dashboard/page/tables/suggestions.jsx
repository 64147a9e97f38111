// The rules that a table's rows follow, and the SQL to watch or enforce them.

import { useState } from "preact/hooks";
import { isSnapshot } from "../api.js";
import { Fold, Sql } from "../fold.jsx";
import { count } from "../format.js";
import { Rule } from "../health/rules.jsx";
import { hasScanned, useQuery } from "../hooks.js";
import { Answer, Consent, CopySql, Empty, Panel, Refresh } from "../parts.jsx";

/** @param {{rules: any[], place?: (rule: any) => any}} props Rows of cod3_suggest. */
export function SuggestionList({ rules, place }) {
	return (
		<ul class="rule-list">
			{rules.map((rule) => (
				<li key={`${rule.rel} ${rule.name}`}>
					<div>
						{place && <>{place(rule)}: </>}
						<strong>{rule.name}</strong>
						<Rule of={rule} />
						<p class="note">{rule.reason}</p>
						{rule.statement && (
							<Fold summary="SQL to enforce it">
								<Sql text={rule.statement} />
							</Fold>
						)}
					</div>
				</li>
			))}
		</ul>
	);
}

// The server rewrites a watched rule, but a watch from cod3_guard keeps the suggestion's name.
const areAlike = (a, b) => a.name === b.name || (a.rule === b.rule && a.filter === b.filter);

function NewFirst({ fresh, watched }) {
	if (fresh.length + watched.length === 0) return <Empty>None is evident.</Empty>;
	return (
		<>
			<SuggestionList rules={fresh} />
			{watched.length > 0 && (
				<Fold summary={`${count(watched.length)} like those that are watched`}>
					<SuggestionList rules={watched} />
				</Fold>
			)}
		</>
	);
}

/**
 * Suggestions look for the keys that a table refers to, and so "cost" is that of the other tables too.
 * @param {{table: import("./catalog.jsx").Listed, watches: any[], guard: string,
 *   cost: {isLarge: boolean, text: string}}} props
 */
export function Suggestions({ table, watches, guard, cost }) {
	const [isAllowed, setAllowed] = useState(
		isSnapshot || hasScanned("suggestions", { rel: table.rel }),
	);
	const { rel, schema } = table;
	const enabled = isAllowed || !cost.isLarge;
	const args = isSnapshot ? { schema: table.on_path ? null : schema } : { rel };
	const suggestions = useQuery("suggestions", args, { scan: true, enabled });
	const rules = (suggestions.data ?? []).filter((rule) => rule.rel === rel);
	const watched = rules.filter((rule) => watches.some((watch) => areAlike(watch, rule)));
	const fresh = rules.filter((rule) => !watched.includes(rule));

	// A snapshot has one reply for many tables, with the notices about all of them.
	const notices = suggestions.notices?.filter(
		({ message }) => !isSnapshot || message.includes(`"${table.name}"`),
	);
	const tools = (
		<>
			{fresh.length > 0 && <CopySql sql={guard}>Copy SQL to watch them</CopySql>}
			<Refresh of={suggestions} />
		</>
	);
	return (
		<Panel name="suggestions" title="Suggested rules" tools={tools} stale={suggestions.stale}>
			{enabled ? (
				<Answer of={{ ...suggestions, notices }}>
					{() => <NewFirst fresh={fresh} watched={watched} />}
				</Answer>
			) : (
				<Consent onGiven={() => setAllowed(true)}>
					Finding rules reads all of this table and the others on the search path:{" "}
					{cost.text}.
				</Consent>
			)}
		</Panel>
	);
}
