package sql

import (
	"strings"

	"mcpdelta/engine/sqltext"
)

var mysql = &dialect{
	Dialect: sqltext.MySQL,
	join:    func(exprs ...string) string { return "concat(" + strings.Join(exprs, ", ") + ")" },
	// group_concat would stop at 1,024 bytes.
	gather: `replace(replace(replace(replace(replace(CAST(json_arrayagg(line) AS char), '"', ''), ',', ''), ' ', ''), '[', ''), ']', '')`,
	kindOf: mysqlKind,
	cell: func(expr string, k kind) string {
		switch k {
		case bytesKind:
			return "coalesce(concat('x', hex(CAST(" + expr + " AS binary))), 'n')"
		case floatKind:
			expr += " + 0e0" // a float is shown with six digits
		case integerKind:
			expr += " + 0" // it may be a bit, or padded with zeros
		}
		return "coalesce(concat('t', hex(CONVERT(" + expr + " USING utf8mb4))), 'n')"
	},
	catalog: `SELECT 'database' AS c0, database() AS c1, '' AS c2, 0 AS c3, database() AS c4, '' AS c5, '' AS c6, '' AS c7
UNION ALL ` + strings.ReplaceAll(`SELECT IF(table_type = 'BASE TABLE', 'table', 'view'), table_schema, table_name, 0, '', '', '', ''
FROM information_schema.tables WHERE table_schema @
UNION ALL SELECT 'column', table_schema, table_name, ordinal_position, column_name, data_type, concat_ws(' ',
  IF(is_nullable = 'NO', 'required', NULL), IF(column_default IS NULL, NULL, 'default'), IF(extra LIKE '%auto_increment%', 'counts', NULL),
  IF(generation_expression <> '', 'computed', NULL), IF(extra LIKE '%on upd%', 'stamped', NULL)), ''
FROM information_schema.columns WHERE table_schema @
UNION ALL SELECT IF(index_name = 'PRIMARY', 'key', 'unique'), table_schema, table_name, seq_in_index,
  IF(sub_part IS NULL OR index_name = 'PRIMARY', column_name, NULL), index_name, '', ''
FROM information_schema.statistics WHERE non_unique = 0 AND table_schema @
UNION ALL SELECT 'link', k.table_schema, k.table_name, k.ordinal_position, k.column_name,
  concat(hex(k.constraint_name), ' ', left(r.delete_rule, 1), left(r.update_rule, 1)), concat(k.referenced_table_schema, '.', k.referenced_table_name), k.referenced_column_name
FROM information_schema.key_column_usage k JOIN information_schema.referential_constraints r
ON r.constraint_schema = k.constraint_schema AND r.constraint_name = k.constraint_name AND r.table_name = k.table_name
WHERE k.referenced_table_name IS NOT NULL AND k.table_schema @
UNION ALL SELECT 'trigger', event_object_schema, event_object_table, 0, trigger_name, concat('AFTER ', event_manipulation, ' ON'), '', ''
FROM information_schema.triggers WHERE event_object_schema @`, "@", "NOT IN ('mysql', 'sys', 'information_schema', 'performance_schema')"),
}

func mysqlKind(declared string) kind {
	switch declared {
	case "tinyint", "smallint", "mediumint", "int", "bigint", "bit", "year":
		return integerKind
	case "decimal":
		return decimalKind
	case "float", "double":
		return floatKind
	case "char", "varchar", "tinytext", "text", "mediumtext", "longtext":
		return textKind
	case "date", "datetime", "timestamp", "time", "enum", "set", "json", "uuid", "inet4", "inet6":
		return otherKind
	}
	return bytesKind
}
