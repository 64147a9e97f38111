// The Dependencies view.

import { useEffect, useState } from "preact/hooks";
import { useQuery, useRoute } from "../hooks.js";
import { Empty, Panel } from "../parts.jsx";
import { Breaks, Counts } from "./history.jsx";
import { List } from "./list.jsx";
import { Rules } from "./rules.jsx";
import { Watches } from "./watches.jsx";

function Discovered({ subject, monitor, now }) {
	const props = { subject, revision: monitor.published_at };
	if (monitor.settings.fds && monitor.published_at)
		return (
			<>
				<Counts {...props} monitor={monitor} now={now} />
				<List {...props} />
				<Breaks {...props} />
			</>
		);
	return (
		<Panel name="counts" title="All dependencies">
			<Empty>
				{monitor.settings.fds
					? "They will appear when the monitor has been built."
					: "This monitor keeps none. To turn discovery on, call cod3_alter() with fds => true."}
			</Empty>
		</Panel>
	);
}

export function Dependencies({ status, monitor }) {
	const subject = { rel: monitor.rel, monitor: monitor.monitor };
	const [chosen, setChosen] = useState(null);
	const watches = useQuery("watches", subject, { every: 2000 });

	// An incident links here with the name of its watch.
	const { watch } = useRoute();
	const linked = watches.data?.find(({ name }) => name === watch);
	useEffect(() => {
		if (linked) setChosen({ watch, rule: linked.rule, nulls: linked.nulls });
	}, [linked?.name]);

	return (
		<>
			<Watches of={watches} monitor={monitor} onChoose={setChosen} />
			<Rules
				subject={subject}
				monitor={monitor}
				watches={watches}
				chosen={chosen}
				onChoose={setChosen}
			/>
			<Discovered subject={subject} monitor={monitor} now={status.data.now} />
		</>
	);
}
