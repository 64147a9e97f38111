/*
 * units.c
 *	  The units and currencies that numbers are written with.
 *
 * Only a list can tell "12 kg" from "12 Elm" or the seat 12C.  No unit is ever converted into
 * another, so a field is read only if it keeps to one, and it does no harm that m may be metres or
 * minutes.
 */
#include "compat.h"

#include "fields/cursor.h"
#include "fields/units.h"

#define MAX_SPELLINGS 8

/*
 * The currencies come first, and first among them those in which 1,234 can only be thousands.  That
 * says nothing of 1.234, since Chile and Colombia also write $.
 */
#define LAST_COMMA_GROUPED_CURRENCY 4
#define LAST_CURRENCY 25

/*
 * The first spelling is the unit's name, and is in ASCII.  One in lower case also stands for every
 * other case, unless it is a single letter or that case is listed.
 */
static const char *const units[][MAX_SPELLINGS] = {
	{""},
	{"$", "US$", "usd", "dollar", "dollars"},
	{"GBP", "£", "gbp"},
	{"JPY or CNY", "¥", "￥", "円", "元"},
	{"INR", "₹", "inr", "Rs"},
	{"EUR", "€", "eur", "euro", "euros"},
	{"JPY"},
	{"CNY", "RMB"},
	{"CHF", "Fr", "SFr"},
	{"CAD", "C$", "CA$"},
	{"AUD", "A$", "AU$"},
	{"NZD", "NZ$"},
	{"HKD", "HK$"},
	{"SGD", "S$"},
	{"BRL", "R$"},
	{"MXN", "MX$"},
	{"kr"},
	{"SEK"},
	{"NOK"},
	{"DKK"},
	{"PLN", "zł"},
	{"CZK", "Kč"},
	{"RUB", "₽", "руб"},
	{"UAH", "₴", "грн"},
	{"TRY", "₺"},
	{"KRW", "₩", "원"},

	{"%", "percent", "pct"},
	{"per mille", "‰"},
	{"ppm"},
	{"ppb"},

	{"mg"},
	{"g", "gr", "gram", "grams"},
	{"kg", "kgs", "kilo", "kilos", "kilogram", "kilograms"},
	{"t", "tonne", "tonnes"},
	{"ton", "tons"},
	{"oz", "ounce", "ounces"},
	{"lb", "lbs", "pound", "pounds"},

	{"nm"},
	{"mm"},
	{"cm"},
	{"m", "meter", "meters", "metre", "metres"},
	{"km", "kms", "kilometers", "kilometres"},
	{"in", "inch", "inches"},
	{"ft", "foot", "feet"},
	{"yd", "yds", "yard", "yards"},
	{"mi", "mile", "miles"},
	{"px"},

	{"m2", "m²", "sqm", "sq m"},
	{"km2", "km²", "sq km"},
	{"sq ft", "sqft", "ft2", "ft²"},
	{"ha"},
	{"acres", "acre"},
	{"ml"},
	{"cl"},
	{"l", "L", "liter", "liters", "litre", "litres"},
	{"cc", "cm3", "cm³"},
	{"m3", "m³"},
	{"fl oz", "fl. oz"},
	{"gal", "gallon", "gallons"},

	{"ns"},
	{"us", "µs", "μs"},
	{"ms", "msec"},
	{"s", "sec", "secs", "second", "seconds"},
	{"min", "mins", "minute", "minutes"},
	{"h", "hr", "hrs", "hour", "hours"},
	{"days", "day"},
	{"weeks", "week"},
	{"months", "month"},
	{"years", "year", "yr", "yrs"},

	{"km/h", "kmh", "kph"},
	{"mph"},
	{"m/s"},
	{"knots", "kt", "kts"},
	{"kn"}, /* knots, kuna or kilonewtons */
	{"rpm"},
	{"bpm"},
	{"mpg"},

	{"degrees", "°", "deg"},
	{"degrees C", "°C", "° C", "ºC", "℃"},
	{"degrees F", "°F", "° F", "ºF", "℉"},
	{"Pa"},
	{"hpa"},
	{"kpa"},
	{"bar"},
	{"psi"},
	{"mmHg"},
	{"dB"},
	{"mg/l"},
	{"mg/dl"},
	{"mmol/l"},

	{"V"},
	{"W"},
	{"kW", "kw"},
	{"MW"},
	{"Wh"},
	{"kWh", "kwh"},
	{"MWh"},
	{"mAh", "mah"},
	{"hp", "bhp"},
	{"Nm"},
	{"kcal"},
	{"kJ", "kj"},
	{"Hz", "hz"},
	{"kHz", "khz"},
	{"MHz", "mhz"},
	{"GHz", "ghz"},

	{"bytes", "byte"},
	{"kB", "kb"},
	{"MB", "mb"},
	{"GB", "gb"},
	{"TB", "tb"},
	{"Mbit", "Mb"},
	{"Gbit", "Gb"},
	{"KiB"},
	{"MiB"},
	{"GiB"},
	{"kbps"},
	{"Mbps", "mbps"},
	{"pcs", "pieces"},
};

typedef struct UnitSpelling
{
	char text[MAX_UNIT_LENGTH + 1]; /* padded with zeros */
	Unit unit;
} UnitSpelling;

static UnitSpelling sorted_spellings[lengthof(units) * MAX_SPELLINGS];
static size_t nspellings = 0;

/* For each first byte, the lengths of the spellings that begin with it, as bits. */
static uint16 spelling_lengths[256];

/* The first two characters of the currencies, by their low bits, which leave out their case. */
static uint32 currency_starts[32];

static int
compare_unit_spellings(const void *a, const void *b)
{
	return memcmp(a, b, MAX_UNIT_LENGTH + 1);
}

static void
index_units(void)
{
	for (size_t unit = NO_UNIT + 1; unit < lengthof(units); unit++)
		for (int i = 0; i < MAX_SPELLINGS && units[unit][i] != NULL; i++)
		{
			const char *text = units[unit][i];

			Assert(strlen(text) <= MAX_UNIT_LENGTH);
			strlcpy(sorted_spellings[nspellings].text, text, MAX_UNIT_LENGTH + 1);
			sorted_spellings[nspellings++].unit = (Unit) unit;
			if (unit <= LAST_CURRENCY)
				currency_starts[text[0] & 31] |= 1U << (text[1] & 31);
			spelling_lengths[(uint8) *text] |= 1U << strlen(text);
			spelling_lengths[pg_ascii_toupper(*text)] |= 1U << strlen(text);
		}
	qsort(sorted_spellings, nspellings, sizeof(UnitSpelling), compare_unit_spellings);
}

static Unit
look_up_unit(const UnitSpelling *key)
{
	static UnitSpelling last; /* the values of a field mostly have one unit */
	const UnitSpelling *found;

	if (compare_unit_spellings(key, &last) != 0)
	{
		found = bsearch(key, sorted_spellings, nspellings, sizeof(UnitSpelling),
						compare_unit_spellings);
		last = *key;
		last.unit = found != NULL ? found->unit : NO_UNIT;
	}
	return last.unit;
}

/* An abbreviation may end in a full stop. */
Unit
find_unit(Image utf8)
{
	UnitSpelling key = {0};
	Size length = utf8.length - (utf8.length > 1 && utf8.bytes[utf8.length - 1] == '.');
	bool has_capital = false;
	Unit unit;

	if (unlikely(nspellings == 0))
		index_units();
	if (length == 0 || length > MAX_UNIT_LENGTH ||
		!(spelling_lengths[(uint8) *utf8.bytes] & 1U << length))
		return NO_UNIT;
	memcpy(key.text, utf8.bytes, length);
	unit = look_up_unit(&key);
	if (unit != NO_UNIT || length == 1)
		return unit;
	for (Size i = 0; i < length; i++)
	{
		has_capital |= is_capital(key.text[i]);
		key.text[i] = (char) pg_ascii_tolower(key.text[i]);
	}
	return has_capital ? look_up_unit(&key) : NO_UNIT;
}

/* A quick test of the first two characters of a text that begins with a letter. */
bool
may_begin_currency(const char *letters)
{
	if (unlikely(nspellings == 0))
		index_units();
	return IS_HIGHBIT_SET(letters[1]) ||
		   (currency_starts[letters[0] & 31] >> (letters[1] & 31) & 1);
}

const char *
unit_name(Unit unit)
{
	Assert(unit < lengthof(units));
	return units[unit][0];
}

bool
unit_is_currency(Unit unit)
{
	return unit != NO_UNIT && unit <= LAST_CURRENCY;
}

bool
unit_implies_comma_groups(Unit unit)
{
	return unit != NO_UNIT && unit <= LAST_COMMA_GROUPED_CURRENCY;
}
