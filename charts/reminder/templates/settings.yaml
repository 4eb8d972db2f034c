{{- if not .Values.client.enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "reminder.operator" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "reminder.labels" . | nindent 4 }}
data:
  operator.json: | {{- include "reminder.settings" . | fromYaml | toPrettyJson | nindent 4 }}
{{- end }}
