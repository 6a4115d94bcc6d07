package sqltext

import "strings"

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

var (
	// writingWords make a write of any statement that has them.
	writingWords = setOf("insert update delete merge upsert into create alter drop truncate grant revoke exec execute")
	// commands start a statement that is no read, and may be names too.
	commands = setOf(`set reset use call begin commit rollback savepoint declare prepare deallocate kill shutdown backup restore
		dbcc deny reconfigure checkpoint waitfor disable enable attach detach vacuum reindex refresh rename
		writetext updatetext setuser notify listen discard`)
	// operandKeywords are followed by a name or an expression.
	operandKeywords = setOf(`select distinct from join on using where and or not in is as by having when then else case
		between like ilike with recursive lateral union intersect except all any some exists values`)
	// syntaxWords may stand before a parenthesis, and call nothing.
	syntaxWords = setOf(`over filter group within partition limit offset top row array cast try_cast materialized rollup cube sets
		grouping interval escape glob regexp rlike match against to for zone of overlaps index key varying precision
		first next repeatable bernoulli system apply only both leading trailing div xor binary
		varchar nvarchar numeric decimal character timestamp timestamptz`)

	// listingPragmas only list, with or without an argument.
	listingPragmas = setOf(`table_info table_xinfo table_list index_list index_info index_xinfo foreign_key_list foreign_key_check
		database_list collation_list function_list module_list pragma_list compile_options integrity_check quick_check`)
	// settingPragmas give a setting when they have no argument.
	settingPragmas = setOf(`foreign_keys user_version schema_version data_version application_id encoding page_count page_size
		freelist_count journal_mode synchronous auto_vacuum cache_size busy_timeout recursive_triggers query_only`)
)

// A class says what calling a function does. A greater one promises less.
type class int

const (
	pure    class = iota // its arguments and the data decide its result
	clock                // so does the time
	varying              // it may give another result each time, and changes nothing
	drawing              // it takes a number from a sequence
	unknownFunction
)

// clockWords read the clock without parentheses.
var clockWords = setOf("current_timestamp current_date current_time localtime localtimestamp")

// functions holds the built-in functions that are known to change nothing.
var functions = func() map[string]class {
	all := map[string]class{"nextval": drawing}
	for class, names := range map[class]string{
		clock: "now transaction_timestamp statement_timestamp clock_timestamp sysdate curdate",
		varying: `random rand randomblob gen_random_uuid uuid_generate_v4 uuidv4 uuidv7 uuid newid last_insert_rowid last_insert_id
			lastval currval changes total_changes row_count found_rows timeofday curtime utc_timestamp utc_date utc_time
			current_timestamp current_date current_time localtime localtimestamp getdate getutcdate sysdatetime today yesterday
			pg_backend_pid connection_id`,
		pure: aggregates + numbers + texts + times + documents + catalogs + places + warehouses,
	} {
		for name := range strings.FieldsSeq(names) {
			all[name] = class
		}
	}
	for name := range listingPragmas {
		all["pragma_"+name] = pure
	}
	return all
}()

const (
	aggregates = `count count_big sum total avg min max median mode every any_value bool_and bool_or bit_and bit_or bit_xor group_concat
		string_agg array_agg listagg stddev stddev_pop stddev_samp stdev std variance var_pop var_samp corr covar_pop covar_samp
		regr_slope regr_intercept regr_r2 regr_count percentile percentile_cont percentile_disc row_number rank dense_rank
		percent_rank cume_dist ntile lag lead first_value last_value nth_value coalesce nullif ifnull isnull nvl nvl2 if iif iff
		greatest least num_nulls num_nonnulls typeof convert likely unlikely `
	numbers = `abs sign round trunc truncate ceil ceiling floor mod pow power sqrt cbrt exp ln log log2 log10 pi sin cos tan cot asin
		acos atan atan2 sinh cosh tanh degrees radians gcd lcm factorial scale trim_scale width_bucket conv bin oct crc32 bit_count
		generate_series generate_subscripts int4range int8range numrange isempty float8 int4 int8 `
	texts = `length len datalength char_length character_length octet_length bit_length lower upper lcase ucase initcap trim ltrim rtrim
		btrim lpad rpad left right mid substr substring substring_index instr strpos position locate charindex patindex overlay insert
		stuff replace translate reverse repeat replicate space concat concat_ws format printf quote quote_ident quote_literal
		quote_nullable char chr ascii unicode ord hex unhex to_hex encode decode convert_to convert_from to_base64 from_base64 md5
		sha1 sha2 sha224 sha256 sha384 sha512 digest zeroblob split_part starts_with string_to_array string_to_table string_split
		regexp_replace regexp_match regexp_matches regexp_like regexp_substr regexp_instr regexp_count regexp_split_to_array
		regexp_split_to_table soundex levenshtein similarity word_similarity unaccent normalize strcmp field elt find_in_set
		to_tsvector to_tsquery plainto_tsquery phraseto_tsquery websearch_to_tsquery ts_rank ts_rank_cd ts_headline setweight
		bm25 highlight snippet host network masklen inet_aton inet_ntoa bin_to_uuid uuid_to_bin `
	times = `date time datetime julianday unixepoch strftime timediff extract date_part date_trunc date_bin age to_char to_date
		to_number to_timestamp make_date make_time make_timestamp make_timestamptz make_interval justify_days justify_hours
		justify_interval isfinite timezone daterange tsrange tstzrange year quarter month week day hour minute second weekday
		yearweek dayname monthname dayofweek dayofmonth dayofyear last_day eomonth date_add date_sub adddate subdate dateadd datediff
		datepart datename date_diff date_format time_format timestampdiff timestampadd str_to_date from_unixtime unix_timestamp
		to_days time_to_sec sec_to_time convert_tz time_bucket `
	documents = `json jsonb json_array json_object json_extract json_type json_valid json_quote json_array_length json_each json_tree
		json_group_array json_group_object json_set json_insert json_replace json_remove json_patch json_pretty json_value json_query
		json_exists json_table json_unquote json_contains json_keys json_length json_search json_arrayagg json_objectagg
		json_merge_patch to_json to_jsonb row_to_json array_to_json json_agg jsonb_agg json_object_agg jsonb_object_agg
		json_build_object jsonb_build_object json_build_array jsonb_build_array json_typeof jsonb_typeof jsonb_array_length
		jsonb_each json_each_text jsonb_each_text json_array_elements jsonb_array_elements json_array_elements_text
		jsonb_array_elements_text json_object_keys jsonb_object_keys json_extract_path jsonb_extract_path json_extract_path_text
		jsonb_extract_path_text jsonb_extract jsonb_set jsonb_insert jsonb_pretty json_strip_nulls jsonb_strip_nulls jsonb_exists
		jsonb_path_query jsonb_path_query_array jsonb_path_query_first jsonb_path_exists json_to_record jsonb_to_record
		json_to_recordset jsonb_to_recordset json_populate_record jsonb_populate_record json_populate_recordset
		jsonb_populate_recordset unnest cardinality array_length array_lower array_upper array_dims array_to_string array_append
		array_prepend array_cat array_remove array_replace array_position array_positions array_fill xpath `
	catalogs = `version sqlite_version database schema user current_user current_database current_schema current_schemas current_setting
		db_name schema_name object_name object_id format_type pg_typeof obj_description col_description shobj_description to_regclass
		to_regtype pg_get_constraintdef pg_get_indexdef pg_get_viewdef pg_get_triggerdef pg_get_ruledef pg_get_functiondef
		pg_get_function_arguments pg_get_function_identity_arguments pg_get_function_result pg_get_expr pg_get_userbyid
		pg_get_serial_sequence pg_get_partkeydef pg_table_is_visible pg_size_pretty pg_column_size pg_relation_size pg_table_size
		pg_indexes_size pg_total_relation_size pg_database_size pg_is_in_recovery pg_postmaster_start_time pg_blocking_pids
		pg_encoding_to_char has_table_privilege has_column_privilege has_schema_privilege has_database_privilege pg_has_role
		row_security_active aclexplode enum_range `
	places = `point st_astext st_asgeojson st_geomfromtext st_geomfromgeojson st_point st_makepoint st_setsrid st_transform st_x st_y
		st_distance st_dwithin st_within st_contains st_intersects st_area st_length st_buffer st_centroid `
	// warehouses holds the everyday functions of the databases for analysis, whose tools mostly only read.
	warehouses = `countif count_if count_distinct sumif avgif uniq uniqexact argmax argmin arg_max arg_min max_by min_by quantile
		approx_count_distinct approx_distinct approx_quantiles approx_percentile grouparray multiif has tostring todate todatetime
		toint32 toint64 touint32 touint64 tofloat64 toint32orzero tostartofminute tostartofhour tostartofday tostartofweek
		tostartofmonth toyear tomonth toyyyymm formatdatetime jsonextractstring jsonextractint arrayjoin mapkeys startswith endswith
		safe_cast safe_divide struct split ends_with contains regexp_contains regexp_extract json_extract_scalar parse_json
		parse_date parse_timestamp format_date format_timestamp timestamp_trunc timestamp_add timestamp_sub timestamp_diff
		datetime_trunc datetime_diff to_varchar flatten explode collect_list collect_set size fields calendar_year calendar_month `
)
