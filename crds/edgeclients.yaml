# Generated from reminder_runtime/api by `python -m reminder_operator.crds`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: edgeclients.fl.reminder.dev
spec:
  group: fl.reminder.dev
  scope: Namespaced
  names:
    kind: EdgeClient
    listKind: EdgeClientList
    singular: edgeclient
    plural: edgeclients
    shortNames:
    - edge
    categories:
    - reminder
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
    - name: Pool
      type: string
      jsonPath: .spec.placement.nodePool
    - name: Key age
      type: date
      jsonPath: .status.keyIssuedAt
    - name: Spend
      type: number
      jsonPath: .status.epsilon
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: Message
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].message
      priority: 1
    schema:
      openAPIV3Schema:
        description: A site that holds data and takes part in federated jobs.
        properties:
          apiVersion:
            description: The API group and version.
            type: string
            enum:
            - fl.reminder.dev/v1alpha1
          metadata:
            type: object
            properties:
              name:
                type: string
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                maxLength: 63
          kind:
            description: The resource's kind.
            type: string
            enum:
            - EdgeClient
          spec:
            properties:
              datasets:
                description: The data that this site offers to jobs. An external site need not tell the cluster.
                items:
                  properties:
                    name:
                      description: What a job's `dataset` refers to.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    path:
                      maxLength: 1024
                      minLength: 1
                      type: string
                      description: 'The file or folder inside the volume. In a local run: absolute, or relative
                        to the manifest.'
                    volume:
                      properties:
                        persistentVolumeClaim:
                          properties:
                            claimName:
                              description: A PersistentVolumeClaim in the same namespace.
                              maxLength: 1024
                              type: string
                          required:
                          - claimName
                          type: object
                          description: Data on a claim.
                        hostPath:
                          properties:
                            path:
                              description: A folder on the node, under one of the chart's allowedHostPaths.
                              maxLength: 1024
                              type: string
                          required:
                          - path
                          type: object
                          description: Data on the node's own disk.
                        configMap:
                          properties:
                            name:
                              description: A ConfigMap in the same namespace.
                              maxLength: 1024
                              type: string
                          required:
                          - name
                          type: object
                          description: Data in a ConfigMap, for files under 1 MiB.
                        group:
                          maximum: 2147483647
                          minimum: 1
                          type: integer
                          description: A group ID that may read the files, if not everyone may.
                      type: object
                      x-kubernetes-validations:
                      - message: set exactly one of persistentVolumeClaim, hostPath, configMap
                        rule: '[has(self.persistentVolumeClaim), has(self.hostPath), has(self.configMap)].exists_one(given,
                          given)'
                      description: Where `path` lies on a cluster. It is mounted read-only, and unused in a local
                        run.
                    sample:
                      properties:
                        name:
                          description: A data set that scikit-learn ships. Its target column is named `target`.
                          enum:
                          - breast-cancer
                          - diabetes
                          - digits
                          - iris
                          - wine
                          type: string
                        part:
                          description: Which part this site holds, from 1.
                          minimum: 1
                          type: integer
                          default: 1
                        of:
                          description: How many parts the rows are dealt into.
                          maximum: 100
                          minimum: 1
                          type: integer
                          default: 1
                      required:
                      - name
                      type: object
                      x-kubernetes-validations:
                      - message: part cannot be larger than of
                        rule: self.part <= self.of
                      description: Public sample data, in place of `path`.
                    read:
                      properties:
                        sheet:
                          maxLength: 100
                          pattern: ^[^\x00-\x1f]+$
                          type: string
                          description: The name of the sheet, for a workbook in which several hold data.
                        columns:
                          items:
                            maxLength: 1024
                            x-kubernetes-preserve-unknown-fields: true
                            anyOf:
                            - enum:
                              - text or a number; put y, n, yes, no, on, off, true and false in quotes
                            - not:
                                enum:
                                - true
                                - false
                            minItems: 1
                            maxItems: 0
                            minProperties: 1
                            maxProperties: 0
                          maxItems: 10000
                          minItems: 1
                          type: array
                          description: 'The columns'' names, for a file with no header. With `headerRows: 1` they
                            replace the file''s own.'
                        missing:
                          description: 'Values that mean "missing", beside the usual ones: empty, ?, NA, N/A, NaN
                            and null.'
                          items:
                            maxLength: 1024
                            x-kubernetes-preserve-unknown-fields: true
                            anyOf:
                            - enum:
                              - text or a number; put y, n, yes, no, on, off, true and false in quotes
                            - not:
                                enum:
                                - true
                                - false
                            minItems: 1
                            maxItems: 0
                            minProperties: 1
                            maxProperties: 0
                          maxItems: 100
                          type: array
                          default: []
                        encoding:
                          description: The file's text encoding, such as windows-1252 or utf-16. It is never guessed.
                          maxLength: 40
                          minLength: 1
                          type: string
                          default: utf-8
                        delimiter:
                          maxLength: 5
                          pattern: ^([^"\r\n]|tab|space)$
                          type: string
                          description: 'What separates cells: one character, `tab`, or `space` for any run of spaces
                            and tabs.'
                        decimal:
                          enum:
                          - point
                          - comma
                          type: string
                          description: The decimal mark. With `point`, 1,234 is over a thousand; with `comma`, 1.234
                            is.
                        dateOrder:
                          enum:
                          - day-first
                          - month-first
                          type: string
                          description: How to read a date such as 01/02/2024.
                        earliestYear:
                          maximum: 9900
                          minimum: 1
                          type: integer
                          description: The first year that a two-digit year can mean. With 1930, 29 is 2029 and
                            30 is 1930.
                        skipRows:
                          maximum: 1000
                          minimum: 0
                          type: integer
                          description: How many lines lie above the table, blank ones included.
                        headerRows:
                          maximum: 10
                          minimum: 0
                          type: integer
                          description: How many rows the header has; 0 for none. The first holds the names, the
                            others are left out.
                        footerRows:
                          maximum: 1000
                          minimum: 0
                          type: integer
                          description: How many rows at the end are not data, blank ones not counted.
                        ragged:
                          description: 'What to do with a row of the wrong length: `pad` ends a short one with missing
                            values.'
                          enum:
                          - refuse
                          - pad
                          - skip
                          type: string
                          default: refuse
                      type: object
                      description: How to read a table, where the file itself leaves doubt.
                      default:
                        missing: []
                        encoding: utf-8
                        ragged: refuse
                    budget:
                      properties:
                        epsilon:
                          description: The most that all jobs together may spend.
                          exclusiveMinimum: true
                          type: number
                          minimum: 0
                        delta:
                          description: The most that the jobs' deltas may add up to.
                          exclusiveMaximum: true
                          exclusiveMinimum: true
                          type: number
                          default: 0.0001
                          minimum: 0
                          maximum: 1
                      required:
                      - epsilon
                      type: object
                      description: The site's cap on the privacy spent from this data, over all jobs.
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: set exactly one of path, sample
                    rule: '[has(self.path), has(self.sample)].exists_one(given, given)'
                maxItems: 64
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
                default: []
              external:
                properties:
                  keyholders:
                    description: Work only for these keyholders. By default, for that of any job that selects the
                      site.
                    items:
                      properties:
                        job:
                          description: The FederatedJob for which the CA must have certified the keyholder.
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                        uid:
                          maxLength: 1024
                          type: string
                          description: That job's UID. Left out, a later job of the same name passes too.
                      required:
                      - job
                      type: object
                    maxItems: 64
                    type: array
                    default: []
                  allowUncapped:
                    description: 'In the site''s own manifest: offer data with no budget, which a job may use without
                      any noise.'
                    type: boolean
                    default: false
                type: object
                description: The site runs `reminder client` elsewhere, under a manifest of its own. It gets no
                  pod or key here.
              placement:
                properties:
                  nodePool:
                    maxLength: 63
                    pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                    type: string
                    description: Run on nodes whose label fl.reminder.dev/pool has this value.
                  arch:
                    enum:
                    - amd64
                    - arm64
                    type: string
                    description: Run on this processor. By default, on either.
                  gpus:
                    description: How many NVIDIA GPUs to ask for.
                    maximum: 16
                    minimum: 0
                    type: integer
                    default: 0
                  nodeSelector:
                    description: As in a Pod.
                    maxProperties: 64
                    type: object
                    default: {}
                    additionalProperties:
                      maxLength: 63
                      pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                      type: string
                  tolerations:
                    description: As in a Pod.
                    items:
                      properties:
                        key:
                          maxLength: 1024
                          type: string
                          description: The taint's key. Left out, with `Exists`, it matches every taint.
                        operator:
                          description: Whether the taint must have `value`, or may have any.
                          enum:
                          - Equal
                          - Exists
                          type: string
                          default: Equal
                        value:
                          maxLength: 63
                          pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                          type: string
                          description: The taint's value.
                        effect:
                          enum:
                          - NoSchedule
                          - PreferNoSchedule
                          - NoExecute
                          type: string
                          description: The taint's effect. By default, any.
                        tolerationSeconds:
                          maximum: 2147483647
                          minimum: 0
                          type: integer
                          description: How long the pod stays on a node after it gets the taint.
                      type: object
                      x-kubernetes-validations:
                      - message: operator Equal needs a key; Exists takes no value
                        rule: 'self.operator == ''Exists'' ? self.?value.orValue('''') == '''' : self.?key.orValue('''')
                          != '''''
                      - message: 'tolerationSeconds needs effect: NoExecute'
                        rule: '!has(self.tolerationSeconds) || self.?effect.orValue('''') == ''NoExecute'''
                    maxItems: 64
                    type: array
                    default: []
                  affinity:
                    properties:
                      nodeAffinity:
                        type: object
                        description: As in a Pod.
                        x-kubernetes-preserve-unknown-fields: true
                      podAffinity:
                        type: object
                        description: As in a Pod.
                        x-kubernetes-preserve-unknown-fields: true
                      podAntiAffinity:
                        type: object
                        description: As in a Pod.
                        x-kubernetes-preserve-unknown-fields: true
                    type: object
                    description: As in a Pod.
                  resources:
                    properties:
                      requests:
                        maxProperties: 32
                        type: object
                        description: 'What the container is sure to get, such as `cpu: 500m`.'
                        additionalProperties:
                          maxLength: 32
                          minimum: 0
                          pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                          x-kubernetes-preserve-unknown-fields: true
                          anyOf:
                          - enum:
                            - text or a number; put y, n, yes, no, on, off, true and false in quotes
                          - not:
                              enum:
                              - true
                              - false
                          minItems: 1
                          maxItems: 0
                          minProperties: 1
                          maxProperties: 0
                      limits:
                        maxProperties: 32
                        type: object
                        description: 'The most that it may use, such as `memory: 2Gi`.'
                        additionalProperties:
                          maxLength: 32
                          minimum: 0
                          pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                          x-kubernetes-preserve-unknown-fields: true
                          anyOf:
                          - enum:
                            - text or a number; put y, n, yes, no, on, off, true and false in quotes
                          - not:
                              enum:
                              - true
                              - false
                          minItems: 1
                          maxItems: 0
                          minProperties: 1
                          maxProperties: 0
                    type: object
                    description: As in a container.
                  runtimeClassName:
                    maxLength: 1024
                    type: string
                    description: As in a Pod.
                type: object
                description: Where this site's pods run.
                default:
                  gpus: 0
                  nodeSelector: {}
                  tolerations: []
              keyRotation:
                description: How often the site's key is replaced; 10s at the least.
                maxLength: 24
                pattern: ^([0-9]{1,6}h)?([0-9]{1,6}m)?([0-9]{1,8}s)?$
                type: string
                x-kubernetes-validations:
                - message: must be a duration of a second or more, such as 90s, 10m or 1h30m
                  rule: self.matches('[1-9]')
                default: 720h
              policy:
                properties:
                  allowCustomCode:
                    description: 'Let a job run its own code here: a python task, or an image other than the chart''s.'
                    type: boolean
                    default: false
                  allowedImages:
                    description: Images that a job may run here, with the tasks inside them, even without allowCustomCode.
                    items:
                      maxLength: 1024
                      type: string
                    maxItems: 64
                    type: array
                    default: []
                  allowUnencrypted:
                    description: 'Let a job take this site''s updates with `encryption: none`.'
                    type: boolean
                    default: false
                  exportCorrelation:
                    description: Show on this site's own metrics endpoint how alike each update is before and after
                      its noise. The figure is exact and outside the privacy budget, and whoever can query Prometheus
                      sees it.
                    type: boolean
                    default: false
                type: object
                description: What the site lets a job do.
                default:
                  allowCustomCode: false
                  allowedImages: []
                  allowUnencrypted: false
                  exportCorrelation: false
              revoked:
                description: Destroy the site's key, and shut it out of every job from the next round on.
                type: boolean
                default: false
              drill:
                enum:
                - signflip
                - scale
                - noise
                - garbage
                - nan
                type: string
                description: 'Misbehave on purpose, to rehearse the defence: send the update reversed, 1000 times
                  the update, noise of 10 times its norm, scrambled ciphertexts, or fail with NaN.'
            type: object
            x-kubernetes-validations:
            - message: keyRotation must be 10s or more
              rule: duration(self.keyRotation) >= duration('10s')
            - message: datasets needs at least one entry, unless the site is external
              rule: has(self.external) || size(self.?datasets.orValue([])) > 0
            description: The site's data, placement and policy.
          status:
            properties:
              observedGeneration:
                type: integer
                description: The generation of the spec that this status is for.
              conditions:
                description: A job has Progressing, SitesReady, Suspended, Complete and Failed; a site, Ready and
                  Quarantined.
                items:
                  properties:
                    type:
                      description: What this condition is about.
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      type: string
                    reason:
                      description: Why, in one word.
                      type: string
                    message:
                      description: Why, for people.
                      type: string
                      default: ''
                    observedGeneration:
                      description: The generation of the spec that this was judged by.
                      type: integer
                    lastTransitionTime:
                      description: When `status` last changed.
                      format: date-time
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - observedGeneration
                  - lastTransitionTime
                  type: object
                maxItems: 16
                type: array
                default: []
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - type
              keyIssuedAt:
                format: date-time
                type: string
                description: When the current key was made.
              keyExpiresAt:
                format: date-time
                type: string
                description: When its certificate ends, should it not be replaced.
              keysValidFrom:
                format: date-time
                type: string
                description: This site's keys from before this time are retired.
              keyFingerprint:
                type: string
                description: The SHA-256 of that certificate.
              enrollment:
                properties:
                  endpoint:
                    type: string
                    description: Where the site enrols, renews its certificate and asks for jobs.
                  authority:
                    type: string
                    description: The CA's certificate, which `reminder invite` puts in each token.
                  keys:
                    description: When each key that still counts was certified, the current one last.
                    items:
                      format: date-time
                      type: string
                    maxItems: 100
                    type: array
                    default: []
                  rotationRequest:
                    description: The value of the rotate-key annotation that was last served.
                    type: string
                    default: ''
                type: object
                description: Of an external site.
              spentInvitation:
                type: string
                description: The hash of the latest token that was used, or cancelled by a revocation.
              epsilon:
                type: number
                description: The sum over this EdgeClient's jobs. The record that enforces a cap is on the site's
                  volume.
              jobs:
                description: The latest 100 jobs' spend.
                items:
                  properties:
                    uid:
                      description: The job's UID.
                      type: string
                    name:
                      description: The job's name.
                      type: string
                    dataset:
                      description: The dataset that it trained on.
                      type: string
                    epsilon:
                      description: What it spent here.
                      type: number
                    quarantine:
                      type: string
                      description: The evidence, if the job has quarantined this site.
                  required:
                  - uid
                  - name
                  - dataset
                  - epsilon
                  type: object
                maxItems: 100
                type: array
                default: []
            type: object
            description: What the operator has observed.
        required:
        - spec
        type: object
