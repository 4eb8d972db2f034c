{{- /* Templated because Helm never upgrades a chart's crds/ folder. Kept because deleting a CRD deletes every job and site. */ -}}
{{- if and .Values.crds.install (not .Values.client.enabled) }}
{{- range $path, $_ := .Files.Glob "files/crds/*.yaml" }}
{{- $metadata := dict "annotations" (dict "helm.sh/resource-policy" "keep") "labels" (include "reminder.labels" $ | fromYaml) }}
---
{{ merge ($.Files.Get $path | fromYaml) (dict "metadata" $metadata) | toYaml }}
{{- end }}
{{- end }}
