// The support of each field in the window or in a cluster, and the marks that steer the query.

import { useState } from "preact/hooks";
import { isSnapshot } from "../api.js";
import { count, percent, steps } from "../format.js";
import { Answer, Bar, Field, Panel, Remainder, Search, Tag } from "../parts.jsx";
import { clusterColour } from "./clusters.jsx";

const MOST_FIELDS = 200;

// One document can bring hundreds of fields, which would push all others out of sight.
const MOST_CHANGES_OF_AN_OBJECT = 3;

// In the share of rows.  Less than this is taken for noise.
const NOTABLE_CHANGE = 0.02;

// "previous" is null on the first slide.
const changeOf = ({ support, previous }) => (previous == null ? 0 : support - previous);

const isNew = ({ support, previous }) => previous === 0 && support > 0;
const isGone = ({ support, previous }) => previous > 0 && support === 0;
const hasChanged = (field) =>
	isNew(field) || isGone(field) || Math.abs(changeOf(field)) >= NOTABLE_CHANGE;

function Change({ of: field }) {
	const change = changeOf(field);
	const title = `${percent(field.previous)} in the last window`;
	if (isNew(field))
		return (
			<Tag tone="good" title={title}>
				new
			</Tag>
		);
	if (isGone(field))
		return (
			<Tag tone="bad" title={title}>
				gone
			</Tag>
		);
	if (!hasChanged(field)) return null;
	return (
		<span class={change > 0 ? "mended" : "flawed"} title={title}>
			{change > 0 ? "▲" : "▼"}
			{Math.round(100 * Math.abs(change))}
		</span>
	);
}

function Marks({ field, settings, alter }) {
	const has = (mark) => settings[mark]?.includes(field) ?? false;
	const toggle = (mark) => alter.send("mark", { field, mark: has(mark) ? null : mark });
	const button = (mark, text, help) => (
		<button
			type="button"
			class="mark"
			aria-label={`Make ${field} ${mark}`}
			aria-pressed={has(mark)}
			title={help}
			disabled={isSnapshot}
			onClick={() => toggle(mark)}
		>
			{text}
		</button>
	);
	return (
		<span class="marks">
			{button("mandatory", "pin", "Mandatory: always group by this field")}
			{button("hidden", "hide", "Hidden: keep this field out of the query")}
		</span>
	);
}

// The changed fields, but few of any inner object.  A deep one counts with those around it.
function headlines(fields) {
	const counts = new Map();
	return fields.filter(hasChanged).filter(({ field }) => {
		const object = steps(field).slice(0, -1).slice(0, 3);
		const name = object.join(".");
		counts.set(name, (counts.get(name) ?? 0) + 1);
		return object.length < 2 || counts.get(name) <= MOST_CHANGES_OF_AN_OBJECT;
	});
}

// Marked fields come first, even those that no row has any more, and then those that changed.
function listFields(support, cluster, settings) {
	const marked = [...(settings.mandatory ?? []), ...(settings.hidden ?? [])];
	const absent = marked.filter((name) => !support.some(({ field }) => field === name));
	const fields = cluster
		? Object.entries(cluster.fields).map(([field, share]) => ({ field, support: share }))
		: [...support, ...absent.map((field) => ({ field, support: null }))];
	const tenths = (each) => Math.round(10 * each.support);
	fields.sort(
		(a, b) =>
			tenths(b) - tenths(a) ||
			steps(a.field).length - steps(b.field).length ||
			a.field.localeCompare(b.field),
	);
	const first = fields.filter(({ field }) => marked.includes(field));
	return [...new Set([...first, ...headlines(fields), ...fields])];
}

export function Support({ support, cluster, settings, alter, onAll }) {
	const [search, setSearch] = useState("");
	const all = listFields(support.data ?? [], cluster, settings);
	const found = all.filter(({ field }) =>
		field.toLowerCase().includes(search.trim().toLowerCase()),
	);
	const page = found.slice(0, MOST_FIELDS);
	const note = cluster ? (
		<button type="button" class="small" title="Show the whole window again" onClick={onAll}>
			{count(all.length)} in cluster {cluster.cluster} ×
		</button>
	) : (
		support.data && `${count(all.filter((each) => each.support > 0).length)} in the window`
	);

	return (
		<Panel
			name="fields"
			title="Fields"
			note={note}
			stale={support.stale}
			tools={
				<Search
					label="Search fields"
					placeholder="Search"
					value={search}
					onChange={setSearch}
				/>
			}
		>
			<Answer of={support} empty="The window has no rows.">
				{() => (
					<>
						<ul class="rows">
							{page.map((each) => (
								<li key={each.field}>
									<Field name={each.field} />
									<span class="change">
										<Change of={each} />
									</span>
									<Bar
										share={each.support}
										colour={cluster && `var(--${clusterColour(cluster)})`}
									/>
									<span class="number">{percent(each.support)}</span>
									<Marks field={each.field} settings={settings} alter={alter} />
								</li>
							))}
						</ul>
						<Remainder of={{ total: found.length, page }} what="fields" />
					</>
				)}
			</Answer>
		</Panel>
	);
}
