// One table of the dictionary.  Whatever was not computed is said to be unknown, and never to be absent.

import { count, counted, sentence, tableName } from "../format.js";
import { Verdicts, WatchedRules } from "../health/rules.jsx";
import { amendRoute, linkTo, useQuery } from "../hooks.js";
import { Answer, Fields } from "../parts.jsx";
import { useIdentifier } from "../relationships/identifier.js";
import { linkToTable } from "../tables/catalog.jsx";
import { ColumnTable, FieldTable, holderOf } from "../tables/columns.jsx";

const MOST_FIELDS = 150;

/** @param {{rel: string, children?: any}} props */
export function EntryLink({ rel, children = tableName(rel) }) {
	return (
		<a
			href={`${linkTo("dictionary")}&${new URLSearchParams({ entry: rel })}`}
			onClick={() => document.getElementById(rel)?.scrollIntoView()}
		>
			{children}
		</a>
	);
}

// A field that every row has tells exactly how many there are.
function rowsOf(table, profile) {
	const full = profile?.page.find(({ support, each }) => support === 1 && !each);
	if (full)
		return counted(
			Object.values(full.types).reduce((sum, rows) => sum + rows, 0),
			"row",
		);
	return table.rows && !table.has_hidden_rows ? `about ${counted(table.rows, "row")}` : null;
}

function Fact({ label, children }) {
	return (
		<div>
			<dt>{label}</dt>
			<dd>{children}</dd>
		</div>
	);
}

function Identifier({ rel, primary }) {
	const { fields, lack } = useIdentifier(rel, { primary, mayRead: true });
	return (
		<Fact label="Identifier">
			{fields && <Fields names={fields} />}{" "}
			<span class="note">
				{fields && "· "}
				{lack ?? (primary ? "primary key" : "discovered")}
			</span>
		</Fact>
	);
}

function Target({
	of: { from_fields, from_filter, to_rel, to_fields, declared, orphans },
	isListed,
}) {
	return (
		<li>
			<Fields names={from_fields} /> <span class="note">→</span>{" "}
			{isListed ? <EntryLink rel={to_rel} /> : tableName(to_rel)} (
			<Fields names={to_fields} />){" "}
			<span class="note">
				· {declared ? "foreign key" : "discovered"}
				{from_filter && [", where ", <code key="filter">{from_filter}</code>]}
			</span>
			{orphans > 0 && <span class="flawed"> {counted(orphans, "orphan")}</span>}
		</li>
	);
}

// The columns that have no profile are still listed, as they are declared.
function Columns({ table, declared, profile }) {
	const { data, error } = profile;
	const fields = data?.page.slice(0, MOST_FIELDS) ?? [];
	const profiled = new Set(fields.map(({ field }) => holderOf(field)));
	const others = declared.filter(({ name }) => !profiled.has(name));
	const gaps = [
		table.has_hidden_rows &&
			"Row security applies, so this describes only the rows that the role may see.",
		table.has_hidden_columns
			? "The role may not read every column, so the values were not profiled."
			: error && `The values were not profiled. ${sentence(error.message)}`,
		data?.total > fields.length &&
			`These are ${count(fields.length)} of ${count(data.total)} fields.`,
	].filter(Boolean);
	return (
		<>
			{gaps.length > 0 && <p class="notice">{gaps.join(" ")}</p>}
			{fields.length > 0 && <FieldTable fields={fields} declared={declared} />}
			{others.length > 0 && <ColumnTable declared={others} />}
		</>
	);
}

/** @param {{table: import("../tables/catalog.jsx").Listed, references: any, tally?: any}} props */
export function Entry({ table, references, tally }) {
	const { rel } = table;
	const definition = useQuery("definition", { rel });
	const profile = useQuery("profile", { rel });
	const place = ({ from_fields }) => table.columns.indexOf(holderOf(from_fields[0]));
	const targets = references.list
		.filter(({ from_rel }) => from_rel === rel)
		.sort((a, b) => place(a) - place(b));
	const referring = references.list.filter(({ to_rel }) => to_rel === rel);
	const sources = [...new Set(referring.map(({ from_rel }) => from_rel))].sort();
	const checks = definition.data?.constraints.filter(
		({ definition }) => !/^(PRIMARY|FOREIGN) KEY/.test(definition),
	);
	return (
		<section class="entry" id={rel} aria-label={tableName(rel)}>
			<header>
				<h3>{tableName(rel)}</h3>
				<span class="note">
					{[rowsOf(table, profile.data), counted(table.columns.length, "column")]
						.filter(Boolean)
						.join(", ")}
				</span>
				{tally && <Verdicts of={tally} />}
				<a href={linkToTable(rel)} onClick={() => amendRoute({ entry: rel })}>
					Details
				</a>
			</header>
			{table.comment && <p class="comment">{table.comment}</p>}
			<dl class="facts">
				<Identifier rel={rel} primary={references.declared.data?.primary[rel]} />
				{targets.length > 0 && (
					<Fact label="Refers to">
						<ul>
							{targets.map((each) => (
								<Target
									key={each.id}
									of={each}
									isListed={references.unkept.some(
										(other) => other.rel === each.to_rel,
									)}
								/>
							))}
						</ul>
					</Fact>
				)}
				{sources.length > 0 && (
					<Fact label="Referred to by">
						{sources.map((source, i) => [
							i > 0 && ", ",
							<EntryLink key={source} rel={source} />,
						])}
					</Fact>
				)}
				{checks?.length > 0 && (
					<Fact label="Constraints">
						{checks.map(({ name, definition }) => (
							<div key={name}>
								<code>{definition}</code>
							</div>
						))}
					</Fact>
				)}
			</dl>
			<Answer of={definition}>
				{({ columns }) => <Columns table={table} declared={columns} profile={profile} />}
			</Answer>
			{tally && (
				<dl class="facts watched">
					<Fact label="Watched rules">
						<WatchedRules rel={rel} />
					</Fact>
				</dl>
			)}
		</section>
	);
}
