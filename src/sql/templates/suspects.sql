{# Finds the keys worth a look, and exports their rows. It changes no table. #}
{% import "terms" as x %}
{% import "incoming" as incoming %}
{% set key = x.names(t.key) %}
{% set alive = " AND NOT p.lalian_delete" if t.deletes else "" %}
{% macro time(column) %}
{{ "TRY_CAST(" ~ (column | name) ~ " AS TIMESTAMP)" if t.timed else x.date(column, t.separator) }}
{%- endmacro %}
{# As text, so that neither a time zone nor a type can change a value on its way. #}
{% macro export(table, columns, condition, path) %}
{{ "INSERT OVERWRITE DIRECTORY " ~ (path | text) ~ " USING parquet" if spark else "COPY (" }}
SELECT{{ " /*+ REPARTITION(1) */" if spark else "" }}
{% for column in columns %}
  {{ x.string(column) }} AS {{ column | name }}{{ "" if loop.last else "," }}
{% endfor %}
FROM {{ table }} r
WHERE {{ condition ~ "\n  AND " if condition else "" }}EXISTS (SELECT 1 FROM lalian_keys k
    WHERE {{ x.same("k", "r", t.key) }})
{{- "" if spark else "\n) TO " ~ (path | text) ~ " (FORMAT parquet)" }};
{%- endmacro %}
-- Export the keys whose chains are broken or differ from the partitions.
{{ "CREATE OR REPLACE TEMPORARY VIEW" if spark else "CREATE OR REPLACE TEMPORARY TABLE" }} lalian_keys AS
WITH
{{ incoming.tables(true) }}
-- Each version, from its first day until the day after its last.
spans AS (
  SELECT {{ x.names(t.columns) }},
    {{ t.is_open }} AS lalian_open,
    {{ time(t.start) }} AS lalian_from,
    CASE WHEN {{ t.is_open }} THEN DATE '9999-01-01'
      ELSE {{ time(t.end) }}{{ " + 1" if t.inclusive and not t.timed else "" }} END AS lalian_until
  FROM {{ t.history }}
{% if t.copy_column %}
  WHERE {{ x.in_copy(job.copy) }}
{% endif %}
),
-- Partitions after the last change are pending, and no fault.
horizon AS (
  SELECT GREATEST(MAX(lalian_from), MAX(CASE WHEN NOT lalian_open THEN lalian_until END)
{%- if job.through %}, DATE {{ job.through | text }}{% endif %}) AS lalian_last
  FROM spans
),
days AS (
  SELECT DISTINCT lalian_day FROM day_rows
  WHERE lalian_day <= (SELECT lalian_last FROM horizon)
),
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
{% if not t.timed %}
  UNION ALL
  SELECT {{ key }}, lalian_day, 'conflict'
{{ incoming.conflicts(true) }}
  UNION ALL
  -- A row that the history does not show on its day.
  SELECT {{ x.names(t.key, "p") }}, p.lalian_day, CASE
    WHEN h.lalian_open IS NULL THEN 'absent'
    WHEN h.lalian_from = p.lalian_day THEN 'other-values'
{% for column in t.tracked %}
    WHEN (h.{{ column | name }} IS NULL) <> (p.{{ column | name }} IS NULL) THEN 'stale-null'
{% endfor %}
    ELSE 'stale' END
  FROM incoming p
  JOIN days d ON d.lalian_day = p.lalian_day
  LEFT JOIN spans h ON {{ x.same("h", "p", t.key) }}
    AND h.lalian_from <= p.lalian_day AND p.lalian_day < h.lalian_until
  WHERE {{ "CASE WHEN p.lalian_delete THEN h.lalian_open IS NOT NULL ELSE " if t.deletes else "" }}h.lalian_open IS NULL
{%- if t.tracked %} OR NOT ({{ x.same("h", "p", t.tracked) }}){% endif %}{{ " END" if t.deletes else "" }}
  UNION ALL
{% if t.snapshots %}
  -- A version that is valid on a day whose snapshot lacks its key.
  SELECT {{ x.names(t.key, "h") }}, d.lalian_day, 'not-deleted'
  FROM spans h
  JOIN days d ON h.lalian_from <= d.lalian_day AND d.lalian_day < h.lalian_until
{% else %}
  -- A version that opened or closed on a day that has no row for its key.
  SELECT {{ x.names(t.key, "h") }}, d.lalian_day, 'unasked'
  FROM (SELECT {{ key }}, lalian_from AS lalian_day FROM spans
    UNION ALL SELECT {{ key }}, lalian_until FROM spans) h
  JOIN days d ON d.lalian_day = h.lalian_day
{% endif %}
  WHERE NOT EXISTS (SELECT 1 FROM day_rows p
    WHERE {{ x.same("h", "p", t.key) }} AND p.lalian_day = d.lalian_day)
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
  SELECT {{ key }} FROM turns GROUP BY {{ key }}
  ORDER BY MIN(lalian_turn), MIN(lalian_peers), {{ key }}
  LIMIT {{ job.limit }}
),
-- Keys for comparison, taken blindly from each partition and from what opened
-- and closed on its day. With them no day looks missing or pending.
witnesses AS (
  SELECT {{ key }}, ROW_NUMBER() OVER (PARTITION BY lalian_kind, lalian_day
    ORDER BY hash({{ key }}, lalian_day), {{ key }}) AS lalian_turn
  FROM (
    SELECT {{ key }}, lalian_day, 'row' AS lalian_kind FROM day_rows
    UNION ALL SELECT {{ key }}, CAST(lalian_from AS DATE), 'open' FROM spans
    UNION ALL SELECT {{ key }}, CAST(lalian_until AS DATE), 'close' FROM spans
  ) s
  WHERE lalian_day >= (SELECT MIN(lalian_day) FROM days) OR NOT EXISTS (SELECT 1 FROM days)
)
SELECT {{ key }}, MAX(lalian_suspect) AS lalian_suspect FROM (
  SELECT {{ key }}, 1 AS lalian_suspect FROM suspects
  UNION ALL SELECT {{ key }}, 0 FROM witnesses WHERE lalian_turn <= 10
) s GROUP BY {{ key }};
{% if spark %}

CACHE TABLE lalian_keys;
{% endif %}

{{ export(t.history, t.columns, x.in_copy(job.copy) if t.copy_column else none, job.history_path) }}

{{ export(t.partitions, t.exported, incoming.in_range(), job.partitions_path) }}

SELECT SUM(lalian_suspect) AS suspect_keys, COUNT(*) AS exported_keys FROM lalian_keys;

{{ "DROP VIEW" if spark else "DROP TABLE" }} lalian_keys;
