images:
  # Full references, with a tag or digest. An empty one means localhost/reminder-operator,
  # localhost/reminder-runtime or localhost/reminder-runtime-cuda at the chart's appVersion:
  # what `make images` builds, and a name that no public registry can answer for.
  operator: "" # also runs the aggregator
  runtime: "" # sites and the keyholder
  cuda: "" # pods that ask for a GPU
  pullPolicy: IfNotPresent
  # Names of Secrets. Each must exist in the operator's namespace and in every job's.
  pullSecrets: []

keys:
  # Your own CA: a Secret in the operator's namespace, with tls.crt and tls.key. If empty, the
  # operator makes the Secret reminder-ca once. No upgrade or uninstall touches either.
  existingAuthoritySecret: ""
  # How long a replaced key still counts. A new Secret can take over a minute to reach a pod.
  overlap: 10m
  # How often the aggregator and the keyholder get new keys. Sites set their own keyRotation.
  serverRotation: 720h

storage:
  # Empty for the cluster's default class.
  className: ""
  # One claim for each job's results.
  resultsSize: 5Gi
  # One claim for each site's record of privacy spent.
  siteSize: 1Gi

# Folders on the nodes under which an EdgeClient may mount a hostPath. Whoever may write
# EdgeClients can read everything below them.
allowedHostPaths: []

# The runtime class of pods that ask for a GPU. Empty where NVIDIA's is the default runtime.
gpuRuntimeClass: nvidia

# Give each job NetworkPolicies. They need a network plugin that enforces them.
networkPolicies: true

# Sites outside this cluster. See docs/remote-sites.md.
remoteSites:
  # The HOST:PORT at which they reach the registrar. While it is empty, nothing is exposed and no
  # job can expose its aggregator.
  endpoint: ""
  # The registrar's Service. A NodePort or LoadBalancer takes the endpoint's port, unless `port` is set.
  # Use ClusterIP behind an ingress that passes TLS through; its port is 8443.
  serviceType: NodePort
  port: 0

# Serve this one namespace, which must exist, with Roles alone. Empty for all namespaces.
watchNamespace: ""

# How often everything is listed again, in case a watch has gone silent.
resync: 1m

# Where the operator answers its probes.
healthPort: 8080

metrics:
  # Where the operator serves its own. Jobs' pods use 9090.
  port: 9090
  # The pods that jobs' NetworkPolicies let in to scrape. An empty namespace lets nobody in.
  scraper:
    namespace: monitoring
    # Helm merges maps: set a label to null to remove it.
    podLabels: {app.kubernetes.io/name: prometheus}

# The defaults suit kube-prometheus-stack, installed under that name. See docs/monitoring.md.
monitoring:
  # Each is rendered only where the Prometheus Operator's CRD for it exists.
  podMonitors: true
  alerts: true
  # The labels by which your Prometheus selects those two.
  labels: {release: kube-prometheus-stack}
  interval: 15s
  # A ConfigMap, and the labels by which Grafana's sidecar finds it.
  dashboard: true
  dashboardLabels: {grafana_dashboard: "1"}

crds:
  # Turn off if another release or an administrator installs them. An uninstall keeps them.
  install: true

# The operator's own pod. Jobs and sites have a `placement` of their own.
resources:
  requests: {cpu: 100m, memory: 256Mi}
  limits: {memory: 512Mi}
nodeSelector: {}
tolerations: []

# Client-only mode: run one site of another cluster's jobs, with no operator, CRDs or roles.
# Of the values above, only images, storage, nodeSelector, tolerations and networkPolicies apply.
client:
  enabled: false
  # An EdgeClient's spec: datasets with their volumes and budgets, policy, keyRotation, external.
  site: {}
  # A Secret whose key `token` is from `reminder invite`. It may be deleted once the site has enrolled.
  tokenSecret: reminder-token
  # A ConfigMap with the modules of python tasks, unless images.runtime holds them.
  codeConfigMap: ""
  # For all of the site's jobs together. For a GPU, add its limit, a runtime class, and set images.runtime.
  resources:
    requests: {cpu: 100m, memory: 512Mi}
  runtimeClassName: ""
