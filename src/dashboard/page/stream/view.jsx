// The Stream view: the profiler on the left, the analyzer on the right, and the timeline above.

import { useState } from "preact/hooks";
import { steps } from "../format.js";
import { useChange, useQuery } from "../hooks.js";
import { Empty } from "../parts.jsx";
import { Clusters } from "./clusters.jsx";
import { Controls, Sources } from "./controls.jsx";
import { Support } from "./fields.jsx";
import { Graph } from "./graph.jsx";
import { Query } from "./query.jsx";
import { Timeline } from "./timeline.jsx";

function NoPanes({ monitor }) {
	const literal = (text) => `'${text.replaceAll("'", "''")}'`;
	const by = literal(monitor.settings.window_by ?? "a time field");
	return (
		<Empty>
			<h2>This monitor has no panes</h2>
			<p>Give it a window of time and a slide, and cod3 will profile its rows as a stream:</p>
			<pre>
				SELECT cod3_alter({literal(monitor.rel)}, {literal(monitor.monitor)}, window_by
				=&gt; {by},{"\n"}
				{"                  "}window_size =&gt; '10 min', slide =&gt; '1 min');
			</pre>
		</Empty>
	);
}

function Overseen({ status, monitor }) {
	const subject = { rel: monitor.rel, monitor: monitor.monitor };
	const [slide, setSlide] = useState(null);
	const [clusterNumber, setClusterNumber] = useState(null);

	// A past slide does not change, and a monitor that is being built would keep its readers waiting.
	const enabled = monitor.state !== "building";
	const args = { ...subject, as_of: slide?.pane_start };
	const options = { enabled, every: slide ? undefined : 1500 };
	const panes = useQuery("panes", subject, { enabled, every: 1000 });
	const slides = useQuery("slides", args, {
		enabled,
		every: 1000,
		revision: panes.data?.findLast((pane) => pane.in_window)?.pane_start,
	});
	const support = useQuery("support", args, options);
	const profile = useQuery("profile", args, options);
	const afds = useQuery("afds", args, options);
	const queries = useQuery("queries", args, options);
	const summary = useQuery("summary", args, options);

	const change = useChange(() => {
		setSlide(null);
		for (const query of [status, panes, slides, queries, summary]) query.refresh();
	});
	const alter = {
		...change,
		send: (settings) => change.send("alter", { ...subject, ...settings }),
	};
	const cluster = profile.data?.find((each) => each.cluster === clusterNumber);
	const columns = new Set(support.data?.map(({ field }) => steps(field)[0]));
	const groupBy = queries.data?.find(({ chosen }) => chosen)?.group_by ?? [];

	return (
		<div class={columns.size === 1 ? "overseen one-column" : "overseen"}>
			<Controls settings={monitor.settings} alter={alter} />
			<div class="pace">
				<Timeline
					panes={panes}
					slides={slides.data ?? []}
					slide={slide}
					onSlide={setSlide}
				/>
				<Sources />
			</div>
			<Support
				support={support}
				cluster={cluster}
				settings={monitor.settings}
				alter={alter}
				onAll={() => setClusterNumber(null)}
			/>
			<Clusters profile={profile} chosen={cluster} onChoose={setClusterNumber} />
			<Graph afds={afds} support={support.data} cluster={cluster} groupBy={groupBy} />
			<Query queries={queries} summary={summary} />
		</div>
	);
}

export function Stream(props) {
	return props.monitor.settings.slide ? <Overseen {...props} /> : <NoPanes {...props} />;
}
