{# The rows that are valid at a time. #}
{% import "terms" as x %}
SELECT {{ x.names(t.columns) }}
{% if t.copy_column %}
FROM (SELECT * FROM {{ t.history }} WHERE {{ x.in_copy(job.copy) }}) h
{% else %}
FROM {{ t.history }}
{% endif %}
{{ job.valid }};
