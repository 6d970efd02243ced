{# Creates the history from one day's partition. #}
{% import "terms" as x %}
{% import "incoming" as incoming %}
{% import "write" as write %}
-- Create the history, and load {{ job.day }} as its first day.
CREATE TABLE {{ t.history }}{{ " USING parquet" if spark else "" }}
{%- if spark and t.copy_column %} PARTITIONED BY ({{ t.copy_column | name }}){% endif %} AS
WITH
{{ incoming.tables(false) }}
-- Any row here stops the job before it writes.
problems AS (
{{ incoming.problems(true) }}
)
SELECT {{ x.new_version(true) }}
{%- if t.copy_column %}, {{ job.copy | text }} AS {{ t.copy_column | name }}{% endif %}

FROM incoming{{ " WHERE NOT lalian_delete" if t.deletes else "" }}
{{ write.unless_problems(t.columns | length + (1 if t.copy_column else 0)) }}
