{{- if .Values.client.enabled }}
{{- $name := printf "%s-client" (include "reminder.name" .) }}
{{- $site := deepCopy (.Values.client.site | default dict) }}
{{- if not $site.datasets }}
{{- fail "client.site.datasets is empty; list the data that this site offers" }}
{{- end }}
{{- if $site.placement }}
{{- fail "client.site.placement has no effect; use nodeSelector, tolerations and client.resources" }}
{{- end }}
{{- $volumes := list }}
{{- $mounts := list }}
{{- $groups := list }}
{{- range $index, $dataset := $site.datasets }}
{{- if $dataset.path }}
{{- $volume := required (printf "client.site: the dataset %s has a path, so it needs a volume" $dataset.name) $dataset.volume }}
{{- $source := omit $volume "group" }}
{{- with $source.persistentVolumeClaim }}
{{- /* Or the kubelet would change the files' group to fsGroup. */}}
{{- $_ := set . "readOnly" true }}
{{- end }}
{{- with $volume.group }}
{{- $groups = append $groups . }}
{{- end }}
{{- $folder := printf "/data/%d" $index }}
{{- $volumes = append $volumes (set $source "name" (printf "data-%d" $index)) }}
{{- $mounts = append $mounts (dict "name" $source.name "mountPath" $folder "readOnly" true) }}
{{- $_ := set (unset $dataset "volume") "path" (printf "%s/%s" $folder (trimPrefix "/" $dataset.path)) }}
{{- end }}
{{- end }}
{{- $manifest := dict "apiVersion" "fl.reminder.dev/v1alpha1" "kind" "EdgeClient" "metadata" (dict "name" "site") "spec" $site | toYaml }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "reminder.labels" . | nindent 4 }}
data:
  site.yaml: | {{- $manifest | nindent 4 }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "reminder.labels" . | nindent 4 }}
  annotations:
    # Deleting it would reset the site's privacy budget.
    helm.sh/resource-policy: keep
spec:
  accessModes: [ReadWriteOnce]
  {{- with .Values.storage.className }}
  storageClassName: {{ . | quote }}
  {{- end }}
  resources:
    requests: {storage: {{ .Values.storage.siteSize }}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "reminder.labels" . | nindent 4 }}
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels:
      app.kubernetes.io/name: reminder
      app.kubernetes.io/instance: {{ .Release.Name | quote }}
      app.kubernetes.io/component: client
  template:
    metadata:
      labels: {{- include "reminder.labels" . | nindent 8 }}
        app.kubernetes.io/component: client
      annotations:
        checksum/site: {{ sha256sum $manifest | quote }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 5
      {{- with .Values.images.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ . | quote }}
        {{- end }}
      {{- end }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        supplementalGroups: {{ toJson $groups }}
        seccompProfile: {type: RuntimeDefault}
      nodeSelector: {{ .Values.nodeSelector | default dict | toJson }}
      tolerations: {{ .Values.tolerations | default list | toJson }}
      {{- with .Values.client.runtimeClassName }}
      runtimeClassName: {{ . | quote }}
      {{- end }}
      containers:
        - name: client
          image: {{ (include "reminder.settings" . | fromYaml).images.runtime | quote }}
          imagePullPolicy: {{ .Values.images.pullPolicy }}
          command: [reminder, client, /etc/reminder/site.yaml]
          env:
            - {name: HOME, value: /tmp}
            - {name: REMINDER_HOME, value: /state}
            - name: REMINDER_TOKEN
              valueFrom:
                secretKeyRef: {name: {{ .Values.client.tokenSecret | quote }}, key: token, optional: true}
            {{- range list "OMP_NUM_THREADS" "OPENBLAS_NUM_THREADS" }}
            - name: {{ . }}
              valueFrom: {resourceFieldRef: {resource: limits.cpu, divisor: "1"}}
            {{- end }}
          resources: {{ .Values.client.resources | default dict | toJson }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: site, mountPath: /etc/reminder, readOnly: true}
            - {name: state, mountPath: /state}
            - {name: tmp, mountPath: /tmp}
            {{- range $mounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        - name: site
          projected:
            sources:
              {{- with .Values.client.codeConfigMap }}
              - configMap: {name: {{ . | quote }}}
              {{- end }}
              - configMap: {name: {{ $name }}}
        - name: state
          persistentVolumeClaim: {claimName: {{ $name }}}
        - name: tmp
          emptyDir: {}
        {{- range $volumes }}
        - {{ toJson . }}
        {{- end }}
{{- if .Values.networkPolicies }}
---
# The site only dials out.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "reminder.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: reminder
      app.kubernetes.io/instance: {{ .Release.Name | quote }}
      app.kubernetes.io/component: client
  policyTypes: [Ingress]
{{- end }}
{{- end }}
