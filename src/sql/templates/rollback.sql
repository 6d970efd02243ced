{# Cuts the history by date. Of whole copies, the later ones go and the day's own is cut. #}
{% import "terms" as x %}
{% import "write" as write %}
{% set start, end = t.start | name, t.end | name %}
{% set copy = t.copy_column | name if t.copy_column else none %}
{% set whole = copy and not hive %}
{% set columns = t.columns + ([t.copy_column] if whole else []) %}
-- Put the history back as it stood after {{ job.day }} was merged.
{% if lake %}
{{ write.settings() }}

{% endif %}
{{ write.stage() }}
WITH
old_rows AS (
  SELECT {{ x.names(t.columns) }},
    NOT {{ t.is_open }} AND {{ end }} >= {{ job.end | text }} AS lalian_reopens
  FROM {{ x.stored(none, "MIN", ">= " ~ (job.copy | text)) }} h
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
  {{ x.problem(2, say.broken, x.label()) }}
  FROM spans
  WHERE {{ start }} IS NULL OR CASE WHEN lalian_open THEN lalian_next IS NOT NULL
    ELSE {{ end }} < {{ start }} OR {{ end }} {{ ">=" if t.inclusive else ">" }} lalian_next END
{% if copy %}
  UNION ALL
  {{ x.problem(3, say.no_later_copy) }}
  FROM {{ x.count("old_rows") }} s WHERE lalian_rows = 0
{% endif %}
){% if whole %},
all_rows AS (
  SELECT {{ x.names(columns) }}
  FROM {{ t.history }} WHERE {{ copy }} < {{ job.copy | text }}
  UNION ALL
  SELECT *, {{ job.copy | text }} FROM new_rows
){% endif %}

{{ write.unless_problems("all_rows" if whole else "new_rows", columns) }}

{% if hive and copy %}
{{ write.replace(columns, job.copy, true, [], copy ~ " > " ~ (job.copy | text)) }}
{% else %}
{% set reopened = end ~ " >= " ~ (job.end | text) ~ ", " ~ end ~ " < " ~ (t.far | text) %}
{{ write.replace(columns, none, true, [], reopened if t.end in t.folders else none) }}
{{ write.drop_copies(job.later if copy else []) }}
{% endif %}
