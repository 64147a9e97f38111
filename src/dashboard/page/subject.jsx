// The monitor or table that a view is about.  The address names it, and nothing else ever takes its
// place unannounced.

import { useLayoutEffect, useRef } from "preact/hooks";
import { isSnapshot } from "./api.js";
import { monitorName, tableName } from "./format.js";
import { amendRoute, linkTo, useQuery } from "./hooks.js";
import { Empty } from "./parts.jsx";
import { noteSubject } from "./scans.js";

/**
 * @typedef {object} Subject
 * @property {any} [monitor] its row of cod3_monitors
 * @property {any} [table]
 * @property {any} [pending] the query that has yet to say whether it exists
 * @property {{name: string, renamed?: any, isTable?: boolean}} [gone]
 * @property {boolean} [isReplaced] its name was another table's while it was on screen
 */

// The first and the last table that the address has stood for.
function useOids(route, oid) {
	const place = JSON.stringify([route.view, route.rel, route.monitor]);
	const seen = useRef({ place, first: oid, last: oid });
	if (seen.current.place !== place) seen.current = { place, first: oid, last: oid };
	seen.current.first ??= oid;
	seen.current.last = oid ?? seen.current.last;
	return seen.current;
}

/**
 * An address that names no monitor is given the first that suits the view.
 *
 * @param {{suits?: (monitor: any) => unknown, ofTable?: boolean}} view
 * @param {Record<string, string>} route
 * @param {any[]} monitors
 * @returns {Subject}
 */
export function useSubject({ suits, ofTable }, route, monitors) {
	const { rel } = route;
	const enabled = Boolean(ofTable && rel) && !isSnapshot;
	const lookup = useQuery("subject", { rel }, { every: 2000, enabled });
	const isLookedUp = enabled && lookup.data?.rel === rel;
	const table = isLookedUp && lookup.data.oid ? lookup.data : undefined;
	const isNamed = (each) => each.monitor === (route.monitor ?? "default");
	const monitor = rel
		? suits && monitors.find((each) => each.rel === rel && isNamed(each))
		: suits && (monitors.find(suits) ?? monitors[0]);
	const { first, last } = useOids(route, (monitor ?? table)?.oid);

	for (const each of table ? [...monitors, table] : monitors) noteSubject(each);
	useLayoutEffect(() => {
		if (monitor && !rel) amendRoute({ rel: monitor.rel, monitor: monitor.monitor });
	});

	if (monitor || table) return { monitor, table, isReplaced: first !== last };
	if (!rel || !(suits || ofTable)) return {};
	if (suits) {
		const renamed = monitors.find((each) => each.oid === last && isNamed(each));
		return {
			gone: { name: monitorName({ rel, monitor: route.monitor ?? "default" }), renamed },
		};
	}
	if (isSnapshot) return { table: { rel } };
	return isLookedUp ? { gone: { name: tableName(rel), isTable: true } } : { pending: lookup };
}

/** @param {{view: string, of: Subject["gone"]}} props */
export function Gone({ view, of: { name, renamed, isTable } }) {
	return (
		<Empty>
			<div role="alert">
				<h2>
					There is no {isTable ? "table" : "monitor of"} {name}
				</h2>
				{renamed ? (
					<p>
						The table was renamed to{" "}
						<a href={linkTo(view, renamed)}>{tableName(renamed.rel)}</a>.
					</p>
				) : (
					<p>
						{isTable
							? "It may have been renamed or dropped."
							: "It may have been detached, its table renamed or dropped, or this role's right to read it revoked."}
					</p>
				)}
			</div>
		</Empty>
	);
}

/** @param {{rel: string}} props */
export const Replaced = ({ rel }) => (
	<p class="notice replaced" role="status">
		Another table has taken the name {tableName(rel)}. This page now shows the new one.
	</p>
);
