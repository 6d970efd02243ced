{# How a job's rows reach the history: all of them and only if there are no problems, or none. #}
{% import "terms" as x %}

{# Spark cannot overwrite a table that it is reading, so the rows go to another first. #}
{% macro stage() %}
{% if spark %}
-- If this table exists, a run died while replacing the history, and it may
-- hold the only whole copy. Do not drop it unseen.
CREATE TABLE {{ t.stage }} USING parquet AS
{%- else %}
DROP TABLE IF EXISTS {{ t.stage }};
CREATE TEMPORARY TABLE {{ t.stage }} AS
{%- endif %}
{% endmacro %}

{% macro nulls(count) %}{{ (["NULL"] * count) | commas }}{% endmacro %}

{# Gives no row, and raises the first problem. It is part of the write so that no client can skip it. #}
{% macro unless_problems(width) %}
UNION ALL
SELECT {{ nulls(width) }}
WHERE (SELECT CASE WHEN COUNT(*) = 0 THEN FALSE
  ELSE {{ x.fail("SUBSTR(MIN(CONCAT(CAST(lalian_order AS STRING), lalian_problem)), 2)") }}
  IS NULL END FROM problems);
{%- endmacro %}

{% macro history_problems() %}
{{ x.misspelled(t.history, t.start, t.separator, say.date_format) }}
  UNION ALL
  -- An error here means that the history has columns which this script would lose.
  SELECT 1, '' FROM (SELECT * FROM {{ t.history }} WHERE 1 = 0
    UNION ALL SELECT {{ nulls(t.columns | length + (1 if t.copy_column else 0)) }} WHERE 1 = 0) s
{%- endmacro %}

{# Replaces the whole history, or one copy of it, and drops the copies that are too old. #}
{% macro replace(columns, copy, dropped) %}
{% set column = t.copy_column | name if t.copy_column else "" %}
{% if spark %}
INSERT OVERWRITE TABLE {{ t.history }}{{ " PARTITION (" ~ column ~ " = " ~ (copy | text) ~ ")" if copy else "" }}
  ({{ x.names(columns) }})
SELECT * FROM {{ t.stage }};

{% if not copy %}
-- A partitioned history can keep partitions that were to be emptied.
SELECT CASE WHEN COUNT(*) <> (SELECT COUNT(*) FROM {{ t.stage }})
  THEN {{ x.fail(say.miscount | text) }}
  ELSE COUNT(*) END AS history_rows
FROM {{ t.history }};

{% endif %}
DROP TABLE {{ t.stage }};
{%- if dropped %}


ALTER TABLE {{ t.history }} DROP IF EXISTS
{% for day in dropped %}
  PARTITION ({{ column }} = {{ day | text }}){{ ";" if loop.last else ",\n" }}
{%- endfor %}
{% endif %}
{% else %}
BEGIN;
-- Naming the staged rows keeps a client that goes on after errors from deleting.
DELETE FROM {{ t.history }}
WHERE (SELECT COUNT(*) FROM {{ t.stage }}) >= 0
{%- if copy %}

  AND ({{ column }} = {{ copy | text }}{{ " OR " ~ column ~ " <= " ~ (dropped[0] | text) if dropped else "" }})
{%- endif %};
INSERT INTO {{ t.history }} ({{ x.names(columns + ([t.copy_column] if copy else [])) }})
SELECT *{{ ", " ~ (copy | text) if copy else "" }} FROM {{ t.stage }};
DROP TABLE {{ t.stage }};
COMMIT;
{%- endif %}
{% endmacro %}
