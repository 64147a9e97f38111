# shellcheck shell=bash
# Loads folders of real data as the trials of cleaning_accuracy.sql.

# copy_rows COLUMNS OPTIONS: makes a table of the CSV on standard input, and prints its name.  An
# empty value is NULL.
copy_rows() {
	local table names

	IFS='|' read -r table names < <(sql -v "columns=$1" <<<"
		SELECT rel, (SELECT string_agg(field, ',' ORDER BY place) FROM columns_of(rel))
		FROM create_table(:'columns') rel")
	sql -c "COPY $table ($names) FROM STDIN (FORMAT csv, $2, FORCE_NULL ($names))"
	echo "$table"
}

# Every column is text.
copy_text() {
	local csv columns

	csv=$(plain_csv "$1")
	columns=$(sql -v "header=$(sed q "$csv")" <<<"SELECT text_columns(:'header')")
	copy_rows "$columns" HEADER <"$csv"
}

copy_documents() { xz -dcf "$1" | copy_rows 'doc jsonb' "QUOTE e'\\1', DELIMITER e'\\2'"; }

# add_trial SUITE FILE ERRORS TABLE [CLEAN_TABLE]
add_trial() {
	sql -v "suite=$1" -v "name=$(stem "$2")" >/dev/null \
		<<<"SELECT add_trial(:'suite', :'name', '$3', '$4', nullif('${5:-}', '')::regclass)"
}

stem() { basename "$1" | sed -E 's/\.(csv|jsonl)(\.xz)?$//'; }

load_database() {
	local name columns

	while IFS='|' read -r name columns; do
		add_trial "$(basename "$1")" "$name" none "$(xz -dc "$1/$name.csv.xz" | copy_rows "$columns" HEADER)"
	done < <(sql -v "truth=$1/truth.json" <<-'EOF'
		\set truth `cat :'truth'`
		SELECT t.key, (SELECT string_agg(format('%I %s', key, value), ', ') FROM json_each_text(t.value))
		FROM json_each(:'truth'::json->'columns') t
	EOF
	)
}

load_folder() (
	shopt -s nullglob
	for path in "$1"/dirty/*_dirty.csv*; do
		name=$(basename "${path%_dirty.csv*}")
		clean=$(copy_text "${path%_dirty.csv*}_clean${path##*_dirty}")
		add_trial "$name" "$name" real "$(copy_text "$path")" "$clean"
		add_trial "$name" "$name" none "$clean"
	done
	for path in "$1"/relational/*/; do
		load_database "$path"
	done
	for path in "$1"/tables/*.csv*; do
		add_trial "$(stem "$path")" "$path" none "$(copy_text "$path")"
	done
	for path in "$1"/landing/*.jsonl*; do
		add_trial "$(stem "$path")" "$path" none "$(copy_documents "$path")"
	done
	for path in "$1"/collections/*/*.jsonl*; do
		add_trial "$(basename "${path%/*}")" "$path" none "$(copy_documents "$path")"
	done
)

# measure_accuracy FOLDER...
measure_accuracy() {
	local folder

	sql -f "$(dirname "${BASH_SOURCE[0]}")/cleaning_accuracy.sql"
	for folder in "$@"; do
		load_folder "$folder"
	done
	psql -Xq -v ON_ERROR_STOP=1 -P footer=off <<-'EOF'
		SET client_min_messages = warning;
		CALL inject_all();
		CALL call_all();
		ANALYZE suggestion, wrong_cell, trial;
		TABLE mended;
		TABLE untouched;
		TABLE kinds;
		CALL log_all();
		TABLE reliability;
	EOF
}
