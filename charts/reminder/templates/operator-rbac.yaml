{{- if not .Values.client.enabled }}
{{- $operator := include "reminder.operator" . -}}
{{- $kind := include "reminder.roleKind" . }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $operator }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "reminder.labels" . | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: {{ $operator }}
  {{- include "reminder.roleMetadata" . | nindent 2 }}
rules:
  - apiGroups: [fl.reminder.dev]
    resources: [federatedjobs]
    verbs: [get, list, watch, delete]
  - apiGroups: [fl.reminder.dev]
    resources: [edgeclients]
    verbs: [get, list, watch]
  - apiGroups: [fl.reminder.dev]
    resources: [federatedjobs/status, edgeclients/status]
    verbs: [patch]
  - apiGroups: [""]
    resources: [pods, services]
    verbs: [list, watch, create, patch, delete]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [list, watch, create, patch, delete]
  # No delete: results and the record of privacy spent outlive everything else.
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [list, watch, create, patch]
  # No list or watch: the operator asks for its own Secrets by name.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, create, patch, delete]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: {{ $operator }}
  {{- include "reminder.roleMetadata" . | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $operator }}}
subjects:
  - {kind: ServiceAccount, name: {{ $operator }}, namespace: {{ .Release.Namespace | quote }}}
---
# For the CA's Secret, which is in the operator's own namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $operator }}-authority
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "reminder.labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $operator }}-authority
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "reminder.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $operator }}-authority}
subjects:
  - {kind: ServiceAccount, name: {{ $operator }}, namespace: {{ .Release.Namespace | quote }}}
{{- end }}
