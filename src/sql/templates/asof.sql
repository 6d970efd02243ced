{# The rows that are valid at a time. #}
{% import "terms" as x %}
SELECT {{ x.names(t.columns) }}
FROM {{ x.stored(job.copy) }} h
{{ job.valid }};
