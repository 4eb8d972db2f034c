{{- if not .Values.client.enabled }}
{{- $settings := include "reminder.settings" . | fromYaml }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "reminder.operator" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "reminder.labels" . | nindent 4 }}
spec:
  # There is no leader election, so two must not run at once.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels:
      app.kubernetes.io/name: reminder
      app.kubernetes.io/instance: {{ .Release.Name | quote }}
      app.kubernetes.io/component: operator
  template:
    metadata:
      # Jobs' NetworkPolicies let the operator in by its name and component.
      labels: {{- include "reminder.labels" . | nindent 8 }}
        app.kubernetes.io/component: operator
      annotations:
        checksum/settings: {{ toJson $settings | sha256sum | quote }}
    spec:
      serviceAccountName: {{ include "reminder.operator" . }}
      enableServiceLinks: false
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
        seccompProfile: {type: RuntimeDefault}
      # TenSEAL, which is in the image, has no 32-bit build.
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - {key: kubernetes.io/os, operator: In, values: [linux]}
                  - {key: kubernetes.io/arch, operator: In, values: [amd64, arm64]}
          # It holds the CA's key, and a site's node is both less trusted and more often down.
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              preference:
                matchExpressions:
                  - {key: node-role.kubernetes.io/control-plane, operator: Exists}
      {{- with .Values.nodeSelector }}
      nodeSelector: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.tolerations }}
      tolerations: {{- toYaml . | nindent 8 }}
      {{- end }}
      containers:
        - name: operator
          image: {{ $settings.images.operator | quote }}
          imagePullPolicy: {{ .Values.images.pullPolicy }}
          command: [python, -m, reminder_operator, /etc/reminder/operator.json]
          env:
            # kopf's name for this process.
            - name: POD_ID
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
          ports:
            - {name: health, containerPort: {{ .Values.healthPort }}}
            - {name: metrics, containerPort: {{ .Values.metrics.port }}}
            {{- with $settings.remoteSites }}
            - {name: registrar, containerPort: {{ .port }}}
            {{- end }}
          startupProbe:
            httpGet: {path: /healthz, port: health}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 90
          readinessProbe:
            httpGet: {path: /healthz, port: health}
            periodSeconds: 10
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            periodSeconds: 20
            timeoutSeconds: 10
            failureThreshold: 3
          resources: {{- toYaml .Values.resources | nindent 12 }}
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: settings, mountPath: /etc/reminder, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: settings
          configMap: {name: {{ include "reminder.operator" . }}}
        # In memory, so that a key written here never reaches the node's disk.
        - name: tmp
          emptyDir: {medium: Memory, sizeLimit: 64Mi}
{{- end }}
