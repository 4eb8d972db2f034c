{{- if not .Values.client.enabled }}
{{- /*
Roles for people, bound to nobody. Each writes one kind and reads the other, so that a job's author
cannot give a site's consent. Neither may make or enter pods, or read logs, ConfigMaps or Secrets:
each of those is a way to a site's data or key.
*/ -}}
{{- range $role, $owned := dict "job-author" "federatedjobs" "site-admin" "edgeclients" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ include "reminder.roleKind" $ }}
metadata:
  name: {{ include "reminder.name" $ }}-{{ $role }}
  {{- include "reminder.roleMetadata" $ | nindent 2 }}
rules:
  - apiGroups: [fl.reminder.dev]
    resources: [{{ $owned }}]
    verbs: [create, update, patch, delete]
  - apiGroups: [fl.reminder.dev]
    resources: [federatedjobs, edgeclients]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [pods, persistentvolumeclaims, events]
    verbs: [get, list, watch]
{{- end }}
{{- end }}
