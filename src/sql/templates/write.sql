{# How a job's rows reach the history: all of them and only if there are no problems, or none. #}
{% import "terms" as x %}

{% macro settings() %}
{% if hive %}
SET hive.mapred.mode = nonstrict;
SET hive.strict.checks.cartesian.product = false;
SET hive.exec.max.dynamic.partitions = 100000;
SET hive.exec.max.dynamic.partitions.pernode = 100000;
{% endif %}
{% if lake %}
SET hive.exec.dynamic.partition.mode = nonstrict;
{%- endif %}
{% endmacro %}

{# Formats that hold any text. Spark 3 writes no ancient date to Parquet, and its ORC loses columns with odd names. #}
{% macro storage() %}
{% if spark %} USING {{ "orc" if t.has_plain_names else "parquet" }}{% elif hive %} STORED AS RCFILE{% endif %}
{% endmacro %}

{# Spark cannot overwrite a table that it is reading, so the rows go to another first. #}
{% macro stage() %}
{% if spark %}
-- Only so does a constant take the type of the column beside it.
SET spark.sql.ansi.enabled = true;

-- If this table exists, a run died while replacing the history, and it may
-- hold the only whole copy. Do not drop it unseen.
CREATE TABLE {{ t.stage }}{{ storage() }} AS
{%- else %}
DROP TABLE IF EXISTS {{ t.stage }};
CREATE TEMPORARY TABLE {{ t.stage }}{{ storage() }} AS
{%- endif %}
{% endmacro %}

{% macro nulls(count) %}{{ (["NULL"] * count) | commas }}{% endmacro %}

{% macro first_problem() %}SUBSTR(MIN(CONCAT(CAST(lalian_order AS STRING), lalian_problem)), 2){% endmacro %}

{% macro hive_error(parts) %}regexp_extract('', CONCAT(') ', {{ parts }}), 1){% endmacro %}

{# Into a BOOLEAN, Hive 2 stores any text but the empty one as true. A trial shows which columns are such. #}
{% macro try_booleans(columns) %}
{% if hive and columns %}
DROP TABLE IF EXISTS lalian_false;
CREATE TEMPORARY TABLE lalian_false{{ storage() }} AS SELECT {{ x.names(columns) }} FROM {{ t.history }} WHERE 1 = 0;
INSERT INTO TABLE lalian_false SELECT {{ (["'false'"] * (columns | length)) | commas }};
{% endif %}
{% endmacro %}

{# Selects the columns of `s` so that Hive stores them rightly. #}
{% macro storable(columns, booleans, source) %}
SELECT {% for column in columns %}
{% set value = "s." ~ (column | name) %}
{% if column in booleans %}
CASE WHEN LOWER(CAST({{ value }} AS STRING)) = 'false' AND CAST(f.{{ column | name }} AS STRING) = 'TRUE'
    THEN '' ELSE CAST({{ value }} AS STRING) END
{%- else %}{{ value }}{% endif %}{{ "" if loop.last else ",\n  " }}
{%- endfor %}

FROM {{ source }} s{{ " CROSS JOIN lalian_false f" if booleans else "" }}
{%- endmacro %}

{# Selects `rows`, or raises the first problem. It is part of the write so that no client can skip it. #}
{% macro unless_problems(rows, columns) %}
{% if hive %}
SELECT {{ x.names(columns) }}, CAST(NULL AS STRING) AS lalian_problem FROM {{ rows }}
UNION ALL
SELECT {% for column in columns %}NULL AS {{ column | name }}, {% endfor %}lalian_problem
FROM (SELECT {{ first_problem() }} AS lalian_problem FROM problems) s
WHERE lalian_problem IS NOT NULL;

-- Hive cannot raise an error, but it does quote a pattern that it cannot read.
DROP TABLE IF EXISTS lalian_stop;
CREATE TEMPORARY TABLE lalian_stop{{ storage() }} AS
SELECT lalian_problem FROM {{ t.stage }} WHERE lalian_problem IS NOT NULL;
SELECT {{ hive_error("lalian_problem") }} FROM lalian_stop;
DROP TABLE lalian_stop;
{%- else %}
SELECT * FROM {{ rows }}
UNION ALL
SELECT {{ nulls(columns | length) }}
WHERE (SELECT CASE WHEN COUNT(*) = 0 THEN FALSE
  ELSE {{ "raise_error" if spark else "error" }}({{ first_problem() }})
  IS NULL END FROM problems);
{%- endif %}
{% endmacro %}

{% macro unknown_columns() %}
{% set copy = [t.copy_column] if t.copy_column else [] %}
{% if hive %}
  -- Hive writes by position, so the columns must be these, in this order.
  {{ x.problem(1, say.columns) }}
{% set columns = t.in_files + t.folders + copy %}
  FROM (
    SELECT {{ x.names(columns) }}, hash({{ x.names(columns) }}) AS lalian_by_name
    FROM {{ t.history }} WHERE 1 = 0
    UNION ALL
    SELECT *, hash({{ x.names(columns) }}) AS lalian_by_name
    FROM (SELECT * FROM {{ t.history }} LIMIT 100) h
  ) s WHERE lalian_by_name <> hash({{ x.names(columns) }})
{%- else %}
  -- An error here means that the history has columns which this script would lose.
  SELECT 1, '' FROM (SELECT * FROM {{ t.history }} WHERE 1 = 0
    UNION ALL SELECT {{ nulls((t.columns + copy) | length) }} WHERE 1 = 0) s
{%- endif %}
{% endmacro %}

{% macro history_problems() %}
{{ x.misspelled(t.history, t.start, t.separator, say.date_format) }}
  UNION ALL
{{ unknown_columns() }}
{%- endmacro %}

{% macro hive_insert(partition, columns, condition="") %}
INSERT OVERWRITE TABLE {{ t.history }}{{ " PARTITION (" ~ (partition | join(", ")) ~ ")" if partition else "" }}
{{ storable(columns, t.booleans, t.stage) }}
WHERE assert_true(s.lalian_problem IS NULL) IS NULL{{ condition }};
{%- endmacro %}

{% macro count_check() %}
-- A partitioned history can keep partitions that were to be emptied.
SELECT CASE WHEN h.lalian_rows <> s.lalian_rows
  THEN {{ "raise_error(" ~ (say.miscount | text) ~ ")" if spark else "LENGTH(" ~ hive_error((say.miscount | text) ~ ", ' ', h.lalian_rows") ~ ")" }}
  ELSE h.lalian_rows END AS history_rows
FROM {{ x.count(t.history) }} h
CROSS JOIN {{ x.count(t.stage) }} s;
{%- endmacro %}

{#
  Replaces the whole history, or one copy of it. Where `shrinks`, whole partitions may have to go.
  Hive empties those of `emptied` by name, and drops those of `stale`, which is a condition.
#}
{% macro replace(columns, copy, shrinks=false, emptied=[], stale=none) %}
{% set column = t.copy_column | name if t.copy_column else "" %}
{% set own = [column ~ " = " ~ (copy | text)] if copy else [] %}
{% if hive %}
{{ try_booleans(t.booleans) }}
{{- hive_insert(t.folders | map("name") | list + own, t.in_files + t.folders) }}
{% for values in emptied %}
{% set ns = namespace(tests=[]) %}
{% for value in values %}
{% set ns.tests = ns.tests + [(t.folders[loop.index0] | name) ~ " = " ~ (value | text)] %}
{% endfor %}
{{ hive_insert(ns.tests, t.in_files, " AND s." ~ (ns.tests | join(" AND s."))) }}
{% endfor %}
{% if stale %}
ALTER TABLE {{ t.history }} DROP IF EXISTS PARTITION ({{ stale }});
{% endif %}
{% if t.folders %}

{{ count_check() }}
{% endif %}

DROP TABLE {{ t.stage }};
{%- elif spark %}
RESET spark.sql.ansi.enabled;
{% if shrinks and not copy and not t.is_external %}
-- An overwrite alone would keep each partition that has no new rows.
TRUNCATE TABLE {{ t.history }};
{% endif %}
INSERT OVERWRITE TABLE {{ t.history }}{{ " PARTITION (" ~ own[0] ~ ")" if copy else "" }}
  ({{ x.names(columns) }})
SELECT * FROM {{ t.stage }};

{% if not copy %}
{{ count_check() }}

{% endif %}
DROP TABLE {{ t.stage }};
{%- else %}
BEGIN;
-- Naming the staged rows keeps a client that goes on after errors from deleting.
DELETE FROM {{ t.history }}
WHERE (SELECT COUNT(*) FROM {{ t.stage }}) >= 0
{%- if copy %}

  AND ({{ own[0] }}{{ " OR " ~ stale if stale else "" }})
{%- endif %};
INSERT INTO {{ t.history }} ({{ x.names(columns + ([t.copy_column] if copy else [])) }})
SELECT *{{ ", " ~ (copy | text) if copy else "" }} FROM {{ t.stage }};
DROP TABLE {{ t.stage }};
COMMIT;
{%- endif %}
{% endmacro %}

{# Spark drops partitions only by name. #}
{% macro drop_copies(days) %}
{% if spark and days %}

ALTER TABLE {{ t.history }} DROP IF EXISTS
{% for day in days %}
  PARTITION ({{ t.copy_column | name }} = {{ day | text }}){{ ";" if loop.last else "," }}
{% endfor %}
{% endif %}
{% endmacro %}
