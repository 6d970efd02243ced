{# Small expressions that the jobs share. `t` is the table, `job` the job and `say` the errors. #}

{# Equality under which NULL equals NULL. #}
{% macro equals() %}{{ "<=>" if lake else "IS NOT DISTINCT FROM" }}{% endmacro %}

{% macro same(a, b, columns) %}
{% for column in columns %}
{{ "\n    AND " if not loop.first else "" }}{{ a }}.{{ column | name }} {{ equals() }} {{ b }}.{{ column | name }}
{%- endfor %}
{% endmacro %}

{% macro names(columns, alias="") %}
{% set ns = namespace(items=[]) %}
{% for column in columns %}
{% set ns.items = ns.items + [(alias ~ "." if alias else "") ~ (column | name)] %}
{% endfor %}
{{ ns.items | commas }}
{%- endmacro %}

{% macro text_type() %}{{ "TEXT" if postgres else "STRING" }}{% endmacro %}

{% macro string(column) %}CAST({{ column | name }} AS {{ text_type() }}){% endmacro %}

{# The key as text, for an error. #}
{% macro label() %}
CONCAT_WS(', '{% for column in t.key %}, {{ string(column) }}{% endfor %})
{%- endmacro %}

{# Begins a query whose rows stop the job. The problem of the lowest order is the one reported. #}
{% macro problem(order, message, detail=none) %}
SELECT {{ order }} AS lalian_order, {{ "CONCAT(" ~ (message | text) ~ ", " ~ detail ~ ")" if detail else message | text }} AS lalian_problem
{%- endmacro %}

{# A table of one row. Hive has no subquery that stands for a value. #}
{% macro count(rows) %}(SELECT COUNT(*) AS lalian_rows FROM {{ rows }}){% endmacro %}

{# A start or an end that is about to be stored. #}
{% macro written(date) %}
{% if t.date_type and not hive %}CAST({{ date | text }} AS {{ t.date_type }}){% else %}{{ date | text }}{% endif %}
{% endmacro %}

{# A column of any type as a DATE, or NULL if it is none. #}
{% macro date(column, separator) %}
{% set value = string(column) %}
{% if separator == "-" %}
{{ lenient_cast }}(SUBSTR({{ value }}, 1, 10) AS DATE)
{%- elif separator %}
{{ lenient_cast }}(REPLACE(SUBSTR({{ value }}, 1, 10), '/', '-') AS DATE)
{%- else %}
{{ lenient_cast }}(CONCAT_WS('-', SUBSTR({{ value }}, 1, 4),
      SUBSTR({{ value }}, 5, 2), SUBSTR({{ value }}, 7, 2)) AS DATE)
{%- endif %}
{% endmacro %}

{% macro plus(date, days) %}
{% if days == 0 %}{{ date }}{% elif hive %}DATE_ADD({{ date }}, {{ days }}){% else %}{{ date }} {{ "+" if days > 0 else "-" }} {{ days | abs }}{% endif %}
{% endmacro %}

{# The first eight digits of a date in any of the spellings. #}
{% macro digits(column) %}SUBSTR(TRANSLATE({{ string(column) }}, '-/', ''), 1, 8){% endmacro %}

{# A problem if a table's dates are not spelled as this script spells them. One row tells. #}
{% macro misspelled(table, column, separator, message) %}
  {{ problem(1, message) }}
  FROM (SELECT {{ column | name }} FROM {{ table }} a WHERE {{ column | name }} IS NOT NULL LIMIT 1) s
  WHERE SUBSTR({{ string(column) }}, 5, 1) {{ "<> " ~ (separator | text) if separator else "NOT IN ('0', '1')" }}
{%- endmacro %}

{# The history. Of whole copies it is `copy`, or else the `pick` of those that meet `bound`. #}
{% macro stored(copy, pick="MAX", bound=none) %}
{% set column = t.copy_column | name if t.copy_column else none %}
{% set where = " WHERE " ~ column ~ " " ~ bound if column and bound else "" %}
{% if not column %}
{{ t.history }}
{%- elif copy %}
(SELECT * FROM {{ t.history }} WHERE {{ column }} = {{ copy | text }})
{%- elif hive %}
(SELECT h.* FROM {{ t.history }} h
    JOIN (SELECT {{ pick }}({{ column }}) AS lalian_copy FROM {{ t.history }}{{ where }}) m
    ON h.{{ column }} = m.lalian_copy{{ where }})
{%- else %}
(SELECT * FROM {{ t.history }}{{ where ~ " AND" if where else " WHERE" }}
    {{ column }} = (SELECT {{ pick }}({{ column }}) FROM {{ t.history }}{{ where }}))
{%- endif %}
{% endmacro %}

{# Hive joins no two types in a UNION or a CASE, so what the job makes up is text until it is stored. #}
{% macro made(value) %}{{ "CAST(" ~ value ~ " AS STRING)" if hive else value }}{% endmacro %}

{# The columns of a version that a row of the partition opens. `typed` names and types them too. #}
{% macro new_version(typed) %}
{% set ns = namespace(items=[]) %}
{% for column in t.columns %}
{% if column in t.fed %}
{% set value = column | name %}
{% elif column == t.start or column == t.end %}
{% set day = job.start if column == t.start else t.open_end %}
{% set type = t.date_type or ("STRING" if day is none else none) %}
{% set value = "CAST(" ~ (day | text) ~ " AS " ~ type ~ ")" if typed and type else written(day) %}
{% elif t.flag and column == t.flag.column %}
{% set value = t.flag.yes | text %}
{% elif column == t.surrogate or (t.version and column == t.version.column) %}
{% set number = "lalian_serial" if column == t.surrogate else "lalian_version" %}
{% set value = number if typed else made(number) %}
{% else %}
{% set value = "CAST(NULL AS STRING)" if typed else "NULL" %}
{% endif %}
{% set ns.items = ns.items + [value ~ (" AS " ~ (column | name) if (typed or hive) and column not in t.fed else "")] %}
{% endfor %}
{{ ns.items | commas }}
{%- endmacro %}

{#
  The columns of the stored row `h`, with another end and flag where `condition` holds.
  With `overwrites`, the key's arriving row `n` gives the columns that keep no history.
#}
{% macro old_version(condition, end, flag, overwrites=false) %}
{% set ns = namespace(kept=[], lines=[]) %}
{% for column in t.columns %}
{% set old, named = "h." ~ (column | name), " AS " ~ (column | name) %}
{% if column == t.end or (t.flag and column == t.flag.column) %}
{% set value = written(end) if column == t.end else t.flag[flag] | text %}
{% set line = "CASE WHEN " ~ condition ~ " THEN " ~ value ~ "\n      ELSE " ~ made(old) ~ " END" ~ named %}
{% elif overwrites and column in t.overwritten + t.overwritten_while_open %}
{% set stays_open = "" if column in t.overwritten else " AND h.lalian_open AND c.lalian_changed IS NULL" %}
{% set line = "CASE WHEN n.lalian_row = 1" ~ stays_open ~ " THEN n." ~ (column | name) ~ "\n      ELSE " ~ old ~ " END" ~ named %}
{% elif hive and (column in [t.start, t.surrogate] or (t.version and column == t.version.column)) %}
{% set line = made(old) ~ named %}
{% else %}
{% set line = none %}
{% endif %}
{% if line %}
{% set ns.lines = ns.lines + ([names(ns.kept, "h")] if ns.kept else []) + [line] %}
{% set ns.kept = [] %}
{% else %}
{% set ns.kept = ns.kept + [column] %}
{% endif %}
{% endfor %}
{{ (ns.lines + ([names(ns.kept, "h")] if ns.kept else [])) | join(",\n    ") }}
{%- endmacro %}
