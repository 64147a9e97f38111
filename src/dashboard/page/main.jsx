// The frame of the page: the tabs, the choice of monitor and the state of the connection.

import { render } from "preact";
import { useEffect, useErrorBoundary, useState } from "preact/hooks";
import { isSnapshot } from "./api.js";
import { Dependencies } from "./dependencies/view.jsx";
import { dateTime, monitorName } from "./format.js";
import { linkTo, useQuery, useRoute } from "./hooks.js";
import { Monitors, NoMonitors, State } from "./monitors.jsx";
import { Empty, Problem, Tag } from "./parts.jsx";
import { Relationships } from "./relationships/view.jsx";
import { Stream } from "./stream/view.jsx";

// A view that shows one monitor opens on the first that suits it.
const views = new Map([
	["monitors", { title: "Monitors", View: Monitors }],
	["stream", { title: "Stream", View: Stream, suits: (monitor) => monitor.settings.slide }],
	[
		"dependencies",
		{ title: "Dependencies", View: Dependencies, suits: (monitor) => monitor.settings.fds },
	],
	["relationships", { title: "Relationships", View: Relationships }],
]);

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

const SILENCE_MS = 15000;

// A server that hangs sends no error.
function useOutage(status) {
	const [silentSince, setSilentSince] = useState(null);
	useEffect(() => {
		const timer = setInterval(
			() => setSilentSince(document.hidden ? null : status.at),
			SILENCE_MS,
		);
		return () => clearInterval(timer);
	}, [status.at]);
	return status.outage ?? (!isSnapshot && silentSince === status.at ? { kind: "silence" } : null);
}

function MonitorChoice({ view, monitors, chosen }) {
	const follow = (event) => location.assign(linkTo(view, monitors[event.target.selectedIndex]));
	return (
		<>
			<select aria-label="Monitor" onChange={follow}>
				{monitors.map((monitor) => (
					<option key={linkTo(view, monitor)} selected={monitor === chosen}>
						{monitorName(monitor)}
					</option>
				))}
			</select>
			<State of={chosen} />
		</>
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

function Body({ view: { View, suits }, status, monitor }) {
	const [fault] = useErrorBoundary(reportError);
	if (fault)
		return <Problem title="This view could not be drawn." error={{ message: String(fault) }} />;
	if (status.error) return <Problem error={status.error} />;
	if (!status.data) return status.outage ? null : <Empty>Connecting…</Empty>;
	if (suits && !monitor) return <NoMonitors />;
	if (suits && monitor.state === "failed")
		return <Problem title="This monitor has failed." error={{ message: monitor.last_error }} />;
	return <View status={status} monitor={monitor} />;
}

function App() {
	const route = useRoute();
	const status = useQuery("monitors", {}, { every: 1000, lane: "urgent" });
	const outage = useOutage(status);
	const name = views.has(route.view) ? route.view : "monitors";
	const view = views.get(name);
	const monitors = status.data?.monitors.filter(({ rel }) => rel !== null) ?? [];
	const named = monitors.find(
		({ rel, monitor }) => rel === route.rel && monitor === route.monitor,
	);
	const monitor = view.suits && (named ?? monitors.find(view.suits) ?? monitors[0]);

	useEffect(() => {
		document.title = [view.title, status.data?.database, "cod3"].filter(Boolean).join(" · ");
	}, [view, status.data?.database]);

	return (
		<>
			<header class="top">
				<h1>cod3</h1>
				<nav>
					{[...views].map(([each, { title, suits }]) => (
						<a
							key={each}
							href={linkTo(each, named && suits?.(named) ? named : null)}
							aria-current={each === name ? "page" : undefined}
						>
							{title}
						</a>
					))}
				</nav>
				{monitor && <MonitorChoice view={name} monitors={monitors} chosen={monitor} />}
				{status.data && <Whereabouts data={status.data} outage={outage} />}
			</header>
			{outage && (
				<p class="outage" role="alert">
					{outages[outage.kind](outage)}
				</p>
			)}
			<main class={outage ? `${name}-view outdated` : `${name}-view`}>
				<Body key={linkTo(name, monitor)} view={view} status={status} monitor={monitor} />
			</main>
		</>
	);
}

render(<App />, document.getElementById("app"));
