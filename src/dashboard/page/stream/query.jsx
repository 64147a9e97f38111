// The query that the analyzer chose, its rivals, and its result.

import { useState } from "preact/hooks";
import { count, counted, measure, score } from "../format.js";
import { Answer, Bar, Field, Fields, Panel, Remainder, Table, Tag, Value } from "../parts.jsx";
import { valueText } from "../values.js";

const AGGREGATES = ["avg", "sum", "min", "max", "count"];
const MOST_MEASURES = 12;

const queryColumns = [
	"Group by",
	["Covers", "number", "Representativeness: the share of rows with one of these fields"],
	["Continuity", "number", "How well the last query's fields determine these"],
	["Score", "number", "alpha × covers + (1 − alpha) × continuity"],
];

function Standing({ of: { chosen, stored, fits, pane_groups: groups } }) {
	if (chosen) return <Tag tone="accent">chosen</Tag>;
	if (stored) return <Tag title="Its result is kept too">stored</Tag>;
	if (fits) return null;
	return (
		<Tag tone="warning" title={`${counted(groups, "group")} a pane are past the capacity`}>
			too large
		</Tag>
	);
}

function Candidates({ queries }) {
	return (
		<Table columns={queryColumns}>
			{queries.map((query) => (
				<tr key={query.group_by} aria-current={query.chosen}>
					<td class="wide">
						<span class="dependency">
							{query.group_by.length > 0 ? (
								<Fields names={query.group_by} />
							) : (
								"nothing"
							)}{" "}
							<Standing of={query} />
						</span>
					</td>
					<td class="number">{score(query.representativeness)}</td>
					<td class="number">{score(query.continuity)}</td>
					<td class="number">{score(query.score)}</td>
				</tr>
			))}
		</Table>
	);
}

// Those that the most rows have come first.  Rounding keeps the order from flickering.
function measuresOf(groups) {
	const rows = groups.reduce((sum, group) => sum + group.rows, 0);
	const counts = new Map();
	for (const [field, { count }] of groups.flatMap((group) => Object.entries(group.measures)))
		counts.set(field, (counts.get(field) ?? 0) + count);
	const rank = (field) => Math.round((4 * counts.get(field)) / rows);
	return [...counts.keys()].sort((a, b) => rank(b) - rank(a) || a.localeCompare(b));
}

const Measure = ({ of: number }) => (
	<td class="number" title={number?.toString()}>
		{measure(number)}
	</td>
);

// The rows are in the order of their values, so that a group stays where it is as it grows.
function Result({ groups, measures, aggregate }) {
	const fields = Object.keys(groups.page[0].group_values).sort();
	const key = (group) =>
		fields
			.map((field) =>
				group.group_values[field] === null
					? "\u{10ffff}"
					: valueText(group.group_values[field]),
			)
			.join("\t");
	const isWhole = groups.total === groups.page.length;
	const rows =
		isWhole && groups.total <= 30
			? [...groups.page].sort((a, b) => key(a).localeCompare(key(b), "en", { numeric: true }))
			: groups.page;
	const heading = (field) => <Field key={field} name={field} />;
	return (
		<>
			<Table
				columns={[
					...fields.map(heading),
					["Rows", "number"],
					...measures.map((field) => [heading(field), "number"]),
				]}
			>
				{rows.map((group, i) => (
					<tr key={i}>
						{fields.map((field) => (
							<td key={field}>
								<Value
									of={group.group_values[field]}
									among={rows.map((each) => each.group_values[field])}
								/>
							</td>
						))}
						<td class="number">
							{count(group.rows)} <Bar share={group.rows / groups.page[0].rows} />
						</td>
						{measures.map((field) => (
							<Measure key={field} of={group.measures[field]?.[aggregate]} />
						))}
					</tr>
				))}
			</Table>
			<Remainder of={groups} what="groups, the largest" />
		</>
	);
}

export function Query({ queries, summary }) {
	const [aggregate, setAggregate] = useState(AGGREGATES[0]);
	const [first, setFirst] = useState("");
	const measures = measuresOf(summary.data?.page ?? []);
	const shown = [...new Set([first, ...measures])]
		.filter((field) => measures.includes(field))
		.slice(0, MOST_MEASURES);
	const tools = measures.length > 0 && (
		<>
			<select
				aria-label="Aggregate"
				onChange={(event) => setAggregate(event.currentTarget.value)}
				value={aggregate}
			>
				{AGGREGATES.map((name) => (
					<option key={name}>{name}</option>
				))}
			</select>
			<select
				aria-label="First measure"
				onChange={(event) => setFirst(event.currentTarget.value)}
				value={first}
			>
				<option value="">
					{shown.length < measures.length ? `${shown.length} of ` : ""}
					{counted(measures.length, "measure")}
				</option>
				{[...measures].sort().map((field) => (
					<option key={field} value={field}>
						{field}
					</option>
				))}
			</select>
		</>
	);
	return (
		<>
			<Panel
				name="queries"
				title="Query"
				note="the chosen one and its closest rivals"
				stale={queries.stale}
			>
				<Answer of={queries} empty="There is nothing to group by.">
					{(list) => <Candidates queries={list} />}
				</Answer>
			</Panel>
			<Panel
				name="result"
				title="Result"
				note={summary.data && counted(summary.data.total, "group")}
				tools={tools}
				stale={summary.stale}
			>
				<Answer of={summary} empty="The window has no rows.">
					{(groups) => <Result groups={groups} measures={shown} aggregate={aggregate} />}
				</Answer>
			</Panel>
		</>
	);
}
