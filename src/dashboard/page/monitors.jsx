// The Monitors view: what each monitor covers, and how it is doing.

import { useState } from "preact/hooks";
import {
	bytes,
	count,
	counted,
	duration,
	interval,
	monitorName,
	percent,
	sentence,
} from "./format.js";
import { whyNotCurrent } from "./freshness.js";
import { linkTo, useQuery } from "./hooks.js";
import { Bar, Empty, Panel, Problem, Search, Table, Tag } from "./parts.jsx";
import { matches } from "./tables/catalog.jsx";

const tones = { live: "good", building: "warning", waiting: "plain", failed: "bad" };

export function State({ of: { state, phase, progress, lag } }) {
	const doubt = whyNotCurrent({ state, lag });
	return (
		<span class="state">
			<Tag tone={state === "live" && doubt ? "warning" : tones[state]}>{doubt ?? state}</Tag>
			{progress != null && <Bar share={progress} />}
			<span class="note">
				{[phase, progress != null && percent(progress)].filter(Boolean).join(", ")}
			</span>
		</span>
	);
}

// cod3_monitors has only an error's message.  A reader raises it with its detail and hint, but calls
// on the worker to do so, and must therefore not repeat.
function useLastError({ rel, monitor, state, last_error: message }) {
	const enabled = state === "failed" && rel !== null;
	const { error } = useQuery(
		"failure",
		{ rel, monitor },
		{ scan: true, revision: message, enabled },
	);
	return { ...(error?.message.includes(message) && error), message: message ?? "" };
}

/** @param {{of: any}} props a monitor that has failed */
export function Failure({ of: monitor }) {
	return <Problem title="This monitor has failed." error={useLastError(monitor)} />;
}

export function NoMonitors() {
	return (
		<Empty>
			<h2>No monitors yet</h2>
			<p>This role can read no monitor here. Attach one to a table, and it will appear:</p>
			<pre>SELECT cod3_attach('my_table');</pre>
			<p>
				<a href={linkTo("tables")}>Tables</a> and{" "}
				<a href={linkTo("relationships")}>Relationships</a> need no monitor.
			</p>
		</Empty>
	);
}

function coverage({ capture, settings }) {
	const extent = settings.window_size
		? interval(settings.window_size)
		: counted(settings.window_rows, "row");
	return [
		settings.window_by
			? `last ${extent} by ${settings.window_by}`
			: !settings.filter && "all rows",
		settings.filter && `where ${settings.filter}`,
		settings.fields && `only ${settings.fields.join(", ")}`,
		settings.exclude && `without ${settings.exclude.join(", ")}`,
		settings.slide && `sliding by ${interval(settings.slide)}`,
		settings.max_lhs != null && `left sides of up to ${counted(settings.max_lhs, "field")}`,
		capture === "logical" && "logical decoding",
	]
		.filter(Boolean)
		.join(" · ");
}

function unreadable(monitor) {
	const { unreadable_rows: rows, unreadable_example: example, settings } = monitor;
	if (!rows) return null;
	return `The window leaves out ${counted(rows, "row")} whose ${settings.window_by} cannot be read, such as ${example}. ${monitor.unreadable_cause}`;
}

function Row({ monitor }) {
	const { rel, settings } = monitor;
	const { detail, hint } = useLastError(monitor);
	const error = monitor.last_error ?? unreadable(monitor);
	return (
		<>
			<tr class={error && "continued"}>
				<td class="subject">
					<strong>{monitorName(monitor)}</strong>
					<div class="note">{coverage(monitor)}</div>
				</td>
				<td>
					<State of={monitor} />
					{monitor.broken_watches > 0 && (
						<Tag tone="bad">
							{counted(monitor.broken_watches, "broken watch", "broken watches")}
						</Tag>
					)}
				</td>
				<td class="number">{duration(monitor.lag)}</td>
				<td class="number">{count(monitor.rows)}</td>
				<td class="number">{count(monitor.fields)}</td>
				<td class="number">{count(monitor.fds)}</td>
				<td class="number">{bytes(monitor.memory_bytes)}</td>
				<td class="number">{count(monitor.changes)}</td>
				<td class="number">{count(monitor.rebuilds)}</td>
				<td class="links">
					{rel && settings.slide && <a href={linkTo("stream", monitor)}>Stream</a>}
					{rel && !servesForeignKey(monitor) && (
						<a href={linkTo("dependencies", monitor)}>Dependencies</a>
					)}
				</td>
			</tr>
			{error && (
				<tr>
					<td colSpan={columns.length}>
						<div class={monitor.last_error ? "problem" : "notice"}>
							{sentence(error)} {detail} {hint}
						</div>
					</td>
				</tr>
			)}
		</>
	);
}

const columns = [
	"Monitor",
	"State",
	["Lag", "number", "How long the oldest change has waited"],
	["Rows", "number"],
	["Fields", "number"],
	["Dependencies", "number"],
	["Memory", "number"],
	["Changes", "number", "Rows inserted and deleted since the server started"],
	["Scans", "number", "Full scans of the table"],
	"",
];

/**
 * Whether a monitor only holds the parent's key for a watched foreign key.
 *
 * @type {(monitor: {monitor: string}) => boolean}
 */
export const servesForeignKey = ({ monitor }) => /^key of .* [0-9a-f]{8}$/s.test(monitor);

const isTroubled = (monitor) =>
	monitor.state === "failed" || monitor.broken_watches > 0 || monitor.unreadable_rows > 0;

// A guarded schema has hundreds of monitors, and most of them serve foreign keys.
function List({ monitors }) {
	const [words, setWords] = useState("");
	const [isWhole, setWhole] = useState(false);
	const found = monitors.filter((monitor) => matches(words, [monitorName(monitor)]));
	const shown = found
		.filter((monitor) => isWhole || monitor.state !== "live" || !servesForeignKey(monitor))
		.sort((a, b) => +isTroubled(b) - +isTroubled(a));
	const search = <Search label="Search monitors" value={words} onChange={setWords} />;
	return (
		<Panel name="monitors" title="Monitors" tools={search}>
			<Table columns={columns}>
				{shown.map((monitor) => (
					<Row key={`${monitor.rel} ${monitor.monitor}`} monitor={monitor} />
				))}
			</Table>
			{found.length === 0 && <Empty>No monitor has that name.</Empty>}
			{shown.length < found.length && (
				<p class="remainder">
					<button type="button" class="bare more" onClick={() => setWhole(true)}>
						Show {count(found.length - shown.length)} more, kept for watched foreign
						keys
					</button>
				</p>
			)}
		</Panel>
	);
}

export function Monitors({ status }) {
	const { monitors } = status.data;
	if (monitors.length === 0) return <NoMonitors />;

	const total = (column) => monitors.reduce((sum, monitor) => sum + (monitor[column] ?? 0), 0);
	const inState = (name) => monitors.filter(({ state }) => state === name).length;
	const lags = monitors.map(({ lag }) => lag).filter((lag) => lag != null);
	const figures = [
		["Live monitors", `${inState("live")} of ${monitors.length}`, inState("failed") > 0],
		["Broken watches", count(total("broken_watches")), total("broken_watches") > 0],
		["Greatest lag", duration(lags.length > 0 ? Math.max(...lags) : null)],
		["Rows", count(total("rows"))],
		["Memory", bytes(total("memory_bytes"))],
	];
	return (
		<>
			<dl class="figures">
				{figures.map(([name, figure, alarming]) => (
					<div key={name} class={alarming ? "panel alarming" : "panel"}>
						<dt>{name}</dt>
						<dd>{figure}</dd>
					</div>
				))}
			</dl>
			<List monitors={monitors} />
		</>
	);
}
