// The Tables view: a list of the tables that the role can read, and a page for each.

import { useEffect, useRef, useState } from "preact/hooks";
import { bytes, count, tableName } from "../format.js";
import { useHealth } from "../health/queries.js";
import { Verdicts } from "../health/rules.jsx";
import { linkTo } from "../hooks.js";
import { Answer, Empty, Panel, Search, Table } from "../parts.jsx";
import { linkToTable, matches, TableLink, useTables } from "./catalog.jsx";
import { TablePage } from "./table.jsx";

const MOST_COLUMNS = 8;

// Each table's page is a view of its own, and the search goes on from one to the next.
let lastWords = "";

function useSearch(tables) {
	const [words, setWords] = useState(lastWords);
	lastWords = words;
	const found = tables.filter(({ rel, comment, columns }) =>
		matches(words, [tableName(rel), comment, ...columns]),
	);
	return {
		words,
		found,
		box: (
			<Search
				label="Search tables and columns"
				placeholder="Table or column"
				value={words}
				onChange={setWords}
			/>
		),
	};
}

// The columns that were searched for come first.
function ColumnNames({ of: columns, words }) {
	const isWanted = (name) => words.split(/\s+/).some((word) => word && matches(word, [name]));
	const shown = [...columns].sort((a, b) => +isWanted(b) - +isWanted(a)).slice(0, MOST_COLUMNS);
	const rest = columns.length - shown.length;
	return (
		<span class="note">
			{shown.map((name, i) => [
				i > 0 && ", ",
				isWanted(name) ? <mark key={name}>{name}</mark> : name,
			])}
			{rest > 0 && ` and ${count(rest)} more`}
		</span>
	);
}

const columns = [
	"Table",
	"Columns",
	["Rows", "number", "The server's estimate"],
	["Size", "number", "When it was last vacuumed or analyzed"],
	["Rules", "number"],
];

function Index({ tables, tallyOf }) {
	const { words, found, box } = useSearch(tables);
	const note = `${words && `${count(found.length)} of `}${count(tables.length)} that this role can read`;
	return (
		<Panel name="table-index" title="Tables" note={note} tools={box}>
			<Table columns={columns}>
				{found.map((table) => (
					<tr key={table.rel}>
						<td>
							<TableLink rel={table.rel} />
							{table.comment && <p class="note">{table.comment}</p>}
						</td>
						<td>
							<ColumnNames of={table.columns} words={words} />
						</td>
						<td class="number">{count(table.rows)}</td>
						<td class="number">{table.bytes > 0 ? bytes(table.bytes) : "–"}</td>
						<td class="number">
							{tallyOf && <Verdicts of={tallyOf.get(table.rel)} table={table} />}
						</td>
					</tr>
				))}
			</Table>
			{found.length === 0 && <Empty>No table or column has that name.</Empty>}
		</Panel>
	);
}

function Menu({ tables, chosen }) {
	const { found, box } = useSearch(tables);
	const list = useRef(null);
	useEffect(() => {
		const current = list.current.querySelector("[aria-current]");
		if (current) list.current.scrollTop = current.offsetTop - list.current.clientHeight / 2;
	}, []);
	return (
		<aside class="panel table-menu">
			{box}
			<ul ref={list}>
				{found.map(({ rel }) => (
					<li key={rel}>
						<a
							href={linkToTable(rel)}
							title={tableName(rel)}
							aria-current={rel === chosen ? "page" : undefined}
						>
							{tableName(rel)}
						</a>
					</li>
				))}
			</ul>
		</aside>
	);
}

/** @param {{status: {data: any}, table?: {rel: string}}} props */
export function Tables({ status, table: chosen }) {
	const tables = useTables();
	const health = useHealth(2000);
	const tallyOf = health.data && new Map(health.data.tables.map((tally) => [tally.rel, tally]));

	function draw(list) {
		if (!chosen) return <Index tables={list} tallyOf={tallyOf} />;
		const table = list.find(({ rel }) => rel === chosen.rel);
		if (!table)
			return (
				<Empty>
					<h2>There is no page for {tableName(chosen.rel)}</h2>
					<p>
						Only tables that this role can read have one. Views and single partitions do
						not.
					</p>
					<a href={linkTo("tables")}>All tables</a>
				</Empty>
			);
		return (
			<>
				<Menu tables={list} chosen={table.rel} />
				<Answer of={health}>
					{() => (
						<TablePage
							table={table}
							tables={list}
							tally={tallyOf.get(table.rel)}
							monitors={status.data.monitors}
						/>
					)}
				</Answer>
			</>
		);
	}
	return (
		<Answer of={tables} empty="This role can read no table.">
			{draw}
		</Answer>
	);
}
