// The settings of the profiler and analyzer, and the switches of a generator.

import { useRef, useState } from "preact/hooks";
import { isSnapshot } from "../api.js";
import { count, interval } from "../format.js";
import { useChange, useQuery } from "../hooks.js";
import { Panel, Problem } from "../parts.jsx";

const share = { type: "number", min: 0, max: 1, step: "any" };

// cod3_monitors leaves out a setting that has its default.
const inputs = [
	{
		name: "window_size",
		label: "Window",
		help: "How much time the window covers: a multiple of the slide",
	},
	{ name: "slide", label: "Slide", help: "How much time a pane covers" },
	{
		name: "state_capacity",
		label: "Capacity",
		standard: 0.05,
		...share,
		help: "How many groups may be stored, as a share of a pane's rows",
	},
	{
		name: "group_size",
		label: "Group size",
		standard: 2,
		type: "number",
		min: 1,
		help: "How many fields the query groups by",
	},
	{
		name: "alpha",
		label: "Alpha",
		standard: 0.5,
		...share,
		help: "At 1 the query covers the most rows; at 0 it stays closest to the last one",
	},
];

function Refusal({ of: change }) {
	if (!change.error) return null;
	return (
		<Problem title="The change was refused." error={change.error}>
			<button type="button" class="small" onClick={change.dismiss}>
				Dismiss
			</button>
		</Problem>
	);
}

// Only what was edited is sent, so a colleague's change to the rest stands.
export function Controls({ settings, alter }) {
	const [edits, setEdits] = useState({});
	const edited = Object.keys(edits).length > 0;

	// What was applied stands in for the settings until they have been read again.
	const [applied, setApplied] = useState({ edits: {}, over: null });
	const latest = useRef(settings);
	latest.current = settings;
	const shown = { ...(applied.over === settings && applied.edits), ...edits };

	async function submit(event) {
		event.preventDefault();
		if (!(await alter.send("alter", edits))) return;
		setApplied({ edits: shown, over: latest.current });
		setEdits({});
	}
	function undo() {
		setEdits({});
		alter.dismiss();
	}

	return (
		<form class="controls" aria-label="Settings" onSubmit={submit}>
			<fieldset disabled={isSnapshot || alter.busy}>
				{inputs.map(({ name, label, help, standard, ...attributes }) => (
					<label key={name} title={help}>
						{label}
						<input
							required
							{...attributes}
							value={
								shown[name] ??
								(attributes.type
									? (settings[name] ?? standard)
									: interval(settings[name]))
							}
							onInput={(event) =>
								setEdits({ ...edits, [name]: event.currentTarget.value })
							}
						/>
					</label>
				))}
				{!isSnapshot && (
					<button type="submit" class="primary" disabled={!edited}>
						Apply
					</button>
				)}
				{edited && (
					<button type="button" onClick={undo}>
						Undo
					</button>
				)}
				{edited && (
					<span class="note">This changes the monitor for everyone who reads it.</span>
				)}
			</fieldset>
			<Refusal of={alter} />
		</form>
	);
}

function Source({ of: { source, enabled, rate }, steer }) {
	const scale = (label, sign, factor) => (
		<button
			type="button"
			class="small"
			aria-label={`${label} ${source}`}
			title={label}
			disabled={!enabled}
			onClick={() => steer({ source, factor })}
		>
			{sign}
		</button>
	);
	return (
		<li>
			<label>
				<input
					type="checkbox"
					checked={enabled}
					onChange={() => steer({ source, enabled: !enabled })}
				/>{" "}
				{source}
			</label>
			<span class="note">{count(rate)} a second</span>
			{scale("Slow down", "½", 0.5)}
			{scale("Speed up", "×2", 2)}
		</li>
	);
}

// There are none without --sources.
export function Sources() {
	const sources = useQuery("sources", {}, { every: 5000, enabled: !isSnapshot });
	const change = useChange(sources.refresh);
	if (!sources.error && !sources.data?.length) return null;
	return (
		<Panel name="sources" title="Sources">
			<Refusal of={change} />
			{sources.error && <Problem error={sources.error} />}
			<ul>
				{sources.data?.map((each) => (
					<Source
						key={each.source}
						of={each}
						steer={(setting) => change.send("steer", setting)}
					/>
				))}
			</ul>
		</Panel>
	);
}
