{# From the partition table to one row per key and day, and the problems that this can meet. #}
{% import "terms" as x %}

{% macro in_range() %}
{{ t.day_column | name }} {{ ">= " ~ (job.from | text) if job.from else "IS NOT NULL" }}
{%- if job.before %} AND {{ t.day_column | name }} < {{ job.before | text }}{% endif %}
{% endmacro %}

{% macro is_delete() %}
{% if t.deletes.words %}
COALESCE(LOWER(TRIM({{ x.string(t.deletes.column) }}))
      IN ({{ t.deletes.words | map("text") | join(", ") }}), FALSE)
{%- else %}
COALESCE({{ x.string(t.deletes.column) }}, '') <> ''
{%- endif %}
{% endmacro %}

{% macro own_day() %}{{ x.plus(x.date(t.day_column, t.day_separator), t.day_offset) }}{% endmacro %}

{% macro was_created() %}
{{ x.digits(t.created) }}
    BETWEEN '0' AND {{ x.digits(t.day_column) }}
{%- endmacro %}

{# Defines day_rows, ranked and incoming. With `daily`, for many days, each row has its lalian_day. #}
{% macro tables(daily) %}
{% set group = x.names(t.key) ~ (", lalian_day" if daily else "") %}
day_rows AS (
  SELECT {{ x.names(t.exported) }}
  {%- if daily %},
    {{ own_day() }} AS lalian_day
  {%- endif %}
  {%- if t.deletes %},
    {{ is_delete() }} AS lalian_delete
  {%- endif %}

  FROM {{ t.partitions }} a
  WHERE {{ in_range() }}
),
-- A key may come twice in a day, and only one of its rows counts.
ranked AS (
  SELECT *,
  {% if t.order_by %}
  {# Numbers held as text are ordered by value. #}
  {% set order = lenient_cast ~ "(" ~ x.string(t.order_by) ~ " AS DECIMAL(38, 9)) DESC NULLS LAST,\n        " ~ (t.order_by | name) ~ " DESC NULLS LAST" %}
    RANK() OVER (PARTITION BY {{ group }}
      ORDER BY {{ order }}) AS lalian_rank,
    ROW_NUMBER() OVER (PARTITION BY {{ group }}
      ORDER BY {{ order }}) AS lalian_row
  {% else %}
    ROW_NUMBER() OVER (PARTITION BY {{ group }} ORDER BY {{ t.key[0] | name }}) AS lalian_row
  {% endif %}
  FROM day_rows
  {% if t.created %}
  WHERE {{ was_created() }}
  {% endif %}
),
incoming AS (SELECT * FROM ranked WHERE lalian_row = 1),
{%- endmacro %}

{# Defines opening: those of `rows` that open a version, with the numbers that the job gives them. #}
{% macro opening(rows, has_history) %}
opening AS (
  SELECT p.*
  {%- if t.surrogate %},
    {{ "COALESCE(m.lalian_serial, 0) + " if has_history else "" }}ROW_NUMBER() OVER (ORDER BY
      {%- for column in t.key %} CAST(p.{{ column | name }} AS STRING){{ "" if loop.last else "," }}{% endfor %}) AS lalian_serial
  {%- endif %}
  {%- if t.version %},
    {{ "COALESCE(v.lalian_version + 1, " ~ t.version.first ~ ")" if has_history else t.version.first }} AS lalian_version
  {%- endif %}

  FROM {{ rows }} p
{% if t.version and has_history %}
  LEFT JOIN (SELECT {{ x.names(t.key) }}, MAX(CAST({{ t.version.column | name }} AS BIGINT)) AS lalian_version
    FROM old_rows GROUP BY {{ x.names(t.key) }}) v ON {{ x.same("v", "p", t.key) }}
{% endif %}
{% if t.surrogate and has_history %}
  CROSS JOIN (SELECT MAX(CAST({{ t.surrogate | name }} AS BIGINT)) AS lalian_serial FROM old_rows) m
{% endif %}
{% if t.deletes %}
  WHERE NOT p.lalian_delete
{% endif %}
),
{%- endmacro %}

{# What follows SELECT to give the keys that have two different rows with an equal claim. #}
{% macro conflicts(daily) %}
{% set day = ", lalian_day" if daily else "" %}
  FROM (SELECT DISTINCT {{ x.names(t.key + t.tracked) }}{{ day }}{{ ", lalian_delete" if t.deletes else "" }}
    FROM ranked{{ " WHERE lalian_rank = 1" if t.order_by else "" }}) d
  GROUP BY {{ x.names(t.key) }}{{ day }} HAVING COUNT(*) > 1
{%- endmacro %}

{% macro problems(needs_rows) %}
{{ x.misspelled(t.partitions, t.day_column, t.day_separator, say.day_format) }}
{% if needs_rows %}
  UNION ALL
  {{ x.problem(2, say.empty) }}
  FROM {{ x.count("day_rows") }} s WHERE lalian_rows = 0
{% endif %}
  UNION ALL
  {{ x.problem(3, say.null_key) }}
  FROM day_rows WHERE {{ t.key | map("name") | join(" IS NULL AND ") }} IS NULL
{% if t.created %}
  UNION ALL
  {{ x.problem(3, say.created, x.string(t.created)) }}
  FROM day_rows
  WHERE {{ x.string(t.created) }} <> '' AND NOT {{ "(" if lake else "regexp_matches(" }}{{ x.string(t.created) }}{{ " RLIKE" if lake else "," }}
    '^[0-9]{4}[-/]?[01][0-9][-/]?[0-3][0-9]([ T].*|[0-9]{6})?$')
{% endif %}
  UNION ALL
  {{ x.problem(4, say.conflict, x.label()) }}
{{ conflicts(false) }}
{%- endmacro %}
