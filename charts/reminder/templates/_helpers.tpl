{{- define "reminder.name" -}}
{{- contains "reminder" .Release.Name | ternary .Release.Name (printf "%s-reminder" .Release.Name) | trunc 54 | trimSuffix "-" -}}
{{- end -}}

{{- define "reminder.operator" -}}
{{ include "reminder.name" . }}-operator
{{- end -}}

{{- define "reminder.labels" -}}
app.kubernetes.io/name: reminder
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{/* The operator's OperatorSettings, as YAML. */}}
{{- define "reminder.settings" -}}
{{- $version := .Chart.AppVersion -}}
namespace: {{ .Release.Namespace | quote }}
{{- with .Values }}
watchNamespace: {{ .watchNamespace | default nil | toJson }}
images:
  operator: {{ .images.operator | default (print "localhost/reminder-operator:" $version) | quote }}
  runtime: {{ .images.runtime | default (print "localhost/reminder-runtime:" $version) | quote }}
  cuda: {{ .images.cuda | default (print "localhost/reminder-runtime-cuda:" $version) | quote }}
  pullPolicy: {{ .images.pullPolicy }}
  pullSecrets: {{ .images.pullSecrets | toJson }}
keys:
  authoritySecret: {{ .keys.existingAuthoritySecret | default "reminder-ca" | quote }}
  createAuthority: {{ not .keys.existingAuthoritySecret }}
  overlap: {{ .keys.overlap }}
  serverRotation: {{ .keys.serverRotation }}
storage:
  className: {{ .storage.className | default nil | toJson }}
  resultsSize: {{ .storage.resultsSize }}
  siteSize: {{ .storage.siteSize }}
allowedHostPaths: {{ .allowedHostPaths | toJson }}
gpuRuntimeClass: {{ .gpuRuntimeClass | default nil | toJson }}
networkPolicies: {{ .networkPolicies }}
{{- if .remoteSites.endpoint }}
{{- if has 8443 (list (int .healthPort) (int .metrics.port)) }}
{{- fail "the registrar for remoteSites listens on 8443; change healthPort or metrics.port" }}
{{- end }}
remoteSites: {endpoint: {{ .remoteSites.endpoint | quote }}, port: 8443}
{{- end }}
resync: {{ .resync }}
healthPort: {{ .healthPort }}
{{- if eq (int .healthPort) (int .metrics.port) }}
{{- fail "healthPort and metrics.port are the same; change one" }}
{{- end }}
metrics:
  port: {{ .metrics.port }}
  scraper:
    namespace: {{ .metrics.scraper.namespace | quote }}
    podLabels: {{ .metrics.scraper.podLabels | default dict | toJson }}
{{- end }}
{{- end -}}

{{/* The kind of role that reaches the jobs: a Role if one namespace is served, else a ClusterRole. */}}
{{- define "reminder.roleKind" -}}
{{ if not .Values.watchNamespace }}Cluster{{ end }}Role
{{- end -}}

{{/* The metadata of such a role or its binding, but for the name. */}}
{{- define "reminder.roleMetadata" -}}
{{- with .Values.watchNamespace -}}
namespace: {{ . | quote }}
{{ end -}}
labels: {{- include "reminder.labels" . | nindent 2 }}
{{- end -}}
