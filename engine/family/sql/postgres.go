package sql

import (
	"strings"

	"mcpdelta/engine/sqltext"
)

var postgres = &dialect{
	Dialect: sqltext.Postgres,
	join:    joinWithBars,
	gather:  "string_agg(line, '')",
	kindOf:  postgresKind,
	cell: func(expr string, k kind) string {
		if k == bytesKind {
			return "coalesce('x' || encode(" + expr + ", 'hex'), 'n')"
		}
		return "coalesce('t' || encode(convert_to(CAST(" + expr + " AS text), 'UTF8'), 'hex'), 'n')"
	},
	// A partition's rows are reached through its parent alone, so that no row has two names.
	catalog: `WITH t AS (
  SELECT c.oid, CAST(n.nspname AS text) AS s, CAST(c.relname AS text) AS n, c.relkind AS k, c.relispartition AS part
  FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
  WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'
), whole AS (SELECT * FROM t WHERE k IN ('r', 'p') AND NOT part)
SELECT 'database' AS c0, CAST(current_schema() AS text) AS c1, '' AS c2, CAST(0 AS bigint) AS c3, CAST(current_database() AS text) AS c4, '' AS c5, '' AS c6, '' AS c7
UNION ALL SELECT CASE WHEN k IN ('r', 'p') AND NOT part THEN 'table' ELSE 'view' END, s, n, 0, concat_ws(' ',
  CASE WHEN pg_table_is_visible(oid) THEN 'visible' END, CASE WHEN row_security_active(oid) THEN 'filtered' END,
  CASE WHEN k = 'r' AND EXISTS (SELECT 1 FROM pg_catalog.pg_inherits WHERE t.oid IN (inhparent, inhrelid)) THEN 'inherits' END,
  CASE WHEN NOT has_table_privilege(oid, 'INS' || 'ERT') THEN 'no-i' END,
  CASE WHEN NOT has_table_privilege(oid, 'DEL' || 'ETE') THEN 'no-d' END,
  CASE WHEN NOT has_any_column_privilege(oid, 'UPD' || 'ATE') THEN 'no-u' END), '', '', '' FROM t
UNION ALL SELECT 'column', s, n, a.attnum, CAST(a.attname AS text), format_type(a.atttypid, a.atttypmod), concat_ws(' ',
  CASE WHEN a.attnotnull THEN 'required' END, CASE WHEN a.atthasdef OR a.attidentity <> '' THEN 'default' END,
  CASE WHEN a.attgenerated <> '' THEN 'computed' END, CASE WHEN a.attidentity = 'a' THEN 'always' END),
  (SELECT CAST(CAST(q.seqrelid AS regclass) AS text) FROM pg_catalog.pg_depend d JOIN pg_catalog.pg_sequence q ON q.seqrelid = d.objid
   WHERE d.refclassid = CAST('pg_class' AS regclass) AND d.refobjid = a.attrelid AND d.refobjsubid = a.attnum AND q.seqcache = 1
   AND q.seqincrement > 0 AND NOT q.seqcycle AND CASE WHEN q.seqrelid > 0 THEN has_table_privilege(q.seqrelid, 'SELECT') END LIMIT 1)
FROM whole JOIN pg_catalog.pg_attribute a ON a.attrelid = whole.oid WHERE a.attnum > 0 AND NOT a.attisdropped
UNION ALL SELECT CASE WHEN i.indisprimary THEN 'key' ELSE 'unique' END, s, n, p.place, CAST(a.attname AS text), CAST(i.indexrelid AS text), '', ''
FROM whole JOIN pg_catalog.pg_index i ON i.indrelid = whole.oid AND (i.indisunique OR i.indisexclusion)
CROSS JOIN unnest(CAST(i.indkey AS int2[])) WITH ORDINALITY AS p(num, place)
LEFT JOIN pg_catalog.pg_attribute a ON a.attrelid = whole.oid AND a.attnum = p.num AND (i.indisprimary OR NOT i.indisexclusion) WHERE p.place <= i.indnkeyatts
UNION ALL SELECT 'link', child.s, child.n, p.place, CAST(a.attname AS text),
  f.oid || ' ' || translate(CAST(f.confdeltype AS text) || CAST(f.confupdtype AS text), 'arcnd', 'NRCSS'), parent.s || '.' || parent.n, CAST(b.attname AS text)
FROM pg_catalog.pg_constraint f JOIN t child ON child.oid = f.conrelid JOIN whole parent ON parent.oid = f.confrelid
CROSS JOIN unnest(f.conkey, f.confkey) WITH ORDINALITY AS p(own, other, place)
JOIN pg_catalog.pg_attribute a ON a.attrelid = f.conrelid AND a.attnum = p.own
JOIN pg_catalog.pg_attribute b ON b.attrelid = f.confrelid AND b.attnum = p.other WHERE f.contype = 'f' AND f.conparentid = 0
UNION ALL SELECT 'trigger', s, n, 0, CAST(g.tgname AS text), pg_get_triggerdef(g.oid), '', ''
FROM pg_catalog.pg_trigger g JOIN whole ON whole.oid = coalesce(CAST(pg_partition_root(g.tgrelid) AS oid), g.tgrelid)
WHERE NOT g.tgisinternal AND g.tgenabled <> 'D'
UNION ALL SELECT 'trigger', s, n, 0, CAST(r.rulename AS text), '', '', '' FROM pg_catalog.pg_rewrite r JOIN whole ON whole.oid = r.ev_class`,
}

func postgresKind(declared string) kind {
	name, _, _ := strings.Cut(declared, "(")
	if strings.HasSuffix(declared, "[]") {
		return listKind
	}
	switch name {
	case "smallint", "integer", "bigint":
		return integerKind
	case "numeric":
		return decimalKind
	case "real", "double precision":
		return floatKind
	case "boolean":
		return booleanKind
	case "text", "character varying", "character", "uuid":
		return textKind
	case "bytea":
		return bytesKind
	case "jsonb":
		return jsonKind
	}
	return otherKind
}
