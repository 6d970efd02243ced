{# Cuts the history by date. Of whole copies, the later ones go and the day's own is cut. #}
{% import "terms" as x %}
{% import "write" as write %}
{% set start, end = t.start | name, t.end | name %}
{% set copy = t.copy_column | name if t.copy_column else none %}
{% set columns = t.columns + ([t.copy_column] if copy else []) %}
-- Put the history back as it stood after {{ job.day }} was merged.
{{ write.stage() }}
WITH
old_rows AS (
  SELECT {{ x.names(t.columns) }},
    NOT {{ t.is_open }} AND {{ end }} >= {{ job.end | text }} AS lalian_reopens
  FROM {{ t.history }}
{% if copy %}
  WHERE {{ copy }} = (SELECT MIN({{ copy }}) FROM {{ t.history }} WHERE {{ copy }} >= {{ job.copy | text }})
{% endif %}
),
-- Later versions go, and those that were closed later are open again.
-- Rows that a later join doubled count once.
new_rows AS (
  SELECT DISTINCT {{ x.old_version("h.lalian_reopens", t.open_end, "yes") }}
  FROM old_rows h
  WHERE h.{{ start }} < {{ job.start | text }} OR h.{{ start }} IS NULL
),
spans AS (
  SELECT *, {{ t.is_open }} AS lalian_open,
    LEAD({{ start }}) OVER (PARTITION BY {{ x.names(t.key) }}
      ORDER BY {{ start }}, {{ t.is_open }}, {{ end }}) AS lalian_next
  FROM new_rows
),
-- Any row here stops the job before it writes.
problems AS (
{{ write.history_problems() }}
  UNION ALL
  SELECT 2, CONCAT({{ say.broken | text }}, {{ x.label() }})
  FROM spans
  WHERE {{ start }} IS NULL OR CASE WHEN lalian_open THEN lalian_next IS NOT NULL
    ELSE {{ end }} < {{ start }} OR {{ end }} {{ ">=" if t.inclusive else ">" }} lalian_next END
)
{% if copy %}
SELECT {{ x.names(columns) }}
FROM {{ t.history }} WHERE {{ copy }} < {{ job.copy | text }}
UNION ALL
SELECT *, {{ job.copy | text }} FROM new_rows
{% else %}
SELECT * FROM new_rows
{% endif %}
{{ write.unless_problems(columns | length) }}

{{ write.replace(columns, none, []) }}
