apiVersion: fl.reminder.dev/v1alpha1
kind: FederatedJob
metadata:
  creationTimestamp: '2027-01-01T00:00:00Z'
  generation: 1
  name: finished
  namespace: study
  resourceVersion: '1'
  uid: c96ee7d8-3f44-448b-acd8-c1515ac14c54
spec:
  aggregator:
    maxUploads: 8
    nodePools: []
    placement:
      gpus: 0
      nodeSelector: {}
      tolerations: []
    replicas: 1
  clients:
    selection: random
    selector:
      matchExpressions: []
      matchLabels: {}
  dataset: iris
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
      epsilon: 50.0
      level: record
      mechanism: gaussian
      noisedBy: client
    encryption: ckks
    minContributors: 1
  quality:
    features:
      minCompleteness: 0.0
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
      accountability: 1.0
      explainability: 1.0
      fairness: 1.0
      federation: 1.0
      privacy: 1.0
      robustness: 1.0
  suspend: false
  task:
    table:
      columns: {}
      exclude:
      - plant
      - day
      kind: classification
      model: linear
      target: species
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
    rounds: 2
    schedule:
      name: constant
      warmupRounds: 0
    server:
      name: sgd
    split:
      test: 0.2
    watch:
      checks: 1
      interval: 1s
      retrainings: 0
      tolerance: 0.05
      window: 3
status:
  clients: 3/3
  completionTime: '2027-01-04T15:58:24.304697Z'
  conditions:
  - lastTransitionTime: '2027-01-04T15:58:24.304697Z'
    message: 2 rounds, 1 check, 0 retrainings
    observedGeneration: 1
    reason: Succeeded
    status: 'False'
    type: Progressing
  - lastTransitionTime: '2027-01-04T15:58:24.304697Z'
    message: ''
    observedGeneration: 1
    reason: Selected
    status: 'True'
    type: SitesReady
  - lastTransitionTime: '2027-01-04T15:58:24.304697Z'
    message: 2 rounds, 1 check, 0 retrainings
    observedGeneration: 1
    reason: Succeeded
    status: 'True'
    type: Complete
  epsilon: 50.0
  figures: '{"metrics":{"auc":0.9228650182821766,"accuracy":0.8169744124896605,"loss":1.314337683755578},"metricErrors":{"auc":0.03601321691166205,"accuracy":0.0173431605662268,"loss":0.3640930380272678},"formatVersion":1,"round":2,"rounds":2,"roundTimeout":600,"quorum":2,"totals":{"seconds":2.8644999999999996,"phases":{"collect":2.5298,"screen":0.1321,"sum":0.11249999999999999,"step":0.002},"accepted":6,"rejected":{},"bytesUp":413898,"bytesDown":814929},"states":{"Active":3},"quality":{"completeness":0.990863,"validity":0.997044,"consistency":1.0,"balance":0.942062},"sites":{"east":{"state":"Active","weight":0.33331298828125,"reputation":1.0,"contribution":0.31211239060302587,"quality":0.9976,"rows":50,"epsilon":49.99996355001243},"north":{"state":"Active","weight":0.33331298828125,"reputation":1.0,"contribution":0.3719357379995876,"quality":0.9915,"rows":50,"epsilon":49.99996355001243},"south":{"state":"Active","weight":0.33331298828125,"reputation":1.0,"contribution":0.3159518713973865,"quality":0.996,"rows":50,"epsilon":49.99996355001243}},"lastSeconds":0.821,"accepted":3,"hasSignal":true,"epsilon":49.99996355001243,"epsilonAllowed":50.0,"checks":1,"retrainings":0,"newScores":{}}'
  message: 2 rounds, 1 check, 0 retrainings
  metric: auc 0.9229
  metrics:
    accuracy: 0.8169744124896605
    auc: 0.9228650182821766
    loss: 1.314337683755578
  notes:
  - The classes are 'setosa', 'versicolor', 'virginica'. Privacy hides a class of
    under about 8 rows, which are then not trained on. If there is one, list every
    class in task.table.classes, which costs no privacy.
  observedGeneration: 1
  phase: Succeeded
  quality:
    balance: 0.942062
    completeness: 0.990863
    consistency: 1.0
    validity: 0.997044
  round: 2
  sites:
  - epsilon: 50.0
    name: east
    quality: 0.9976
    reputation: 1.0
    rows: 50
    state: Active
  - epsilon: 50.0
    name: north
    quality: 0.9915
    reputation: 1.0
    rows: 50
    state: Active
  - epsilon: 50.0
    name: south
    quality: 0.996
    reputation: 1.0
    rows: 50
    state: Active
  startTime: '2027-01-04T15:58:24.304697Z'
---
apiVersion: fl.reminder.dev/v1alpha1
kind: EdgeClient
metadata:
  creationTimestamp: '2027-01-01T00:00:00Z'
  generation: 1
  name: east
  namespace: study
  resourceVersion: '1'
  uid: '65617374'
spec:
  datasets:
  - name: iris
    read:
      encoding: utf-8
      missing: []
      ragged: refuse
    sample:
      name: iris
      of: 1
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
  - lastTransitionTime: '2027-01-04T15:58:24.304697Z'
    message: ''
    observedGeneration: 1
    reason: KeyIssued
    status: 'True'
    type: Ready
  epsilon: 50.0
  jobs:
  - dataset: iris
    epsilon: 49.99996355001243
    name: finished
    uid: c96ee7d8-3f44-448b-acd8-c1515ac14c54
  keyExpiresAt: '2029-01-03T15:57:27Z'
  keyFingerprint: 3a7176f387dc73c86d816dfc166fe333f54adebfa245b6aabe5740f180870fb4
  keyIssuedAt: '2027-01-04T15:57:27Z'
  keysValidFrom: '2027-01-04T15:57:27Z'
  observedGeneration: 1
---
apiVersion: fl.reminder.dev/v1alpha1
kind: EdgeClient
metadata:
  annotations:
    fl.reminder.dev/invitation: '{"digest":"b0ade98472f117ad9eb762641420164edc346ae156d40052448224a2d1dbaa09","expiresAt":"2027-01-04T14:59:24Z"}'
  creationTimestamp: '2027-01-01T00:00:00Z'
  generation: 1
  name: north
  namespace: study
  resourceVersion: '5'
  uid: 6e6f727468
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
  - lastTransitionTime: '2027-01-04T14:58:26Z'
    message: ''
    observedGeneration: 1
    reason: KeyIssued
    status: 'True'
    type: Ready
  enrollment:
    authority: '-----BEGIN CERTIFICATE-----

      MIIBczCCARmgAwIBAgIUCSR7WAz3SrsxWTdfjtkbL2voKv8wCgYIKoZIzj0EAwIw

      FjEUMBIGA1UEAwwLUkVNSU5ERVIgQ0EwHhcNMjQwNzE3MTU1ODI0WhcNNDQwNzEz

      MTU1ODI0WjAWMRQwEgYDVQQDDAtSRU1JTkRFUiBDQTBZMBMGByqGSM49AgEGCCqG

      SM49AwEHA0IABI5FRTKahZIx0gTR1ggDDlmUTi1+HqVH4GpCLp9eSl8tRHh5GETL

      Zjku34kbEYzrN9+jN9ZMHr4SBNLf2DI+ZsyjRTBDMBIGA1UdEwEB/wQIMAYBAf8C

      AQAwDgYDVR0PAQH/BAQDAgEGMB0GA1UdDgQWBBSCvXtzASxHCS2S+85ICNLXSgxO

      1DAKBggqhkjOPQQDAgNIADBFAiAq8Z+P0hY4k0a2bYnCLkkW2Ac3gAGC9oTKImwS

      qQnA+QIhALkgPZ+mZ5F1/Bq5UFm/QgCVp9OpkjqAsKYQFpgmW87R

      -----END CERTIFICATE-----

      '
    endpoint: 127.0.0.1:45209
    keys:
    - '2027-01-04T14:58:25Z'
    rotationRequest: ''
  jobs: []
  keyExpiresAt: '2027-03-05T15:08:25Z'
  keyFingerprint: 3e221546813d065f7cd06490848db48ba5127e7626dcad665e549adf69376693
  keyIssuedAt: '2027-01-04T14:58:25Z'
  keysValidFrom: '2027-01-04T14:58:25Z'
  observedGeneration: 1
  spentInvitation: b0ade98472f117ad9eb762641420164edc346ae156d40052448224a2d1dbaa09
