// Everything about one table.

import { useState } from "preact/hooks";
import { isSnapshot } from "../api.js";
import { count, counted, tableName } from "../format.js";
import { FoldedRules, Verdicts } from "../health/rules.jsx";
import { linkTo, useQuery } from "../hooks.js";
import { Answer, Empty, Panel } from "../parts.jsx";
import { sizeOfPath, sizeOfTable, stateOf } from "./catalog.jsx";
import { Columns, DeclaredColumns } from "./columns.jsx";
import { Flatten, Normalize } from "./reshape.jsx";
import { Constraints, Identifiers, Kinds } from "./structure.jsx";
import { Suggestions } from "./suggestions.jsx";

const SAMPLE_ROWS = 100000;

// How much of each large table may be read, by its oid: "sample" or "all".  It outlives the view.
const consents = new Map();

function useExtent(table, isLarge) {
	const [, setCount] = useState(0);
	function allow(extent) {
		consents.set(table.oid, extent);
		setCount((count) => count + 1);
	}
	return [isSnapshot || !isLarge ? "all" : consents.get(table.oid), allow];
}

function Heading({ table, size, tally, monitors }) {
	const place = { table: table.rel, ...(!table.on_path && { schema: table.schema }) };
	const own = monitors.filter(({ rel, settings }) => rel === table.rel && settings.fds);
	return (
		<header class="table-heading">
			<a class="back" href={linkTo("tables")}>
				All tables
			</a>
			<h2>{tableName(table.rel)}</h2>
			<Verdicts of={tally} table={table} />
			<span class="note">
				{[counted(table.columns.length, "column"), size.text].filter(Boolean).join(", ")}
			</span>
			<a href={`${linkTo("relationships")}&${new URLSearchParams(place)}`}>Relationships</a>
			{own.length > 0 && <a href={linkTo("dependencies", own[0])}>Dependencies</a>}
			{table.comment && <p>{table.comment}</p>}
			{table.has_hidden_rows && (
				<p class="notice">
					Row security applies, so this describes only the rows that this role may see,
					and shows no rules.
				</p>
			)}
		</header>
	);
}

function Question({ size, allow }) {
	return (
		<Empty>
			<p>This table is large: {size.text}. A profile of its values has to read it.</p>
			<p class="buttons">
				<button type="button" class="primary" onClick={() => allow("sample")}>
					Profile a sample of {count(SAMPLE_ROWS)} rows
				</button>
				<button type="button" onClick={() => allow("all")}>
					Read all of it
				</button>
			</p>
		</Empty>
	);
}

function Described({ table, tables, definition, monitors, tally = undefined }) {
	const { rel } = table;
	const size = sizeOfTable({ rows: table.rows, bytes: definition.bytes });
	const [extent, allow] = useExtent(table, size.isLarge);
	const isReadable = !table.has_hidden_columns;
	const isWhole = isReadable && !table.has_hidden_rows;
	const isRead = isReadable && extent !== undefined;
	const sample_rows = extent === "sample" ? SAMPLE_ROWS : null;
	const note = sample_rows && `from a sample of ${count(sample_rows)} rows`;

	const changes = stateOf(table);
	const scan = { scan: true, enabled: isRead };
	const profile = useQuery("profile", { rel, sample_rows }, scan);
	const identifiers = useQuery("identifiers", { rel, sample_rows }, { ...scan, changes });
	const kinds = useQuery("kinds", { rel }, { scan: true, enabled: isRead && extent === "all" });
	const watches = useQuery("table_rules", { rel }, { every: 2000, enabled: Boolean(tally) });
	const others = sizeOfPath(tables);

	return (
		<>
			<Heading table={table} size={size} tally={tally} monitors={monitors} />
			{isRead && sample_rows && (
				<p class="notice">
					Exact figures and the kinds of row need more than a sample.
					<button type="button" onClick={() => allow("all")}>
						Read all of it
					</button>
				</p>
			)}
			{isRead ? (
				<Columns profile={profile} declared={definition.columns} note={note} />
			) : (
				<DeclaredColumns declared={definition.columns}>
					{isReadable ? (
						<Question size={size} allow={allow} />
					) : (
						<p class="notice">
							This role may not read every column, so there is no profile of the
							values.
						</p>
					)}
				</DeclaredColumns>
			)}
			<div class="stack">
				{tally && (
					<Panel name="watched" title="Watched rules">
						<Answer of={watches}>{(list) => <FoldedRules watches={list} />}</Answer>
					</Panel>
				)}
				{isWhole && (
					<Suggestions
						table={table}
						watches={(tally && watches.data) ?? []}
						guard={definition.guard_sql}
						cost={size.isLarge && extent !== "all" ? size : others}
					/>
				)}
			</div>
			<div class="stack">
				{isRead && <Identifiers identifiers={identifiers} note={note} />}
				<Constraints definition={definition} />
				{isRead && extent === "all" && <Kinds kinds={kinds} rel={rel} />}
			</div>
			{isReadable && table.has_documents && <Flatten rel={rel} />}
			{isWhole && table.columns.length > 1 && (
				<Normalize rel={rel} sample_rows={sample_rows} note={note} />
			)}
		</>
	);
}

/**
 * @param {{table: import("./catalog.jsx").Listed, tables: import("./catalog.jsx").Listed[],
 *   tally?: import("../health/verdict.js").Tally, monitors: any[]}} props
 */
export function TablePage(props) {
	const definition = useQuery("definition", { rel: props.table.rel }, { every: 5000 });
	return (
		<article class="table-page">
			<Answer of={definition}>{(data) => <Described {...props} definition={data} />}</Answer>
		</article>
	);
}
