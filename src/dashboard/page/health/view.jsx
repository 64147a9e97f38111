// The Health view: whether the data follows its rules, and what to look at if it does not.

import { useState } from "preact/hooks";
import { isSnapshot } from "../api.js";
import { Fold } from "../fold.jsx";
import { counted, dateTime, tableName } from "../format.js";
import { Answer, CopySql, Empty, Panel, Search } from "../parts.jsx";
import { matches, TableLink, useTables } from "../tables/catalog.jsx";
import { History, Laggards, Problems } from "./incidents.jsx";
import { useHealth } from "./queries.js";
import { Verdicts, WatchedRules } from "./rules.jsx";
import { Start } from "./start.jsx";
import { rulesIn, total, verdictOf } from "./verdict.js";

// The verdict covers only what is watched and what this role may see, and says so.
function scopeOf(tallies, tables, { role, standby }) {
	if (tallies.length === 0)
		return [
			`The role ${role} can see no watched rule, so cod3 cannot tell if the data is all right.`,
		];
	const watched = new Set(tallies.map(({ rel }) => rel));
	const others = tables?.filter(({ rel }) => !watched.has(rel)).length;
	const rest = others > 0 ? `, and none on ${counted(others, "other")}` : "";
	const acknowledged = total(tallies, "acknowledged");
	return [
		`The role ${role} can see ${counted(rulesIn(tallies), "rule")} on ${counted(watched.size, "table")}${rest}.`,
		acknowledged > 0 &&
			`${counted(acknowledged, "incident is", "incidents are")} acknowledged.`,
		standby && "This is a standby, which has the verdicts that have reached it.",
	].filter(Boolean);
}

function Headline({ health, tables, status, isCutOff }) {
	const { tone, headline, doubts } = verdictOf(health, { now: status.now, isCutOff });
	return (
		<section class={`panel verdict ${tone}`} aria-label="Verdict">
			<h2 aria-live="polite">
				{headline} {isSnapshot && <span class="note">as of {dateTime(health.now)}</span>}
			</h2>
			{doubts.length > 0 && <p class="doubts">{doubts.join(" ")}</p>}
			<p class="extent">{scopeOf(health.tables, tables, status).join(" ")}</p>
			{health.tables.length === 0 && tables?.length > 0 && (
				<p class="guard">
					<span>The tables' owner can watch all the suggested rules with one call:</span>
					<code>{health.guard_sql};</code>
					<CopySql sql={health.guard_sql}>Copy</CopySql>
				</p>
			)}
		</section>
	);
}

function TableRules({ rel, tally, table }) {
	if (!tally)
		return (
			<div class="unwatched">
				<TableLink rel={rel} /> <Verdicts table={table} />
			</div>
		);
	const summary = (
		<>
			<strong>{tableName(rel)}</strong> <Verdicts of={tally} />
		</>
	);
	return (
		<Fold summary={summary}>
			<WatchedRules rel={rel} />
			<TableLink rel={rel}>About the table</TableLink>
		</Fold>
	);
}

const urgency = ({ tally }) => (tally ? (tally.broken > 0 ? 0 : tally.unknown > 0 ? 1 : 2) : 3);

// A partition or a materialized view may have watches without being in the list of tables.
function RulesByTable({ tallies, tables }) {
	const [words, setWords] = useState("");
	const tallyOf = new Map(tallies.map((tally) => [tally.rel, tally]));
	const tableOf = new Map(tables.data?.map((table) => [table.rel, table]));
	const all = [...new Set([...tallyOf.keys(), ...tableOf.keys()])];
	const shown = all
		.filter((rel) => matches(words, [tableName(rel)]))
		.map((rel) => ({ rel, tally: tallyOf.get(rel), table: tableOf.get(rel) }))
		.sort((a, b) => urgency(a) - urgency(b));
	return (
		<Panel
			name="by-table"
			title="Rules by table"
			tools={<Search label="Search tables" value={words} onChange={setWords} />}
		>
			{shown.map((each) => (
				<TableRules key={each.rel} {...each} />
			))}
			<Answer of={tables}>
				{() =>
					shown.length === 0 && (
						<Empty>
							{words ? "No table has that name." : "This role can read no table."}
						</Empty>
					)
				}
			</Answer>
		</Panel>
	);
}

/** @param {{status: import("../hooks.js").Query}} props */
export function Health({ status }) {
	const health = useHealth(1000);
	const tables = useTables();

	function draw(data) {
		const { problems, tables: tallies } = data;
		const incidents = total(tallies, "incidents");
		const shared = { status: status.data, onChange: health.refresh };
		return (
			<>
				<Headline
					health={data}
					tables={tables.data}
					status={status.data}
					isCutOff={Boolean(status.stale || health.stale)}
				/>
				<div class="stack">
					<Problems
						title="Open incidents"
						page={problems.filter(({ opened_at }) => opened_at)}
						total={incidents}
						unfolded
						{...shared}
					/>
					<Laggards of={data.laggards} />
					<Problems
						title="Rules with no verdict yet"
						page={problems.filter(({ opened_at }) => !opened_at)}
						total={total(tallies, "broken", "unknown") - incidents}
						{...shared}
					/>
					{tallies.length > 0 ? (
						<History />
					) : (
						tables.data && <Start tables={tables.data} />
					)}
				</div>
				<RulesByTable tallies={tallies} tables={tables} />
			</>
		);
	}
	return <Answer of={health}>{draw}</Answer>;
}
