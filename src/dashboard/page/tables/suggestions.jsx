// The rules that a table's rows follow, and the SQL to watch or enforce them.

import { useState } from "preact/hooks";
import { isSnapshot } from "../api.js";
import { Fold, Sql } from "../fold.jsx";
import { Rule } from "../health/rules.jsx";
import { useQuery } from "../hooks.js";
import { Answer, Consent, CopySql, Empty, Panel, Refresh, Tag } from "../parts.jsx";

/** @param {{rules: any[], place?: (rule: any) => any}} props Rows of cod3_suggest. */
export function SuggestionList({ rules, place }) {
	return (
		<ul class="rule-list">
			{rules.map((rule) => (
				<li key={`${rule.rel} ${rule.name}`}>
					<div>
						{place && <>{place(rule)}: </>}
						<strong>{rule.name}</strong> {rule.isWatched && <Tag>watched</Tag>}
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

const sameRule = (a, b) => a.rule === b.rule && a.filter === b.filter;

/**
 * Suggestions look for the keys that a table refers to, and so "cost" is that of the other tables too.
 * @param {{table: import("./catalog.jsx").Listed, watches: any[], guard: string,
 *   cost: {isLarge: boolean, text: string}}} props
 */
export function Suggestions({ table, watches, guard, cost }) {
	const [isAllowed, setAllowed] = useState(isSnapshot);
	const { rel, schema } = table;
	const enabled = isAllowed || !cost.isLarge;
	const args = isSnapshot ? { schema: table.on_path ? null : schema } : { rel };
	const suggestions = useQuery("suggestions", args, { scan: true, enabled });
	const rules = (suggestions.data ?? [])
		.filter((rule) => rule.rel === rel)
		.map((rule) => ({ ...rule, isWatched: watches.some((watch) => sameRule(watch, rule)) }));
	const tools = (
		<>
			{rules.some((rule) => !rule.isWatched) && (
				<CopySql sql={guard}>Copy SQL to watch them</CopySql>
			)}
			<Refresh of={suggestions} />
		</>
	);
	return (
		<Panel name="suggestions" title="Suggested rules" tools={tools} stale={suggestions.stale}>
			{enabled || suggestions.data ? (
				<Answer of={suggestions}>
					{() =>
						rules.length > 0 ? (
							<SuggestionList rules={rules} />
						) : (
							<Empty>None is evident.</Empty>
						)
					}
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
