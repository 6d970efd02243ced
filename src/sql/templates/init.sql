{# Creates the history from one day's partition. #}
{% import "terms" as x %}
{% import "incoming" as incoming %}
{% import "write" as write %}
{% set copy = [t.copy_column] if t.copy_column else [] %}
{% macro declared(columns) %}
{% for column in columns %}
{{ column | name }} {{ t.date_type or "STRING" if column in [t.start, t.end] else "STRING" }}{{ "" if loop.last else ", " }}
{%- endfor %}
{% endmacro %}
-- Create the history, and load {{ job.day }} as its first day.
{% if hive %}
{{ write.settings() }}

-- To choose its types and its format, create it yourself first.
{% if t.folders or copy %}
CREATE TABLE IF NOT EXISTS {{ t.history }} ({{ declared(t.in_files) }})
PARTITIONED BY ({{ declared(t.folders + copy) }});
{% else %}
CREATE TABLE IF NOT EXISTS {{ t.history }} AS
SELECT {{ x.new_version(true) }}
FROM (SELECT *, 0L AS lalian_serial, 0L AS lalian_version FROM {{ t.partitions }} a WHERE 1 = 0) p;
{% endif %}

{{ write.stage() }}
{% else %}
CREATE TABLE {{ t.history }}{{ " USING parquet" if spark else "" }}
{%- if spark and (t.folders or copy) %} PARTITIONED BY ({{ x.names(t.folders + copy) }}){% endif %} AS
{% endif %}
WITH
{{ incoming.tables(false) }}
{{ incoming.opening("incoming", false) }}
new_rows AS (
  SELECT {{ x.new_version(true) }}
  {%- if copy and not hive %}, {{ job.copy | text }} AS {{ x.names(copy) }}{% endif %}

  FROM opening
),
-- Any row here stops the job before it writes.
problems AS (
{{ incoming.problems(true) }}
{% if hive %}
  UNION ALL
  {{ x.problem(0, say.exists) }}
  FROM (SELECT 1 FROM {{ t.history }} LIMIT 1) s
{% endif %}
)
{{ write.unless_problems("new_rows", t.columns + ([] if hive else copy)) }}
{% if hive %}

{{ write.replace(t.columns, job.copy if copy else none) }}
{% endif %}
