{{- if and .Values.remoteSites.endpoint (not .Values.client.enabled) }}
{{- $type := .Values.remoteSites.serviceType }}
{{- $port := .Values.remoteSites.port | default (splitList ":" .Values.remoteSites.endpoint | last | atoi) | int }}
apiVersion: v1
kind: Service
metadata:
  name: {{ include "reminder.name" . | trunc 53 | trimSuffix "-" }}-registrar
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "reminder.labels" . | nindent 4 }}
spec:
  type: {{ $type }}
  selector:
    app.kubernetes.io/name: reminder
    app.kubernetes.io/instance: {{ .Release.Name | quote }}
    app.kubernetes.io/component: operator
  ports:
    - name: https
      targetPort: registrar
      port: {{ eq $type "LoadBalancer" | ternary $port 8443 }}
      {{- if eq $type "NodePort" }}
      nodePort: {{ $port }}
      {{- end }}
{{- end }}
