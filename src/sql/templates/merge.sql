{# Merges one day. The lines after `--#join`, `--#close` and `--#append` are lit in the explorer. #}
{% import "terms" as x %}
{% import "incoming" as incoming %}
{% import "write" as write %}
{% set start, end, key = t.start | name, t.end | name, x.names(t.key) %}
{% set copy = t.copy_column | name if t.copy_column else none %}
{% set closing = "closing" if t.snapshots else "changes" %}
{% set opening = "changes WHERE NOT lalian_delete" if t.deletes else "changes" %}
-- Merge {{ job.day }} into the history. Running it again changes nothing.
{{ write.stage() }}
WITH
{{ incoming.tables(false) }}
old_rows AS (
  SELECT {{ x.names(t.columns) }},
    {{ t.is_open }} AS lalian_open
  FROM {{ t.history }}
{% if copy %}
{% set recent = "" if job.allow_gaps else copy ~ " >= " ~ (job.eve_copy | text) %}
  WHERE {{ recent ~ "\n    AND " if recent else "" }}{{ copy }} = (SELECT MAX({{ copy }}) FROM {{ t.history }}{{ "\n      WHERE " ~ recent if recent else "" }})
{% endif %}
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
  SELECT {{ x.names(t.key, "h") }}, TRUE FROM open_rows h
  WHERE NOT EXISTS (SELECT 1 FROM day_rows p
    WHERE {{ x.same("h", "p", t.key) }})
),
{% endif %}
new_rows AS (
--#close
  -- Close: end the open version of each key that changed.
  SELECT {{ x.old_version("c.lalian_changed", job.end, "no") }}
  FROM old_rows h LEFT JOIN {{ closing }} c
    ON {{ x.same("h", "c", t.key) }} AND h.lalian_open
--#
  UNION ALL
--#append
  -- Append: each change opens a version.
  SELECT {{ x.new_version(false) }}
  FROM {{ opening }}
--#
),
-- Any row here stops the job before it writes.
problems AS (
{{ incoming.problems(t.snapshots) }}
  UNION ALL
{{ write.history_problems() }}
  UNION ALL
  -- Between text and a number the engine would respell the whole history.
  SELECT 1, CONCAT({{ say.types | text }}, lalian_column) FROM (
    SELECT CASE
{% for column in t.fed %}
{% set text = "'string'" if spark else "'VARCHAR'" %}
      WHEN (typeof(h.{{ column | name }}) = {{ text }}) <> (typeof(p.{{ column | name }}) = {{ text }}) THEN {{ column | text }}
{% endfor %}
      END AS lalian_column
    FROM (SELECT * FROM {{ t.history }} LIMIT 1) h
    CROSS JOIN (SELECT * FROM {{ t.partitions }} LIMIT 1) p) s
  WHERE lalian_column IS NOT NULL
{% if copy %}
  UNION ALL
  SELECT 5, {{ say.older | text }}
  WHERE EXISTS (SELECT 1 FROM {{ t.history }} WHERE {{ copy }} > {{ job.copy | text }})
  UNION ALL
  SELECT 6, {{ say.no_copy | text }}
  WHERE NOT EXISTS (SELECT 1 FROM old_rows)
{% endif %}
  UNION ALL
  SELECT 5, {{ say.older | text }}
  FROM old_rows
  WHERE {{ start }} > {{ job.start | text }} OR (NOT lalian_open AND {{ end }} >= {{ job.next_end | text }})
  UNION ALL
  SELECT 7, {{ say.merged | text }}
  WHERE EXISTS (SELECT 1 FROM old_rows
    WHERE {{ start }} >= {{ job.start | text }} OR (NOT lalian_open AND {{ end }} >= {{ job.end | text }}))
{% if t.deletes %}
    AND (EXISTS (SELECT 1 FROM {{ opening }})
      OR EXISTS (SELECT 1 FROM {{ closing }} c JOIN open_rows h
        ON {{ x.same("h", "c", t.key) }}))
{% else %}
    AND EXISTS (SELECT 1 FROM {{ closing }})
{% endif %}
{% if not copy and not job.allow_gaps %}
{% set day = t.day_column | name %}
  UNION ALL
  -- A day since the last change was skipped if its rows would change a key.
  SELECT 6, CONCAT({{ say.skipped | text }}, CAST(p.{{ day }} AS STRING))
  FROM (
    SELECT {{ x.names(t.exported) }},
      {{ incoming.is_delete() if t.deletes else "FALSE" }} AS lalian_delete
    FROM {{ t.partitions }}
    WHERE {{ day }} >= {{ job.week_before | text }} AND {{ day }} < {{ job.from | text }}
{% if t.created %}
      AND {{ incoming.was_created() }}
{% endif %}
      AND {{ x.date(t.day_column, t.day_separator) }}{{ x.plus(t.day_offset) }} > (SELECT GREATEST(
        MAX({{ x.date(t.start, t.separator) }}),
        MAX(CASE WHEN NOT lalian_open THEN {{ x.date(t.end, t.separator) }}{{ x.plus(1 if t.inclusive else 0) }} END))
      FROM old_rows)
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
  SELECT 8, {{ say.mass_delete | text }}
  FROM open_rows h
  LEFT JOIN closing c ON {{ x.same("h", "c", t.key) }}
  LEFT JOIN (SELECT * FROM {{ opening }}) n ON {{ x.same("h", "n", t.key) }}
  HAVING 5 * (COUNT(c.lalian_changed) - COUNT(n.lalian_changed)) > COUNT(*)
{% endif %}
)
SELECT * FROM new_rows
{{ write.unless_problems(t.columns | length) }}

{{ write.replace(t.columns, job.copy if copy else none, job.dropped) }}
