{{- define "reminder.monitoringMetadata" -}}
namespace: {{ .Release.Namespace | quote }}
labels: {{- merge (include "reminder.labels" . | fromYaml) .Values.monitoring.labels | toYaml | nindent 2 }}
{{- end -}}

{{- if not .Values.client.enabled }}
{{- if and .Values.monitoring.podMonitors (.Capabilities.APIVersions.Has "monitoring.coreos.com/v1/PodMonitor") }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ include "reminder.operator" . }}
  {{- include "reminder.monitoringMetadata" . | nindent 2 }}
spec:
  namespaceSelector:
    matchNames: [{{ .Release.Namespace | quote }}]
  selector:
    matchLabels:
      app.kubernetes.io/name: reminder
      app.kubernetes.io/instance: {{ .Release.Name | quote }}
      app.kubernetes.io/component: operator
  podMetricsEndpoints:
    - port: metrics
      interval: {{ .Values.monitoring.interval }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ include "reminder.name" . }}-jobs
  {{- include "reminder.monitoringMetadata" . | nindent 2 }}
spec:
  namespaceSelector:
    {{- with .Values.watchNamespace }}
    matchNames: [{{ . | quote }}]
    {{- else }}
    any: true
    {{- end }}
  selector:
    matchLabels:
      app.kubernetes.io/managed-by: reminder-operator
  # These pods can run a job's own code, which must neither flood Prometheus nor speak for another job.
  sampleLimit: 5000
  podMetricsEndpoints:
    - port: metrics
      interval: {{ .Values.monitoring.interval }}
      relabelings:
        - {action: replace, sourceLabels: [__meta_kubernetes_namespace], targetLabel: fl_namespace}
        - {action: replace, sourceLabels: [__meta_kubernetes_pod_label_fl_reminder_dev_job], targetLabel: fl_job}
      metricRelabelings:
        - {action: keep, sourceLabels: [__name__], regex: reminder_.+}
        - {action: labeldrop, regex: exported_fl_.+}
{{- end }}

{{- if and .Values.monitoring.alerts (.Capabilities.APIVersions.Has "monitoring.coreos.com/v1/PrometheusRule") }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "reminder.name" . }}
  {{- include "reminder.monitoringMetadata" . | nindent 2 }}
spec: {{- .Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}

{{- if .Values.monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "reminder.name" . }}-dashboard
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- merge (include "reminder.labels" . | fromYaml) .Values.monitoring.dashboardLabels | toYaml | nindent 4 }}
data:
  reminder.json: | {{- .Files.Get "files/dashboard.json" | nindent 4 }}
{{- end }}
{{- end }}
