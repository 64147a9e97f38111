// What a snapshot opens on: a document that describes every table, to be read, searched and printed.

import { useEffect } from "preact/hooks";
import { count, counted } from "../format.js";
import { linkTo, useQuery, useRoute } from "../hooks.js";
import { Answer } from "../parts.jsx";
import { useReferences } from "../relationships/references.js";
import { useTables } from "../tables/catalog.jsx";
import { Entry, EntryLink } from "./entry.jsx";

const sum = (list, part) => list.reduce((total, each) => total + part(each), 0);

function Figure({ label, value, href, children }) {
	return (
		<div>
			<dt>{href ? <a href={href}>{label}</a> : label}</dt>
			<dd>
				{value} <span class="note">{children}</span>
			</dd>
		</div>
	);
}

function Figures({ tables, schemas, references, tallies }) {
	const { list, isComplete } = references;
	const declared = list.filter((each) => each.declared).length;
	const [broken, unknown, holding] = ["broken", "unknown", "holding"].map((verdict) =>
		sum(tallies ?? [], (tally) => tally[verdict]),
	);
	return (
		<dl class="totals">
			<Figure label="Tables" value={count(tables.length)} href={linkTo("tables")}>
				in {counted(schemas.length, "schema")}, with{" "}
				{counted(
					sum(tables, ({ columns }) => columns.length),
					"column",
				)}
			</Figure>
			<Figure label="References" value={count(list.length)} href={linkTo("relationships")}>
				{count(declared)} declared,{" "}
				{isComplete
					? `${count(list.length - declared)} discovered`
					: "no others searched for"}
			</Figure>
			<Figure
				label="Watched rules"
				value={count(tallies && broken + unknown + holding)}
				href={linkTo("health")}
			>
				{broken > 0 && <span class="flawed">{count(broken)} broken </span>}
				{unknown > 0 && `${count(unknown)} with no verdict`}
				{holding > 0 && broken + unknown === 0 && "none broken"}
			</Figure>
		</dl>
	);
}

function Contents({ tables, schemas }) {
	return (
		<section class="contents" aria-label="Contents">
			{schemas.map((schema) => (
				<div key={schema}>
					<h3>Schema {schema}</h3>
					<ul>
						{tables
							.filter((table) => table.schema === schema)
							.map(({ rel }) => (
								<li key={rel}>
									<EntryLink rel={rel}>
										{rel.replace(/^("([^"]|"")*"|[^.]*)\./, "")}
									</EntryLink>
								</li>
							))}
					</ul>
				</div>
			))}
		</section>
	);
}

function Document({ tables, about }) {
	const references = useReferences(tables);
	const health = useQuery("health", {});
	const schemas = [...new Set(tables.map(({ schema }) => schema))];
	const { entry } = useRoute();

	// The entries are drawn empty, and fill in when the references do.
	useEffect(() => {
		if (entry) document.getElementById(entry)?.scrollIntoView();
	}, [entry, references.isComplete]);

	return (
		<article>
			<header>
				<p class="note">Data dictionary</p>
				<h2>{about.database}</h2>
				<p>
					Every table that the role <strong>{about.role}</strong> could read at{" "}
					{new Date(about.now).toLocaleString("sv", { timeZoneName: "shortOffset" })}.
					Views and foreign tables are left out. Types, comments and declared keys are
					from the catalog. Counts and values are from the rows. What is marked{" "}
					<em>discovered</em> was inferred from names and values, and may be wrong.
				</p>
			</header>
			<Figures {...{ tables, schemas, references }} tallies={health.data?.tables} />
			{references.search && <Answer of={references.search}>{() => null}</Answer>}
			<Contents tables={tables} schemas={schemas} />
			{tables.map((table) => (
				<Entry
					key={table.rel}
					table={table}
					references={references}
					tally={health.data?.tables.find(({ rel }) => rel === table.rel)}
				/>
			))}
		</article>
	);
}

/** @param {{status: {data: any}}} props */
export function Dictionary({ status }) {
	return (
		<Answer of={useTables()} empty={`The role ${status.data.role} could read no table.`}>
			{(tables) => <Document tables={tables} about={status.data} />}
		</Answer>
	);
}
