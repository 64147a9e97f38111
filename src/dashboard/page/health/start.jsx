// What a database with no watch gets in place of incidents: the rules that it could have.

import { useState } from "preact/hooks";
import { isSnapshot } from "../api.js";
import { Fold } from "../fold.jsx";
import { count, counted, tableName } from "../format.js";
import { hasScanned, useQuery } from "../hooks.js";
import { Answer, Consent, Panel, Refresh, Remainder } from "../parts.jsx";
import { sizeOfPath, stateOf, TableLink } from "../tables/catalog.jsx";
import { SuggestionList } from "../tables/suggestions.jsx";

const MOST_SHOWN = 30;

const kinds = {
	key: "Keys",
	reference: "References",
	dependency: "Dependencies",
	not_null: "Required fields",
	values: "Sets of values",
	range: "Ranges",
	pattern: "Patterns",
	order: "Orders",
	type: "Types",
	schema: "Schemas",
	volume: "Row counts",
	freshness: "Freshness",
};

function Some({ of: rules }) {
	const page = rules.slice(0, MOST_SHOWN);
	const place = (rule) => <TableLink rel={rule.rel}>{tableName(rule.rel)}</TableLink>;
	return (
		<>
			<SuggestionList rules={page} place={place} />
			<Remainder of={{ total: rules.length, page }} what="rules; each table lists its own" />
		</>
	);
}

function Found({ rules }) {
	const groups = [
		["Rules that have exceptions already", rules.filter((rule) => rule.max_error > 0)],
		...[...new Set([...Object.keys(kinds), ...rules.map(({ kind }) => kind)])].map((kind) => [
			kinds[kind] ?? kind,
			rules.filter((rule) => rule.kind === kind),
		]),
	].filter(([, members]) => members.length > 0);
	return groups.map(([title, members], i) => (
		<Fold
			key={title}
			open={i === 0}
			summary={
				<>
					<strong>{title}</strong> <span class="note">{count(members.length)}</span>
				</>
			}
		>
			<Some of={members} />
		</Fold>
	));
}

/** @param {{tables: import("../tables/catalog.jsx").Listed[]}} props */
export function Start({ tables }) {
	const [isAllowed, setAllowed] = useState(isSnapshot || hasScanned("suggestions", {}));
	const size = sizeOfPath(tables);
	const changes = tables.map(stateOf);
	const enabled = isAllowed || !size.isLarge;
	const suggestions = useQuery("suggestions", {}, { scan: true, changes, enabled });
	const found =
		suggestions.data && `${counted(suggestions.data.length, "rule")} that the rows follow`;
	return (
		<Panel
			name="start"
			title="Suggested rules"
			note={found}
			tools={<Refresh of={suggestions} />}
		>
			{enabled ? (
				<Answer
					of={suggestions}
					empty="No rule is evident in the tables on the search path."
				>
					{(rules) => <Found rules={rules} />}
				</Answer>
			) : (
				<Consent onGiven={() => setAllowed(true)}>
					Finding rules reads every table on the search path: {size.text}.
				</Consent>
			)}
		</Panel>
	);
}
