# From `kubectl get` after a job on Kubernetes 1.34. Addresses are replaced, and kubectl's annotation is removed.
apiVersion: fl.reminder.dev/v1alpha1
kind: FederatedJob
metadata:
  annotations: {}
  creationTimestamp: '2027-01-04T16:02:54Z'
  generation: 2
  name: demo
  namespace: reminder-test-84ec88
  resourceVersion: '1464'
  uid: a1df7e34-99db-4a02-8284-e4722486b09a
spec:
  aggregator:
    expose:
      type: NodePort
    maxUploads: 8
    nodePools: []
    placement:
      gpus: 0
      nodeSelector: {}
      tolerations: []
    replicas: 1
  clients:
    min: 3
    selection: random
    selector:
      matchExpressions: []
      matchLabels:
        study: demo
  dataset: data
  defense:
    lifted: {}
    quarantineAfter: 6
    rule: auto
  keyholder:
    placement:
      gpus: 0
      nodeSelector: {}
      tolerations: []
  privacy:
    differential:
      epsilon: 8
      level: none
      mechanism: gaussian
      noisedBy: client
    encryption: ckks
    minContributors: 3
  quality:
    features:
      minCompleteness: 0
      value: mutualInformation
    rules:
      columns: {}
      duplicates: auto
      missing: auto
      outliers: auto
    tolerances: {}
    treat: true
    weights: {}
  report:
    provenance: ''
    purpose: ''
    weights:
      accountability: 1
      explainability: 1
      fairness: 1
      federation: 1
      privacy: 1
      robustness: 1
  suspend: false
  task:
    table:
      classes:
        'no':
        - benign
        'yes':
        - malignant
      columns: {}
      exclude: []
      kind: classification
      model: linear
      target: target
  training:
    algorithm:
      name: fedavg
    batchSize: 32
    compression:
      download: full
      errorFeedback: true
      kind: none
    localEpochs: 1
    personalization:
      localLayers: []
    roundTimeout: 10m
    rounds: 45
    schedule:
      name: constant
      warmupRounds: 0
    server:
      name: sgd
    split:
      test: 0.2
status:
  clients: 3/4
  completionTime: '2027-01-04T16:03:51Z'
  conditions:
  - lastTransitionTime: '2027-01-04T16:03:51Z'
    message: 45 rounds
    observedGeneration: 2
    reason: Succeeded
    status: 'False'
    type: Progressing
  - lastTransitionTime: '2027-01-04T16:03:42Z'
    message: 'bare: its EdgeClient is revoked.'
    observedGeneration: 2
    reason: Revoked
    status: 'False'
    type: SitesReady
  - lastTransitionTime: '2027-01-04T16:03:51Z'
    message: 45 rounds
    observedGeneration: 2
    reason: Succeeded
    status: 'True'
    type: Complete
  endpoint: 192.0.2.1:30720
  figures: '{"metrics":{"auc":0.983435047951177,"accuracy":0.9558823529411765,"loss":0.15081249474687497,"f1":0.9491525423728814},"metricErrors":{"auc":0.0,"accuracy":0.0,"loss":0.0,"f1":0.0},"formatVersion":1,"round":45,"rounds":45,"roundTimeout":600,"quorum":3,"totals":{"seconds":28.82980000000001,"phases":{"collect":22.868800000000004,"screen":1.4431,"sum":2.0995999999999997,"step":0.06380000000000004},"accepted":166,"rejected":{"Unauthorized":1},"bytesUp":13169900,"bytesDown":25312422},"states":{"Active":4},"quality":{"completeness":1.0,"uniqueness":1.0,"validity":1.0,"consistency":1.0,"outliers":0.993443,"balance":0.726776},"sites":{"bare":{"state":"Active","reason":"Revoked","weight":0.0,"reputation":1.0,"contribution":0.20258437635698742,"quality":0.9985,"rows":114},"a":{"state":"Active","weight":0.33331298828125,"reputation":1.0,"contribution":0.28153921764813405,"quality":0.999,"rows":114},"b":{"state":"Active","weight":0.33331298828125,"reputation":1.0,"contribution":0.2789438306456038,"quality":0.9986,"rows":114},"charted":{"state":"Active","weight":0.33331298828125,"reputation":1.0,"contribution":0.23693257534927475,"quality":0.9987,"rows":114}},"lastSeconds":0.5742,"accepted":3,"hasSignal":true,"newScores":{}}'
  message: 45 rounds
  metric: auc 0.9834
  metrics:
    accuracy: 0.9558823529411765
    auc: 0.983435047951177
    f1: 0.9491525423728814
    loss: 0.15081249474687497
  notes:
  - 'Outliers count as missing: ''radius error'', ''perimeter error'', ''area error'',
    ''concavity error''.'
  - 'Gaps are filled by regression on the other columns: ''perimeter error'', ''area
    error''.'
  observedGeneration: 2
  phase: Succeeded
  quality:
    balance: 0.726776
    completeness: 1
    consistency: 1
    outliers: 0.993443
    uniqueness: 1
    validity: 1
  resultsClaim: demo-results-313ee9a6
  round: 45
  sites:
  - message: its EdgeClient is revoked
    name: bare
    quality: 0.9985
    reason: Revoked
    reputation: 1
    rows: 114
    state: Excluded
  - name: a
    quality: 0.999
    reputation: 1
    rows: 114
    state: Active
  - name: b
    quality: 0.9986
    reputation: 1
    rows: 114
    state: Active
  - name: charted
    quality: 0.9987
    reputation: 1
    rows: 114
    state: Active
  startTime: '2027-01-04T16:02:54Z'
---
apiVersion: fl.reminder.dev/v1alpha1
kind: EdgeClient
metadata:
  annotations: {}
  creationTimestamp: '2027-01-04T16:02:41Z'
  generation: 1
  labels:
    study: demo
  name: a
  namespace: reminder-test-84ec88
  resourceVersion: '1222'
  uid: 564be27b-627a-4a98-97e3-f17a64487962
spec:
  datasets:
  - name: data
    read:
      encoding: utf-8
      missing: []
      ragged: refuse
    sample:
      name: breast-cancer
      of: 5
      part: 1
  keyRotation: 720h
  placement:
    gpus: 0
    nodeSelector: {}
    tolerations: []
  policy:
    allowCustomCode: false
    allowUnencrypted: false
    allowedImages: []
    exportCorrelation: false
  revoked: false
status:
  conditions:
  - lastTransitionTime: '2027-01-04T16:02:41Z'
    message: ''
    observedGeneration: 1
    reason: KeyIssued
    status: 'True'
    type: Ready
  jobs: []
  keyExpiresAt: '2027-03-05T16:02:44Z'
  keyFingerprint: 3659aaec28032bbf1e780748da596095e327e6f34aefa7ff8cb3100fbdec2130
  keyIssuedAt: '2027-01-04T16:02:41Z'
  keysValidFrom: '2027-01-04T16:02:41Z'
  observedGeneration: 1
---
apiVersion: fl.reminder.dev/v1alpha1
kind: EdgeClient
metadata:
  annotations: {}
  creationTimestamp: '2027-01-04T16:02:41Z'
  generation: 1
  labels:
    study: demo
  name: b
  namespace: reminder-test-84ec88
  resourceVersion: '1225'
  uid: e415a7cf-1113-4f44-9fff-3b41d10dbb3b
spec:
  datasets:
  - name: data
    read:
      encoding: utf-8
      missing: []
      ragged: refuse
    sample:
      name: breast-cancer
      of: 5
      part: 2
  keyRotation: 720h
  placement:
    gpus: 0
    nodeSelector: {}
    tolerations: []
  policy:
    allowCustomCode: false
    allowUnencrypted: false
    allowedImages: []
    exportCorrelation: false
  revoked: false
status:
  conditions:
  - lastTransitionTime: '2027-01-04T16:02:41Z'
    message: ''
    observedGeneration: 1
    reason: KeyIssued
    status: 'True'
    type: Ready
  jobs: []
  keyExpiresAt: '2027-03-05T16:02:44Z'
  keyFingerprint: 80a29107825ec9e13b81d65ea58795df3c9db303651261d8ba232c49d8f5653e
  keyIssuedAt: '2027-01-04T16:02:41Z'
  keysValidFrom: '2027-01-04T16:02:41Z'
  observedGeneration: 1
---
apiVersion: fl.reminder.dev/v1alpha1
kind: EdgeClient
metadata:
  annotations:
    fl.reminder.dev/invitation: '{"digest":"c27bb0ac765af7bab133cfe7a57af62388cf519f984761d092a17abf3b6cae86","expiresAt":"2027-01-05T16:02:43Z"}'
    fl.reminder.dev/rotate-key: once
  creationTimestamp: '2027-01-04T16:02:41Z'
  generation: 2
  labels:
    study: demo
  name: bare
  namespace: reminder-test-84ec88
  resourceVersion: '1446'
  uid: cf3c7883-e3b9-49f7-9ac2-06e5309fae57
spec:
  datasets: []
  external:
    keyholders: []
  keyRotation: 720h
  placement:
    gpus: 0
    nodeSelector: {}
    tolerations: []
  policy:
    allowCustomCode: false
    allowUnencrypted: false
    allowedImages: []
    exportCorrelation: false
  revoked: true
status:
  conditions:
  - lastTransitionTime: '2027-01-04T16:03:42Z'
    message: spec.revoked is true, so the site has no key
    observedGeneration: 2
    reason: Revoked
    status: 'False'
    type: Ready
  enrollment:
    authority: '-----BEGIN CERTIFICATE-----

      MIIBczCCARmgAwIBAgIUfuilP1bH3rrkSxWFMAdrlXFtEXQwCgYIKoZIzj0EAwIw

      FjEUMBIGA1UEAwwLUkVNSU5ERVIgQ0EwHhcNMjcwMTAzMTYwMjAxWhcNNDYxMjMw

      MTYwMjAxWjAWMRQwEgYDVQQDDAtSRU1JTkRFUiBDQTBZMBMGByqGSM49AgEGCCqG

      SM49AwEHA0IABLFGk+f2YR39U/9qutWVVM7csxA+44yS/AeRbjSRLpfC2BU4ML3w

      oXl2zQbmJfGeX/S73+YQIiUqVH/8WJQ/UpujRTBDMBIGA1UdEwEB/wQIMAYBAf8C

      AQAwDgYDVR0PAQH/BAQDAgEGMB0GA1UdDgQWBBRkPCbIwT8lmv2CChYPv6HTvab4

      MzAKBggqhkjOPQQDAgNIADBFAiBZYTdcQMWF032MJoohp+6LUuUsMpb5E8Els1BS

      M311fQIhAJdL6+8Q1sPR96HoQ2DCvWGN3FidtVSioNvSLMBXXp9x

      -----END CERTIFICATE-----

      '
    endpoint: 192.0.2.1:30044
    keys: []
    rotationRequest: ''
  jobs: []
  keysValidFrom: '2027-01-04T16:03:32Z'
  observedGeneration: 2
  spentInvitation: c27bb0ac765af7bab133cfe7a57af62388cf519f984761d092a17abf3b6cae86
---
apiVersion: fl.reminder.dev/v1alpha1
kind: EdgeClient
metadata:
  annotations:
    fl.reminder.dev/invitation: '{"digest":"f7f85c9d19f0e2a61ab850c66dd98243e5bee6cb3de0752b44366a9d5a3e9153","expiresAt":"2027-01-05T16:02:49Z"}'
  creationTimestamp: '2027-01-04T16:02:41Z'
  generation: 1
  labels:
    study: demo
  name: charted
  namespace: reminder-test-84ec88
  resourceVersion: '1378'
  uid: b0636a86-64b4-4a0d-ab86-8133f752e62c
spec:
  datasets: []
  external:
    keyholders: []
  keyRotation: 720h
  placement:
    gpus: 0
    nodeSelector: {}
    tolerations: []
  policy:
    allowCustomCode: false
    allowUnencrypted: false
    allowedImages: []
    exportCorrelation: false
  revoked: false
status:
  conditions:
  - lastTransitionTime: '2027-01-04T16:03:06Z'
    message: ''
    observedGeneration: 1
    reason: KeyIssued
    status: 'True'
    type: Ready
  enrollment:
    authority: '-----BEGIN CERTIFICATE-----

      MIIBczCCARmgAwIBAgIUfuilP1bH3rrkSxWFMAdrlXFtEXQwCgYIKoZIzj0EAwIw

      FjEUMBIGA1UEAwwLUkVNSU5ERVIgQ0EwHhcNMjcwMTAzMTYwMjAxWhcNNDYxMjMw

      MTYwMjAxWjAWMRQwEgYDVQQDDAtSRU1JTkRFUiBDQTBZMBMGByqGSM49AgEGCCqG

      SM49AwEHA0IABLFGk+f2YR39U/9qutWVVM7csxA+44yS/AeRbjSRLpfC2BU4ML3w

      oXl2zQbmJfGeX/S73+YQIiUqVH/8WJQ/UpujRTBDMBIGA1UdEwEB/wQIMAYBAf8C

      AQAwDgYDVR0PAQH/BAQDAgEGMB0GA1UdDgQWBBRkPCbIwT8lmv2CChYPv6HTvab4

      MzAKBggqhkjOPQQDAgNIADBFAiBZYTdcQMWF032MJoohp+6LUuUsMpb5E8Els1BS

      M311fQIhAJdL6+8Q1sPR96HoQ2DCvWGN3FidtVSioNvSLMBXXp9x

      -----END CERTIFICATE-----

      '
    endpoint: 192.0.2.1:30044
    keys:
    - '2027-01-04T16:03:07Z'
    rotationRequest: ''
  jobs: []
  keyExpiresAt: '2027-03-05T16:03:10Z'
  keyFingerprint: 8d88e1113a0e95bf5ae57d4eb8ed88aa565ec66ce9f33d49b6c419b6b05b4c3b
  keyIssuedAt: '2027-01-04T16:03:07Z'
  keysValidFrom: '2027-01-04T16:03:07Z'
  observedGeneration: 1
  spentInvitation: f7f85c9d19f0e2a61ab850c66dd98243e5bee6cb3de0752b44366a9d5a3e9153
