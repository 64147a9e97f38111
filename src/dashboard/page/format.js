// Numbers, times and names as people read them.

export const count = (number) => (number == null ? "–" : number.toLocaleString("en"));

export const counted = (number, one, many = `${one}s`) =>
	`${count(number)} ${number === 1 ? one : many}`;

// Only none is 0% and only all is 100%, since here an exception is the point.
export function percent(share) {
	if (share == null) return "–";
	if (share > 0 && share < 0.001) return "<0.1%";
	if (share > 0.999 && share < 1) return ">99.9%";
	return `${Number((100 * share).toFixed(share < 0.1 || share > 0.98 ? 1 : 0))}%`;
}

export const score = (number) => (number == null ? "–" : number.toFixed(2));

const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const fourDigits = new Intl.NumberFormat("en", {
	minimumSignificantDigits: 4,
	maximumSignificantDigits: 4,
});

// Whole numbers in full, and others to four digits.  A format takes every digit of a string.
export function measure(number) {
	if (number == null) return "–";
	const size = Math.abs(number);
	if (size >= 1e21 || (size > 0 && size < 1e-6)) return Number(number).toExponential(3);
	return (Number.isInteger(size) || size >= 1000 ? whole : fourDigits).format(`${number}`);
}

export function bytes(size) {
	const units = ["bytes", "kB", "MB", "GB", "TB"];
	const power = Math.min(Math.floor(Math.log2(Math.max(size, 1)) / 10), units.length - 1);
	const scaled = size / 1024 ** power;
	return `${scaled.toFixed(power > 0 && scaled < 10 ? 1 : 0)} ${units[power]}`;
}

export function duration(seconds) {
	if (seconds == null) return "–";
	if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
	if (seconds < 120) return `${seconds.toFixed(1)} s`;
	return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

// "01:30:00" becomes "1 h 30 min", which the server reads back.
export function interval(text) {
	return text.replace(/(\d+):(\d\d):([\d.]+)$/, (_, ...parts) =>
		["h", "min", "s"]
			.flatMap((unit, i) => (Number(parts[i]) > 0 ? [`${Number(parts[i])} ${unit}`] : []))
			.join(" "),
	);
}

// Times are in the browser's zone.  Swedish dates are those of ISO 8601.
export const dateTime = (time) => new Date(time).toLocaleString("sv");

// Today's date goes without saying.
export function moment(time) {
	const [day, clock] = dateTime(time).split(" ");
	return dateTime(Date.now()).startsWith(day) ? clock : `${day} ${clock}`;
}

export const tableName = (rel) => rel?.replace(/^public\./, "") ?? "(dropped)";

export function monitorName({ rel, monitor }) {
	return monitor === "default" ? tableName(rel) : `${tableName(rel)} (${monitor})`;
}

// The steps of a field's name.  A quoted step may have dots in it.
export const steps = (field) => field.match(/(?:"(?:[^"\\]|\\.)*"|[^."])+/g) ?? [field];

export function sentence(message) {
	const text = message.trim();
	return `${text.charAt(0).toUpperCase()}${text.slice(1)}${/[.?]$/.test(text) ? "" : "."}`;
}
