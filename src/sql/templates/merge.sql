{# Merges one day. The lines after `--#join`, `--#close` and `--#append` are lit in the explorer. #}
{% import "terms" as x %}
{% import "incoming" as incoming %}
{% import "write" as write %}
{% set start, end, key = t.start | name, t.end | name, x.names(t.key) %}
{% set copy = t.copy_column | name if t.copy_column else none %}
{% set closing = "closing" if t.snapshots else "changes" %}
{% set overwrites = t.overwritten or t.overwritten_while_open %}
-- Merge {{ job.day }} into the history. Running it again changes nothing.
{% if lake %}
{{ write.settings() }}

{% endif %}
{{ write.stage() }}
WITH
{{ incoming.tables(false) }}
old_rows AS (
  SELECT {{ x.names(t.columns) }},
    {{ t.is_open }} AS lalian_open
  FROM {{ x.stored(none, "MAX", none if job.allow_gaps else ">= " ~ (job.eve_copy | text)) }} h
),
open_rows AS (SELECT * FROM old_rows WHERE lalian_open),
changes AS (
--#join
{% if t.versions_all %}
  -- Join: every row is a change, unless this day has opened it already.
{% else %}
  -- Join: a row is a change unless its open version is the same.
{% endif %}
  SELECT p.*, TRUE AS lalian_changed
  FROM incoming p LEFT JOIN open_rows h
    ON {{ x.same("h", "p", t.key + t.tracked) }}
{% if t.versions_all %}
    AND h.{{ start }} >= {{ job.start | text }}
{% endif %}
{% if t.deletes %}
    AND NOT p.lalian_delete
{% endif %}
  WHERE h.lalian_open IS NULL
--#
),
{% if t.snapshots %}
-- A key that is absent from a snapshot closes too.
closing AS (
  SELECT {{ key }}, lalian_changed FROM changes
  UNION
  SELECT {{ x.names(t.key, "h") }}, TRUE AS lalian_changed
  FROM open_rows h LEFT JOIN (SELECT DISTINCT {{ key }}, 1 AS lalian_found FROM day_rows) p
    ON {{ x.same("h", "p", t.key) }}
  WHERE p.lalian_found IS NULL
),
{% endif %}
{{ incoming.opening("changes", true) }}
new_rows AS (
--#close
  -- Close: end the open version of each key that changed.
  SELECT {{ x.old_version("c.lalian_changed", job.end, "no", overwrites) }}
  FROM old_rows h LEFT JOIN {{ closing }} c
    ON {{ x.same("h", "c", t.key) }} AND h.lalian_open
{% if overwrites %}
  LEFT JOIN incoming n ON {{ x.same("h", "n", t.key) }}{{ " AND NOT n.lalian_delete" if t.deletes else "" }}
{% endif %}
--#
  UNION ALL
--#append
  -- Append: each change opens a version.
  SELECT {{ x.new_version(false) }}
  FROM opening
--#
),
-- How far the history has got.
reach AS (
  SELECT COUNT(*) AS lalian_rows,
    COUNT(CASE WHEN {{ start }} >= {{ job.start | text }}
      OR (NOT lalian_open AND {{ end }} >= {{ job.end | text }}) THEN 1 END) AS lalian_merged,
    MAX(CASE WHEN lalian_open THEN {{ x.date(t.start, t.separator) }}
      ELSE {{ x.plus(x.date(t.end, t.separator), 1 if t.inclusive else 0) }} END) AS lalian_last
  FROM old_rows
),
-- Any row here stops the job before it writes.
problems AS (
{{ incoming.problems(t.snapshots) }}
  UNION ALL
{{ write.history_problems() }}
{% if not hive %}
  UNION ALL
  -- Between text and a number the engine would respell the whole history.
  {{ x.problem(1, say.types, "lalian_column") }} FROM (
    SELECT CASE
{% for column in t.fed %}
{% set text = "'string'" if spark else "'VARCHAR'" %}
      WHEN (typeof(h.{{ column | name }}) = {{ text }}) <> (typeof(p.{{ column | name }}) = {{ text }}) THEN {{ column | text }}
{% endfor %}
      END AS lalian_column
    FROM (SELECT * FROM {{ t.history }} LIMIT 1) h
    CROSS JOIN (SELECT * FROM {{ t.partitions }} a LIMIT 1) p) s
  WHERE lalian_column IS NOT NULL
{% endif %}
{% if copy %}
  UNION ALL
  {{ x.problem(5, say.older) }}
  FROM (SELECT 1 FROM {{ t.history }} WHERE {{ copy }} > {{ job.copy | text }} LIMIT 1) s
  UNION ALL
  {{ x.problem(6, say.no_copy) }}
  FROM reach WHERE lalian_rows = 0
{% endif %}
  UNION ALL
  {{ x.problem(5, say.older) }}
  FROM old_rows
  WHERE {{ start }} > {{ job.start | text }} OR (NOT lalian_open AND {{ end }} >= {{ job.next_end | text }})
  UNION ALL
  {{ x.problem(7, say.merged) }}
{% if t.deletes %}
  FROM {{ closing }} c LEFT JOIN open_rows h ON {{ x.same("h", "c", t.key) }}
  LEFT JOIN opening n ON {{ x.same("n", "c", t.key) }}
  CROSS JOIN reach r
  WHERE r.lalian_merged > 0 AND (h.lalian_open OR n.lalian_changed)
{% else %}
  FROM {{ closing }} c CROSS JOIN reach r WHERE r.lalian_merged > 0
{% endif %}
{% if not copy and not job.allow_gaps %}
{% set day = t.day_column | name %}
  UNION ALL
  -- A day since the last change was skipped if its rows would change a key.
  {{ x.problem(6, say.skipped, "CAST(p." ~ day ~ " AS STRING)") }}
  FROM (
    SELECT {{ x.names(t.exported) }},
      {{ incoming.is_delete() if t.deletes else "FALSE" }} AS lalian_delete
    FROM {{ t.partitions }} a CROSS JOIN reach r
    WHERE {{ day }} >= {{ job.week_before | text }} AND {{ day }} < {{ job.from | text }}
{% if t.created %}
      AND {{ incoming.was_created() }}
{% endif %}
      AND {{ incoming.own_day() }} > r.lalian_last
  ) p LEFT JOIN open_rows h ON {{ x.same("h", "p", t.key) }}
  GROUP BY {{ x.names(t.key, "p") }}, p.{{ day }}
  HAVING COUNT(CASE WHEN p.lalian_delete AND h.lalian_open IS NULL THEN 1
{% if not t.versions_all %}
    WHEN NOT p.lalian_delete AND h.lalian_open
    AND {{ x.same("h", "p", t.key + t.tracked) }} THEN 1
{% endif %}
    END) = 0
{% endif %}
{% if t.snapshots and not job.allow_deletes %}
  UNION ALL
  {{ x.problem(8, say.mass_delete) }}
  FROM (
    SELECT COUNT(c.lalian_changed) - COUNT(n.lalian_changed) AS lalian_gone, COUNT(*) AS lalian_rows
    FROM open_rows h
    LEFT JOIN closing c ON {{ x.same("h", "c", t.key) }}
    LEFT JOIN opening n ON {{ x.same("h", "n", t.key) }}
  ) s WHERE 5 * lalian_gone > lalian_rows
{% endif %}
)
{{ write.unless_problems("new_rows", t.columns) }}

{{ write.replace(t.columns, job.copy if copy else none, false, [], copy ~ " <= " ~ (job.dropped[0] | text) if job.dropped else none) }}
{{ write.drop_copies(job.dropped) }}
