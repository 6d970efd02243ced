{# Mends the rows of a few keys, if they are still as they were seen. #}
{% import "terms" as x %}
{% import "write" as write %}
{% set patch, columns = job.table, x.names(t.columns) %}
{% set copy = t.copy_column | name if t.copy_column else none %}
{% set in_copy = "h." ~ copy ~ " = " ~ (job.copy | text) if copy else "" %}
{# Only `=` lets PostgreSQL join by hash or by index. #}
{% macro same_key() %}
{% for column in t.key %}
{{ " AND " if not loop.first else "" }}h.{{ column | name }} {{ x.equals() if job.has_null_key else "=" }} p.{{ column | name }}
{%- endfor %}
{% endmacro %}
{% macro changed_rows() %}(SELECT DISTINCT {{ columns }}, 1 AS lalian_found FROM {{ patch }} WHERE lalian_action <> 'keep') p{% endmacro %}
{% macro same_row() %}
{{ same_key() }}{{ "\n    AND " ~ x.same("h", "p", t.columns | reject("in", t.key) | list) }}
{%- endmacro %}
{% macro state() %}
-- How often each row of these keys is in the history, and in the patch.
tally AS (
  SELECT {{ columns }},
{% for action in ["stored", "keep", "remove", "add"] %}
    COUNT(CASE WHEN lalian_action = '{{ action }}' THEN 1 END) AS lalian_{{ action }}{{ "" if loop.last else "," }}
{% endfor %}
  FROM (
    SELECT {{ columns }}, lalian_action FROM {{ patch }}
    UNION ALL
    SELECT {{ x.names(t.columns, "h") }}, 'stored' AS lalian_action
    FROM {{ t.history }} h JOIN (SELECT DISTINCT {{ x.names(t.key) }} FROM {{ patch }}) p
      ON {{ same_key() }}{{ "\n    WHERE " ~ in_copy if copy else "" }}
  ) s GROUP BY {{ columns }}
),
verdict AS (
  SELECT MIN(CASE WHEN lalian_stored <> lalian_keep + lalian_remove
      OR (lalian_keep > 0 AND lalian_remove + lalian_add > 0) THEN {{ x.label() }} END) AS lalian_moved,
    COUNT(CASE WHEN lalian_stored <> lalian_keep + lalian_add THEN 1 END) > 0 AS lalian_pending
  FROM tally
),
-- Any row here stops the job before it writes.
problems AS (
  {{ x.problem(2, say.moved, "lalian_moved") }}
  FROM verdict WHERE lalian_pending AND lalian_moved IS NOT NULL
{% if lake %}
  UNION ALL
{{ write.unknown_columns() }}
{% endif %}
)
{%- endmacro %}
-- Mend the rows of {{ job.keys }}. Running it again changes nothing.
{% if lake %}
{{ write.settings() }}
DROP TABLE IF EXISTS {{ patch }};
{% elif postgres %}
SET client_encoding = 'UTF8';
BEGIN;
LOCK TABLE {{ t.history }} IN SHARE ROW EXCLUSIVE MODE;
{% else %}
BEGIN;
{% endif %}

-- Every row of those keys, in the types of the history.
CREATE {{ "TABLE" if spark else "TEMPORARY TABLE" }} {{ patch }}{{ write.storage() }} AS
SELECT CAST('' AS {{ x.text_type() }}) AS lalian_action, {{ columns }}
FROM {{ t.history }} WHERE 1 = 0;
{% if spark %}
SET spark.sql.storeAssignmentPolicy = LEGACY;
{% endif %}
{{ write.try_booleans(job.booleans) }}
{%- for rows in job.rows | batch(1000) %}
{% if hive %}
{# Hive's VALUES passes through a text file, which spoils tabs and line breaks. #}
WITH lalian_rows AS (SELECT stack({{ rows | length }},
{% for row in rows %}
  {{ row | map("string_value") | join(", ") }}{{ "" if loop.last else "," }}
{% endfor %}
) AS (lalian_action, {{ columns }}))
INSERT INTO TABLE {{ patch }}
{{ write.storable(["lalian_action"] + t.columns, job.booleans, "lalian_rows") }};
{% else %}
INSERT INTO {{ patch }} VALUES
{% for row in rows %}
  ({{ row | map("string_value" if spark else "text") | join(", ") }}){{ ";" if loop.last else "," }}
{% endfor %}
{% endif %}
{% endfor %}
{% if spark %}
RESET spark.sql.storeAssignmentPolicy;
{% endif %}

{% if lake %}
{{ write.stage() }}
WITH
{{ state() }},
new_rows AS (
  SELECT {{ x.names(t.columns, "h") }}
  FROM {{ t.history }} h LEFT JOIN {{ changed_rows() }}
    ON {{ same_row() }}
  WHERE p.lalian_found IS NULL{{ " AND " ~ in_copy if copy else "" }}
  UNION ALL
  SELECT {{ columns }} FROM {{ patch }} WHERE lalian_action = 'add'
)
{{ write.unless_problems("new_rows", t.columns) }}

{{ write.replace(t.columns, job.copy if copy else none, true, job.emptied) }}
DROP TABLE {{ patch }};
{% else %}
CREATE {{ "" if postgres else "OR REPLACE " }}TEMPORARY TABLE lalian_state AS
WITH
{{ state() }}
SELECT lalian_pending, lalian_problem FROM verdict LEFT JOIN problems ON TRUE;

{% if postgres %}
DO $$ DECLARE why TEXT := (SELECT lalian_problem FROM lalian_state); BEGIN IF why IS NOT NULL THEN RAISE EXCEPTION '%', why; END IF; END $$;

{% endif %}
{% set may_write = "(SELECT lalian_pending AND lalian_problem IS NULL FROM lalian_state)" %}
DELETE FROM {{ t.history }} AS h USING {{ changed_rows() }}
WHERE {{ same_row() }}{{ "\n    AND " ~ in_copy if copy else "" }}
    AND {{ may_write }};

INSERT INTO {{ t.history }} ({{ columns }}{{ ", " ~ copy if copy else "" }}){{ " OVERRIDING SYSTEM VALUE" if postgres else "" }}
SELECT {{ columns }}{{ ", " ~ (job.copy | text) if copy else "" }} FROM {{ patch }}
WHERE lalian_action = 'add' AND {{ may_write }};

DROP TABLE {{ patch }};
{% if postgres %}
DROP TABLE lalian_state;
COMMIT;
{% else %}
COMMIT;

-- Raised only now, so that no transaction is left open. Nothing was written.
SELECT error(lalian_problem) FROM lalian_state WHERE lalian_problem IS NOT NULL;
DROP TABLE lalian_state;
{% endif %}
{% endif %}
