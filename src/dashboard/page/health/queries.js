// The queries that read cod3_incidents.

import { useQuery } from "../hooks.js";

// That view counts the watches with no verdict in a notice.  The page lists them instead.
const quiet = (query) => ({ ...query, notices: [] });

/** @type {(every: number) => import("../hooks.js").Query} */
export const useHealth = (every) => quiet(useQuery("health", {}, { every }));

/** @type {(watch: {rel?: string, name?: string}, needs: import("../hooks.js").Needs) => any} */
export const useClosedIncidents = (watch, needs) => quiet(useQuery("incidents", watch, needs));
