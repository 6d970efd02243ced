{# Small expressions that the jobs share. `t` is the table, `job` the job and `say` the errors. #}

{# Equality under which NULL equals NULL. #}
{% macro same(a, b, columns) %}
{% for column in columns %}
{{ "\n    AND " if not loop.first else "" }}{{ a }}.{{ column | name }} {{ "<=>" if spark else "IS NOT DISTINCT FROM" }} {{ b }}.{{ column | name }}
{%- endfor %}
{% endmacro %}

{% macro names(columns, alias="") %}
{% set ns = namespace(items=[]) %}
{% for column in columns %}
{% set ns.items = ns.items + [(alias ~ "." if alias else "") ~ (column | name)] %}
{% endfor %}
{{ ns.items | commas }}
{%- endmacro %}

{% macro string(column) %}CAST({{ column | name }} AS STRING){% endmacro %}

{# The key as text, for an error. #}
{% macro label() %}
CONCAT_WS(', '{% for column in t.key %}, {{ string(column) }}{% endfor %})
{%- endmacro %}

{% macro fail(message) %}{{ "raise_error" if spark else "error" }}({{ message }}){% endmacro %}

{# A start or an end that is about to be stored. #}
{% macro written(date) %}
{% if t.date_type %}CAST({{ date | text }} AS {{ t.date_type }}){% else %}{{ date | text }}{% endif %}
{% endmacro %}

{# A column of any type as a DATE, or NULL if it is none. #}
{% macro date(column, separator) %}
{% set value = string(column) %}
{% if separator == "-" %}
TRY_CAST(SUBSTR({{ value }}, 1, 10) AS DATE)
{%- elif separator %}
TRY_CAST(REPLACE(SUBSTR({{ value }}, 1, 10), '/', '-') AS DATE)
{%- else %}
TRY_CAST(CONCAT_WS('-', SUBSTR({{ value }}, 1, 4),
      SUBSTR({{ value }}, 5, 2), SUBSTR({{ value }}, 7, 2)) AS DATE)
{%- endif %}
{% endmacro %}

{% macro plus(days) %}{{ "" if days == 0 else (" + " if days > 0 else " - ") ~ (days | abs) }}{% endmacro %}

{# The first eight digits of a date in any of the spellings. #}
{% macro digits(column) %}SUBSTR(TRANSLATE({{ string(column) }}, '-/', ''), 1, 8){% endmacro %}

{# A problem if a table's dates are not spelled as this script spells them. One row tells. #}
{% macro misspelled(table, column, separator, message) %}
  SELECT 1 AS lalian_order, {{ message | text }} AS lalian_problem
  FROM (SELECT {{ column | name }} FROM {{ table }} WHERE {{ column | name }} IS NOT NULL LIMIT 1) s
  WHERE SUBSTR({{ string(column) }}, 5, 1) {{ "<> " ~ (separator | text) if separator else "NOT IN ('0', '1')" }}
{%- endmacro %}

{# Which of a history's whole copies to read. #}
{% macro in_copy(copy) %}
{% set column = t.copy_column | name %}
{{ column }} = {{ copy | text if copy else "(SELECT MAX(" ~ column ~ ") FROM " ~ t.history ~ ")" }}
{%- endmacro %}

{# The columns of a version that a row of the partition opens. `typed` names and types them too. #}
{% macro new_version(typed) %}
{% set ns = namespace(items=[]) %}
{% for column in t.columns %}
{% if column in t.fed %}
{% set value = column | name %}
{% elif column == t.start or column == t.end %}
{% set day = job.start if column == t.start else t.open_end %}
{% set value = "CAST(NULL AS STRING)" if typed and day is none and not t.date_type else written(day) %}
{% elif t.flag and column == t.flag.column %}
{% set value = t.flag.yes | text %}
{% else %}
{% set value = "CAST(NULL AS STRING)" if typed else "NULL" %}
{% endif %}
{% set ns.items = ns.items + [value ~ (" AS " ~ (column | name) if typed and column not in t.fed else "")] %}
{% endfor %}
{{ ns.items | commas }}
{%- endmacro %}

{# The columns of the stored row `h`, with another end and flag where `condition` holds. #}
{% macro old_version(condition, end, flag) %}
{% set ns = namespace(kept=[], lines=[]) %}
{% for column in t.columns %}
{% if column == t.end or (t.flag and column == t.flag.column) %}
{% set value = written(end) if column == t.end else t.flag[flag] | text %}
{% set case = "CASE WHEN " ~ condition ~ " THEN " ~ value ~ "\n      ELSE h." ~ (column | name) ~ " END AS " ~ (column | name) %}
{% set ns.lines = ns.lines + ([names(ns.kept, "h")] if ns.kept else []) + [case] %}
{% set ns.kept = [] %}
{% else %}
{% set ns.kept = ns.kept + [column] %}
{% endif %}
{% endfor %}
{{ (ns.lines + ([names(ns.kept, "h")] if ns.kept else [])) | join(",\n    ") }}
{%- endmacro %}
