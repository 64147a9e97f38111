// Whether a monitor's figures may be shown as current.

import { duration } from "./format.js";

// At this lag cod3 itself no longer vouches for a verdict.
const BEHIND_SECONDS = 10;

/**
 * Why a monitor is not current, in a few words, or null if it is.
 * @param {{state: string, lag: number | null}} monitor
 * @returns {string | null}
 */
export function whyNotCurrent({ state, lag }) {
	if (state !== "live") return state;
	if (lag === null) return "has no worker";
	return lag >= BEHIND_SECONDS ? `${duration(lag)} behind` : null;
}
