{# Finds the keys worth a look, and exports their rows. It changes no table. #}
{% import "terms" as x %}
{% import "incoming" as incoming %}
{% import "write" as write %}
{% set key = x.names(t.key) %}
{% macro time(column) %}
{{ lenient_cast ~ "(" ~ (column | name) ~ " AS TIMESTAMP)" if t.timed else x.date(column, t.separator) }}
{%- endmacro %}
{# As text, so that neither a time zone nor a type can change a value on its way. #}
{% macro export(table, columns, condition, path) %}
{% if hive %}
{# Written to a directory, the files would have no names for their columns. #}
CREATE TEMPORARY EXTERNAL TABLE lalian_export ({{ columns | map("name") | join(" STRING, ") }} STRING)
STORED AS PARQUET LOCATION {{ path | text }};
INSERT OVERWRITE TABLE lalian_export
{% else %}
{{ "INSERT OVERWRITE DIRECTORY " ~ (path | text) ~ " USING parquet" if spark else "COPY (" }}
{% endif %}
SELECT{{ " /*+ REPARTITION(1) */" if spark else "" }}
{% for column in columns %}
  CAST(r.{{ column | name }} AS STRING) AS {{ column | name }}{{ "" if loop.last else "," }}
{% endfor %}
FROM {{ table }} r JOIN lalian_keys k ON {{ x.same("k", "r", t.key) }}
{{- "\nWHERE r." ~ condition if condition else "" }}
{{- "" if lake else "\n) TO " ~ (path | text) ~ " (FORMAT parquet)" }};
{{- "\nDROP TABLE lalian_export;" if hive else "" }}
{%- endmacro %}
{% macro moment(date) %}CAST({{ date | text }} AS {{ "TIMESTAMP" if t.timed else "DATE" }}){% endmacro %}
-- Export the keys whose chains are broken{{ " or differ from the partitions" if job.compares else "" }}.
{% if hive %}
{{ write.settings() }}

DROP TABLE IF EXISTS lalian_keys;
CREATE TEMPORARY TABLE lalian_keys{{ write.storage() }} AS
{% else %}
{{ "CREATE OR REPLACE TEMPORARY VIEW" if spark else "CREATE OR REPLACE TEMPORARY TABLE" }} lalian_keys AS
{% endif %}
WITH
{% if job.compares %}
{{ incoming.tables(true) }}
{% endif %}
-- Each version, from its first day until the day after its last.
spans AS (
  SELECT {{ x.names(t.columns) }},
    {{ t.is_open }} AS lalian_open,
    {{ time(t.start) }} AS lalian_from,
    CASE WHEN {{ t.is_open }} THEN {{ moment("9999-01-01") }}
      ELSE {{ x.plus(time(t.end), 1 if t.inclusive and not t.timed else 0) }} END AS lalian_until
  FROM {{ x.stored(job.copy) }} h
),
{% if job.compares %}
-- Partitions after the last change are pending, and no fault.
horizon AS (
  SELECT MAX(CASE WHEN lalian_open OR lalian_until < lalian_from THEN lalian_from ELSE lalian_until END) AS lalian_last
  FROM spans
),
merged_days AS (
  SELECT DISTINCT d.lalian_day FROM day_rows d CROSS JOIN horizon z
  WHERE d.lalian_day <= z.lalian_last{{ " OR d.lalian_day <= " ~ moment(job.through) if job.through else "" }}
),
{% endif %}
symptoms AS (
  SELECT * FROM (
    SELECT {{ key }}, CAST(lalian_from AS DATE) AS lalian_day, CASE
      WHEN {{ t.key | map("name") | join(" IS NULL AND ") }} IS NULL THEN 'null-key'
      WHEN lalian_from IS NULL OR lalian_until IS NULL THEN 'bad-date'
      WHEN lalian_until {{ "<=" if t.inclusive and not t.timed else "<" }} lalian_from THEN 'inverted'
      WHEN lalian_from = lalian_until THEN 'zero-length'
      WHEN lalian_from = LAG(lalian_from) OVER w THEN 'same-start'
      WHEN LAG(lalian_open) OVER w THEN 'still-open'
      WHEN lalian_from < LAG(lalian_until) OVER w THEN 'overlap'
{% if t.flag %}
      WHEN lalian_open <> (LOWER({{ x.string(t.flag.column) }}) = {{ t.flag.yes | lower | text }}) THEN 'flag-mismatch'
{% endif %}
      END AS lalian_symptom
    FROM spans
    WINDOW w AS (PARTITION BY {{ key }} ORDER BY lalian_from, lalian_until)
  ) s WHERE lalian_symptom IS NOT NULL
{% if job.compares and not t.timed %}
  UNION ALL
  SELECT {{ key }}, lalian_day, 'conflict' AS lalian_symptom
{{ incoming.conflicts(true) }}
  UNION ALL
  -- A row that the history does not show on its day.
  SELECT {{ x.names(t.key, "p") }}, p.lalian_day, CASE
    WHEN h.lalian_open IS NULL THEN 'absent'
    WHEN h.lalian_from = p.lalian_day THEN 'other-values'
{% for column in t.tracked %}
    WHEN (h.{{ column | name }} IS NULL) <> (p.{{ column | name }} IS NULL) THEN 'stale-null'
{% endfor %}
    ELSE 'stale' END AS lalian_symptom
  FROM incoming p
  JOIN merged_days d ON d.lalian_day = p.lalian_day
  LEFT JOIN spans h ON {{ x.same("h", "p", t.key) }}
    AND h.lalian_from <= p.lalian_day AND p.lalian_day < h.lalian_until
  WHERE {{ "CASE WHEN p.lalian_delete THEN h.lalian_open IS NOT NULL ELSE " if t.deletes else "" }}h.lalian_open IS NULL
{%- if t.tracked %} OR NOT ({{ x.same("h", "p", t.tracked) }}){% endif %}{{ " END" if t.deletes else "" }}
  UNION ALL
{% if t.snapshots %}
  -- A version that is valid on a day whose snapshot lacks its key.
  SELECT {{ x.names(t.key, "h") }}, d.lalian_day, 'not-deleted' AS lalian_symptom
  FROM spans h
  CROSS JOIN merged_days d
{% else %}
  -- A version that opened or closed on a day that has no row for its key.
  SELECT {{ x.names(t.key, "h") }}, d.lalian_day, 'unasked' AS lalian_symptom
  FROM (SELECT {{ key }}, lalian_from AS lalian_day FROM spans
    UNION ALL SELECT {{ key }}, lalian_until AS lalian_day FROM spans) h
  JOIN merged_days d ON d.lalian_day = h.lalian_day
{% endif %}
  LEFT JOIN day_rows p ON {{ x.same("h", "p", t.key) }} AND p.lalian_day = d.lalian_day
  WHERE p.lalian_day IS NULL
{% if t.snapshots %}
    AND h.lalian_from <= d.lalian_day AND d.lalian_day < h.lalian_until
{% endif %}
{% endif %}
),
-- Each symptom of each day gives a key in turn, the rarest first, so that a
-- common fault cannot use up the limit.
turns AS (
  SELECT {{ key }},
    ROW_NUMBER() OVER (PARTITION BY lalian_symptom, lalian_day
      ORDER BY hash({{ key }}), {{ key }}) AS lalian_turn,
    COUNT(*) OVER (PARTITION BY lalian_symptom, lalian_day) AS lalian_peers
  FROM (SELECT DISTINCT * FROM symptoms) s
),
suspects AS (
  SELECT {{ key }}, MIN(lalian_turn) AS lalian_first, MIN(lalian_peers) AS lalian_fewest
  FROM turns GROUP BY {{ key }}
  ORDER BY lalian_first, lalian_fewest, {{ key }}
  LIMIT {{ job.limit }}
),
-- Keys for comparison, taken blindly from each partition and from what opened
-- and closed on its day. With them no day looks missing or pending.
witnesses AS (
  SELECT {{ key }}, ROW_NUMBER() OVER (PARTITION BY lalian_kind, lalian_day
    ORDER BY hash({{ key }}, lalian_day), {{ key }}) AS lalian_turn
  FROM (
    SELECT {{ key }}, CAST(lalian_from AS DATE) AS lalian_day, 'open' AS lalian_kind FROM spans
    UNION ALL SELECT {{ key }}, CAST(lalian_until AS DATE) AS lalian_day, 'close' AS lalian_kind FROM spans
{% if job.compares %}
    UNION ALL SELECT {{ key }}, lalian_day, 'row' AS lalian_kind FROM day_rows
  ) s CROSS JOIN (SELECT MIN(lalian_day) AS lalian_first FROM merged_days) f
  WHERE lalian_day >= f.lalian_first OR f.lalian_first IS NULL
{% else %}
  ) s
{% endif %}
)
SELECT {{ key }}, MAX(lalian_suspect) AS lalian_suspect FROM (
  SELECT {{ key }}, 1 AS lalian_suspect FROM suspects
  UNION ALL SELECT {{ key }}, 0 AS lalian_suspect FROM witnesses WHERE lalian_turn <= 10
) s GROUP BY {{ key }};
{% if spark %}

CACHE TABLE lalian_keys;
{% endif %}

{{ export(x.stored(job.copy), t.columns, none, job.history_path) }}
{% if job.compares %}

{{ export(t.partitions, t.exported, incoming.in_range(), job.partitions_path) }}
{% endif %}

SELECT SUM(lalian_suspect) AS suspect_keys, COUNT(*) AS exported_keys FROM lalian_keys;

{{ "DROP VIEW" if spark else "DROP TABLE" }} lalian_keys;
