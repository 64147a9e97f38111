// The frame of the page: the tabs, the choice of monitor and the state of the connection.

import { render } from "preact";
import { useEffect, useErrorBoundary } from "preact/hooks";
import { isSnapshot } from "./api.js";
import { Dependencies } from "./dependencies/view.jsx";
import { Dictionary } from "./dictionary/view.jsx";
import { dateTime, monitorName } from "./format.js";
import { Health } from "./health/view.jsx";
import { linkTo, useQuery, useRoute } from "./hooks.js";
import { Failure, Monitors, NoMonitors, State, servesForeignKey } from "./monitors.jsx";
import { Answer, Empty, Problem, Tag } from "./parts.jsx";
import { Relationships } from "./relationships/view.jsx";
import { Stream } from "./stream/view.jsx";
import { Gone, Replaced, useSubject } from "./subject.jsx";
import { Tables } from "./tables/view.jsx";

// A view with "suits" shows one monitor, and one with "ofTable" one table.  One that "mends" has the
// means to change a monitor, so it is drawn for one that has failed too.
const views = new Map(
	/** @type {[string, any][]} */ ([
		...(isSnapshot ? [["dictionary", { title: "Dictionary", View: Dictionary }]] : []),
		["health", { title: "Health", View: Health }],
		["tables", { title: "Tables", View: Tables, ofTable: true }],
		["monitors", { title: "Monitors", View: Monitors }],
		[
			"stream",
			{
				title: "Stream",
				View: Stream,
				mends: true,
				suits: (monitor) => monitor.settings.slide,
			},
		],
		[
			"dependencies",
			{ title: "Dependencies", View: Dependencies, suits: (monitor) => monitor.settings.fds },
		],
		["relationships", { title: "Relationships", View: Relationships }],
	]),
);

const outages = {
	program: () =>
		"cod3-dashboard does not answer. If it has stopped, start it again and open the new address.",
	token: (error) => error.message,
	connection: (error) =>
		`The connection to the database is lost. Trying again. (${error.message.split("\n")[0]})`,
	extension: () =>
		"This database has no cod3 extension. Run CREATE EXTENSION cod3; and this page will follow.",
	silence: () => "The database has not answered for a while. What is shown may be out of date.",
};

function MonitorChoice({ view, monitors, chosen }) {
	return (
		<select
			aria-label="Monitor"
			onChange={(event) => location.assign(event.currentTarget.value)}
		>
			{!chosen && (
				<option selected disabled>
					Choose a monitor
				</option>
			)}
			{monitors.map((monitor) => (
				<option
					key={linkTo(view, monitor)}
					value={linkTo(view, monitor)}
					selected={monitor === chosen}
				>
					{monitorName(monitor)}
				</option>
			))}
		</select>
	);
}

function Whereabouts({ data, outage }) {
	return (
		<span class="whereabouts">
			{isSnapshot && <Tag tone="warning">Snapshot of {dateTime(data.now)}</Tag>}
			{data.standby && <Tag>standby</Tag>}
			{outage && <Tag tone="bad">disconnected</Tag>}
			<span>
				<strong>{data.database}</strong> as {data.role}
			</span>
		</span>
	);
}

function Body({ name, status, subject }) {
	const { monitor, table, pending, gone } = subject;
	const { View, suits, mends } = views.get(name);
	const [fault] = useErrorBoundary((error) => reportError(error));
	if (fault)
		return <Problem title="This view could not be drawn." error={{ message: String(fault) }} />;
	if (status.error) return <Problem error={status.error} />;
	if (!status.data) return status.outage ? null : <Empty>Connecting…</Empty>;
	if (pending) return <Answer of={{ error: pending.error }} />;
	if (gone) return <Gone view={name} of={gone} />;
	if (suits && !monitor) return <NoMonitors />;
	if (monitor?.state === "failed" && !mends) return <Failure of={monitor} />;
	return <View status={status} monitor={monitor} table={table} />;
}

function App() {
	const route = useRoute();
	const status = useQuery("monitors", {}, { every: 1000, lane: "urgent" });
	const outage = status.outage ?? (status.overdue ? { kind: "silence" } : null);
	const name = views.has(route.view) ? route.view : [...views.keys()][0];
	const view = views.get(name);
	const monitors =
		status.data?.monitors.filter((each) => each.rel && !servesForeignKey(each)) ?? [];
	const subject = useSubject(view, route, monitors);
	const { monitor } = subject;
	const shown = monitor ?? subject.table;

	// No monitor will ever appear in a snapshot that has none.
	const isOffered = ([each, { suits }]) =>
		!isSnapshot || monitors.length > 0 || !(suits || each === "monitors");

	useEffect(() => {
		document.title = [view.title, status.data?.database, "cod3"].filter(Boolean).join(" · ");
	}, [view, status.data?.database]);

	return (
		<>
			<header class="top">
				<h1>cod3</h1>
				<nav>
					{[...views].filter(isOffered).map(([each, { title, suits }]) => (
						<a
							key={each}
							href={linkTo(each, monitor && suits?.(monitor) ? monitor : null)}
							aria-current={each === name ? "page" : undefined}
						>
							{title}
						</a>
					))}
				</nav>
				{view.suits && monitors.length > 0 && (
					<MonitorChoice view={name} monitors={monitors} chosen={monitor} />
				)}
				{monitor && !outage && <State of={monitor} />}
				{status.data && <Whereabouts data={status.data} outage={outage} />}
			</header>
			{outage && (
				<p class="outage" role="alert">
					{outages[outage.kind](outage)}
				</p>
			)}
			{subject.isReplaced && <Replaced rel={shown.rel} />}
			<main class={outage ? `${name}-view outdated` : `${name}-view`}>
				<Body
					key={`${linkTo(name, shown)} ${shown?.oid}`}
					name={name}
					status={status}
					subject={subject}
				/>
			</main>
		</>
	);
}

render(<App />, document.getElementById("app"));
