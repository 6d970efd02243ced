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
    {{ x.date(t.day_column, t.day_separator) }}{{ x.plus(t.day_offset) }} AS lalian_day
  {%- endif %}
  {%- if t.deletes %},
    {{ is_delete() }} AS lalian_delete
  {%- endif %}

  FROM {{ t.partitions }}
  WHERE {{ in_range() }}
),
-- A key may come twice in a day, and only one of its rows counts.
ranked AS (
  SELECT *,
  {% if t.order_by %}
  {# Numbers held as text are ordered by value. #}
  {% set order = "TRY_CAST(" ~ x.string(t.order_by) ~ " AS DECIMAL(38, 9)) DESC NULLS LAST,\n        " ~ (t.order_by | name) ~ " DESC NULLS LAST" %}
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
  SELECT 2, {{ say.empty | text }}
  WHERE NOT EXISTS (SELECT 1 FROM day_rows)
{% endif %}
  UNION ALL
  SELECT 3, {{ say.null_key | text }}
  FROM day_rows WHERE {{ t.key | map("name") | join(" IS NULL AND ") }} IS NULL
{% if t.created %}
  UNION ALL
  SELECT 3, CONCAT({{ say.created | text }}, {{ x.string(t.created) }})
  FROM day_rows
  WHERE {{ x.string(t.created) }} <> '' AND NOT {{ "regexp_like" if spark else "regexp_matches" }}({{ x.string(t.created) }},
    '^[0-9]{4}[-/]?[01][0-9][-/]?[0-3][0-9]([ T].*|[0-9]{6})?$')
{% endif %}
  UNION ALL
  SELECT 4, CONCAT({{ say.conflict | text }}, {{ x.label() }})
{{ conflicts(false) }}
{%- endmacro %}
