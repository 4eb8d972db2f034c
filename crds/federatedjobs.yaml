# Generated from reminder_runtime/api by `python -m reminder_operator.crds`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: federatedjobs.fl.reminder.dev
spec:
  group: fl.reminder.dev
  scope: Namespaced
  names:
    kind: FederatedJob
    listKind: FederatedJobList
    singular: federatedjob
    plural: federatedjobs
    shortNames:
    - fjob
    categories:
    - reminder
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Phase
      type: string
      jsonPath: .status.phase
    - name: Round
      type: integer
      jsonPath: .status.round
    - name: Clients
      type: string
      jsonPath: .status.clients
    - name: Metric
      type: string
      jsonPath: .status.metric
    - name: Epsilon
      type: number
      jsonPath: .status.epsilon
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: Message
      type: string
      jsonPath: .status.message
      priority: 1
    schema:
      openAPIV3Schema:
        description: One model, trained across sites whose data stays where it is.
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
            - FederatedJob
          spec:
            properties:
              clients:
                properties:
                  selector:
                    properties:
                      matchLabels:
                        description: Labels that a site must have.
                        type: object
                        default: {}
                        additionalProperties:
                          type: string
                      matchExpressions:
                        description: Conditions that a site's labels must all meet.
                        items:
                          properties:
                            key:
                              description: The label.
                              maxLength: 1024
                              type: string
                            operator:
                              description: How the label relates to `values`.
                              enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                              type: string
                            values:
                              description: For In and NotIn only.
                              items:
                                maxLength: 1024
                                type: string
                              maxItems: 1000
                              type: array
                              default: []
                          required:
                          - key
                          - operator
                          type: object
                          x-kubernetes-validations:
                          - message: In and NotIn need values; Exists and DoesNotExist take none
                            rule: (size(self.values) > 0) == (self.operator in ['In', 'NotIn'])
                        maxItems: 64
                        type: array
                        default: []
                    type: object
                    description: Which EdgeClients take part. An empty selector takes all.
                  min:
                    maximum: 10000
                    minimum: 1
                    type: integer
                    description: The quorum of a round. By default a majority of a round's sites, and at least minContributors.
                  perRound:
                    maximum: 10000
                    minimum: 1
                    type: integer
                    description: How many of the online sites train in each round. By default all.
                  selection:
                    description: 'Whom perRound favours: nobody, fast sites, those with most to teach, or those
                      seldom rejected.'
                    enum:
                    - random
                    - resource
                    - importance
                    - reputation
                    type: string
                    default: random
                required:
                - selector
                type: object
                x-kubernetes-validations:
                - message: selection needs perRound
                  rule: self.selection == 'random' || has(self.perRound)
                - message: min cannot be more than perRound
                  rule: '!has(self.min) || !has(self.perRound) || self.min <= self.perRound'
                description: The sites that take part.
              dataset:
                description: The name of the dataset to train on, in each site's EdgeClient.
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
              task:
                properties:
                  table:
                    properties:
                      target:
                        description: The column to predict.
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
                      kind:
                        description: Whether the target is a class or a number.
                        enum:
                        - classification
                        - regression
                        type: string
                        default: classification
                      positive:
                        maxLength: 1024
                        type: string
                        description: The class that F1 and odds ratios are about. By default, the one with the higher
                          values.
                      classes:
                        maxProperties: 1000
                        minProperties: 2
                        type: object
                        description: Each class, with the target's values that belong to it. An unlisted value is
                          an error.
                        additionalProperties:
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
                          minItems: 1
                          type: array
                      exclude:
                        description: Columns that the model must not see.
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
                        type: array
                        default: []
                      columns:
                        description: Types, bounds, scales and categories, by column. What is declared costs no
                          privacy.
                        maxProperties: 10000
                        type: object
                        default: {}
                        additionalProperties:
                          properties:
                            type:
                              enum:
                              - number
                              - category
                              type: string
                              description: How the model treats the column. By default, as most sites' values suggest.
                            min:
                              type: number
                              description: A number's lowest plausible value. An input below it counts as this.
                            max:
                              type: number
                              description: A number's highest plausible value. An input above it counts as this.
                            mean:
                              type: number
                              description: A number's typical value, from public knowledge. It needs `deviation`,
                                and need not be exact.
                            deviation:
                              exclusiveMinimum: true
                              type: number
                              description: A number's standard deviation, from public knowledge. It needs `mean`.
                              minimum: 0
                            categories:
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
                              maxItems: 1000
                              minItems: 1
                              type: array
                              description: A category's possible values. Any other counts as missing.
                          type: object
                          x-kubernetes-validations:
                          - message: a column is either a number, with min, max and mean, or a category, with categories
                            rule: '!((self.?type.orValue('''') == ''number'' || has(self.min) || has(self.max) ||
                              has(self.mean)) && (self.?type.orValue('''') == ''category'' || has(dyn(self).categories)))'
                          - message: min must be less than max
                            rule: '!has(self.min) || !has(self.max) || self.min < self.max'
                          - message: mean and deviation go together; give both or neither
                            rule: has(self.mean) == has(self.deviation)
                          - message: mean must lie between min and max
                            rule: '!has(self.mean) || ((!has(self.min) || self.min <= self.mean) && (!has(self.max)
                              || self.mean <= self.max))'
                      model:
                        description: Linear or logistic regression, one hidden layer, exact logistic regression,
                          or patient similarity.
                        enum:
                        - linear
                        - mlp
                        - glore
                        - similarity
                        type: string
                        default: linear
                    required:
                    - target
                    type: object
                    x-kubernetes-validations:
                    - message: positive must be one of the names in classes
                      rule: '!has(self.positive) || (has(dyn(self).classes) && dyn(self).classes[?self.positive].hasValue())'
                    - message: 'classes needs kind: classification'
                      rule: '!has(dyn(self).classes) || self.kind == ''classification'''
                    - message: 'model: glore needs kind: classification, with two classes'
                      rule: self.model != 'glore' || (self.kind == 'classification' && (!has(dyn(self).classes)
                        || size(dyn(self).classes) == 2))
                    - message: 'model: similarity needs kind: classification; to predict a number, use linear or
                        mlp'
                      rule: self.model != 'similarity' || self.kind == 'classification'
                    description: Predict one column of a table from the others.
                  python:
                    properties:
                      entrypoint:
                        description: '`module:Class`, a subclass of reminder_runtime.Task.'
                        maxLength: 1024
                        pattern: ^[A-Za-z_][A-Za-z0-9_.]*:[A-Za-z_][A-Za-z0-9_]*$
                        type: string
                      params:
                        description: 'Handed to the task as `self.params`: at most 6 levels, and 128 KiB as JSON.'
                        type: object
                        default: {}
                        additionalProperties:
                          items:
                            items:
                              items:
                                items:
                                  items:
                                    maxItems: 0
                                    maxLength: 131072
                                    maxProperties: 0
                                    nullable: true
                                    x-kubernetes-preserve-unknown-fields: true
                                  maxLength: 131072
                                  nullable: true
                                  x-kubernetes-preserve-unknown-fields: true
                                  additionalProperties:
                                    maxItems: 0
                                    maxLength: 131072
                                    maxProperties: 0
                                    nullable: true
                                    x-kubernetes-preserve-unknown-fields: true
                                maxLength: 131072
                                nullable: true
                                x-kubernetes-preserve-unknown-fields: true
                                additionalProperties:
                                  items:
                                    maxItems: 0
                                    maxLength: 131072
                                    maxProperties: 0
                                    nullable: true
                                    x-kubernetes-preserve-unknown-fields: true
                                  maxLength: 131072
                                  nullable: true
                                  x-kubernetes-preserve-unknown-fields: true
                                  additionalProperties:
                                    maxItems: 0
                                    maxLength: 131072
                                    maxProperties: 0
                                    nullable: true
                                    x-kubernetes-preserve-unknown-fields: true
                              maxLength: 131072
                              nullable: true
                              x-kubernetes-preserve-unknown-fields: true
                              additionalProperties:
                                items:
                                  items:
                                    maxItems: 0
                                    maxLength: 131072
                                    maxProperties: 0
                                    nullable: true
                                    x-kubernetes-preserve-unknown-fields: true
                                  maxLength: 131072
                                  nullable: true
                                  x-kubernetes-preserve-unknown-fields: true
                                  additionalProperties:
                                    maxItems: 0
                                    maxLength: 131072
                                    maxProperties: 0
                                    nullable: true
                                    x-kubernetes-preserve-unknown-fields: true
                                maxLength: 131072
                                nullable: true
                                x-kubernetes-preserve-unknown-fields: true
                                additionalProperties:
                                  items:
                                    maxItems: 0
                                    maxLength: 131072
                                    maxProperties: 0
                                    nullable: true
                                    x-kubernetes-preserve-unknown-fields: true
                                  maxLength: 131072
                                  nullable: true
                                  x-kubernetes-preserve-unknown-fields: true
                                  additionalProperties:
                                    maxItems: 0
                                    maxLength: 131072
                                    maxProperties: 0
                                    nullable: true
                                    x-kubernetes-preserve-unknown-fields: true
                            maxLength: 131072
                            nullable: true
                            x-kubernetes-preserve-unknown-fields: true
                            additionalProperties:
                              items:
                                items:
                                  items:
                                    maxItems: 0
                                    maxLength: 131072
                                    maxProperties: 0
                                    nullable: true
                                    x-kubernetes-preserve-unknown-fields: true
                                  maxLength: 131072
                                  nullable: true
                                  x-kubernetes-preserve-unknown-fields: true
                                  additionalProperties:
                                    maxItems: 0
                                    maxLength: 131072
                                    maxProperties: 0
                                    nullable: true
                                    x-kubernetes-preserve-unknown-fields: true
                                maxLength: 131072
                                nullable: true
                                x-kubernetes-preserve-unknown-fields: true
                                additionalProperties:
                                  items:
                                    maxItems: 0
                                    maxLength: 131072
                                    maxProperties: 0
                                    nullable: true
                                    x-kubernetes-preserve-unknown-fields: true
                                  maxLength: 131072
                                  nullable: true
                                  x-kubernetes-preserve-unknown-fields: true
                                  additionalProperties:
                                    maxItems: 0
                                    maxLength: 131072
                                    maxProperties: 0
                                    nullable: true
                                    x-kubernetes-preserve-unknown-fields: true
                              maxLength: 131072
                              nullable: true
                              x-kubernetes-preserve-unknown-fields: true
                              additionalProperties:
                                items:
                                  items:
                                    maxItems: 0
                                    maxLength: 131072
                                    maxProperties: 0
                                    nullable: true
                                    x-kubernetes-preserve-unknown-fields: true
                                  maxLength: 131072
                                  nullable: true
                                  x-kubernetes-preserve-unknown-fields: true
                                  additionalProperties:
                                    maxItems: 0
                                    maxLength: 131072
                                    maxProperties: 0
                                    nullable: true
                                    x-kubernetes-preserve-unknown-fields: true
                                maxLength: 131072
                                nullable: true
                                x-kubernetes-preserve-unknown-fields: true
                                additionalProperties:
                                  items:
                                    maxItems: 0
                                    maxLength: 131072
                                    maxProperties: 0
                                    nullable: true
                                    x-kubernetes-preserve-unknown-fields: true
                                  maxLength: 131072
                                  nullable: true
                                  x-kubernetes-preserve-unknown-fields: true
                                  additionalProperties:
                                    maxItems: 0
                                    maxLength: 131072
                                    maxProperties: 0
                                    nullable: true
                                    x-kubernetes-preserve-unknown-fields: true
                          maxLength: 131072
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                          additionalProperties:
                            items:
                              items:
                                items:
                                  items:
                                    maxItems: 0
                                    maxLength: 131072
                                    maxProperties: 0
                                    nullable: true
                                    x-kubernetes-preserve-unknown-fields: true
                                  maxLength: 131072
                                  nullable: true
                                  x-kubernetes-preserve-unknown-fields: true
                                  additionalProperties:
                                    maxItems: 0
                                    maxLength: 131072
                                    maxProperties: 0
                                    nullable: true
                                    x-kubernetes-preserve-unknown-fields: true
                                maxLength: 131072
                                nullable: true
                                x-kubernetes-preserve-unknown-fields: true
                                additionalProperties:
                                  items:
                                    maxItems: 0
                                    maxLength: 131072
                                    maxProperties: 0
                                    nullable: true
                                    x-kubernetes-preserve-unknown-fields: true
                                  maxLength: 131072
                                  nullable: true
                                  x-kubernetes-preserve-unknown-fields: true
                                  additionalProperties:
                                    maxItems: 0
                                    maxLength: 131072
                                    maxProperties: 0
                                    nullable: true
                                    x-kubernetes-preserve-unknown-fields: true
                              maxLength: 131072
                              nullable: true
                              x-kubernetes-preserve-unknown-fields: true
                              additionalProperties:
                                items:
                                  items:
                                    maxItems: 0
                                    maxLength: 131072
                                    maxProperties: 0
                                    nullable: true
                                    x-kubernetes-preserve-unknown-fields: true
                                  maxLength: 131072
                                  nullable: true
                                  x-kubernetes-preserve-unknown-fields: true
                                  additionalProperties:
                                    maxItems: 0
                                    maxLength: 131072
                                    maxProperties: 0
                                    nullable: true
                                    x-kubernetes-preserve-unknown-fields: true
                                maxLength: 131072
                                nullable: true
                                x-kubernetes-preserve-unknown-fields: true
                                additionalProperties:
                                  items:
                                    maxItems: 0
                                    maxLength: 131072
                                    maxProperties: 0
                                    nullable: true
                                    x-kubernetes-preserve-unknown-fields: true
                                  maxLength: 131072
                                  nullable: true
                                  x-kubernetes-preserve-unknown-fields: true
                                  additionalProperties:
                                    maxItems: 0
                                    maxLength: 131072
                                    maxProperties: 0
                                    nullable: true
                                    x-kubernetes-preserve-unknown-fields: true
                            maxLength: 131072
                            nullable: true
                            x-kubernetes-preserve-unknown-fields: true
                            additionalProperties:
                              items:
                                items:
                                  items:
                                    maxItems: 0
                                    maxLength: 131072
                                    maxProperties: 0
                                    nullable: true
                                    x-kubernetes-preserve-unknown-fields: true
                                  maxLength: 131072
                                  nullable: true
                                  x-kubernetes-preserve-unknown-fields: true
                                  additionalProperties:
                                    maxItems: 0
                                    maxLength: 131072
                                    maxProperties: 0
                                    nullable: true
                                    x-kubernetes-preserve-unknown-fields: true
                                maxLength: 131072
                                nullable: true
                                x-kubernetes-preserve-unknown-fields: true
                                additionalProperties:
                                  items:
                                    maxItems: 0
                                    maxLength: 131072
                                    maxProperties: 0
                                    nullable: true
                                    x-kubernetes-preserve-unknown-fields: true
                                  maxLength: 131072
                                  nullable: true
                                  x-kubernetes-preserve-unknown-fields: true
                                  additionalProperties:
                                    maxItems: 0
                                    maxLength: 131072
                                    maxProperties: 0
                                    nullable: true
                                    x-kubernetes-preserve-unknown-fields: true
                              maxLength: 131072
                              nullable: true
                              x-kubernetes-preserve-unknown-fields: true
                              additionalProperties:
                                items:
                                  items:
                                    maxItems: 0
                                    maxLength: 131072
                                    maxProperties: 0
                                    nullable: true
                                    x-kubernetes-preserve-unknown-fields: true
                                  maxLength: 131072
                                  nullable: true
                                  x-kubernetes-preserve-unknown-fields: true
                                  additionalProperties:
                                    maxItems: 0
                                    maxLength: 131072
                                    maxProperties: 0
                                    nullable: true
                                    x-kubernetes-preserve-unknown-fields: true
                                maxLength: 131072
                                nullable: true
                                x-kubernetes-preserve-unknown-fields: true
                                additionalProperties:
                                  items:
                                    maxItems: 0
                                    maxLength: 131072
                                    maxProperties: 0
                                    nullable: true
                                    x-kubernetes-preserve-unknown-fields: true
                                  maxLength: 131072
                                  nullable: true
                                  x-kubernetes-preserve-unknown-fields: true
                                  additionalProperties:
                                    maxItems: 0
                                    maxLength: 131072
                                    maxProperties: 0
                                    nullable: true
                                    x-kubernetes-preserve-unknown-fields: true
                      configMap:
                        properties:
                          name:
                            description: A ConfigMap in the same namespace.
                            maxLength: 1024
                            type: string
                        required:
                        - name
                        type: object
                        description: On a cluster, a ConfigMap that holds the module, unless the job's image does.
                    required:
                    - entrypoint
                    type: object
                    x-kubernetes-validations:
                    - message: params cannot have a key true or false; put a key such as y, n, on or off in quotes
                      rule: '!dyn(self).params[?''true''].hasValue() && !dyn(self).params[?''false''].hasValue()'
                    description: Train your own PyTorch model.
                type: object
                x-kubernetes-validations:
                - message: set exactly one of table, python
                  rule: '[has(self.table), has(self.python)].exists_one(given, given)'
                description: What to train.
              training:
                properties:
                  rounds:
                    description: How many times the sites' updates are combined.
                    maximum: 1000000
                    minimum: 1
                    type: integer
                    default: 20
                  localEpochs:
                    description: Passes over a site's rows in each round.
                    maximum: 1000
                    minimum: 1
                    type: integer
                    default: 1
                  batchSize:
                    description: Rows in one step of gradient descent; under differential privacy, on average.
                    maximum: 10000000
                    minimum: 1
                    type: integer
                    default: 32
                  learningRate:
                    exclusiveMinimum: true
                    type: number
                    description: The size of a step. By default the task chooses it.
                    minimum: 0
                  algorithm:
                    properties:
                      name:
                        description: fedsgd takes one step on all rows. fedprox and scaffold keep unlike sites from
                          drifting apart.
                        enum:
                        - fedavg
                        - fedsgd
                        - fedprox
                        - scaffold
                        type: string
                        default: fedavg
                      mu:
                        exclusiveMinimum: true
                        maximum: 1000000.0
                        type: number
                        description: For fedprox, the weight of the proximal term. By default it follows each site's
                          rate and steps.
                        minimum: 0
                    type: object
                    x-kubernetes-validations:
                    - message: mu is a setting of fedprox; remove it, or change the name
                      rule: '!has(self.mu) || self.?name.orValue('''') in [''fedprox'']'
                    description: What each site does with its gradients.
                    default:
                      name: fedavg
                  server:
                    properties:
                      name:
                        description: sgd adds the mean update to the model. The others also remember earlier rounds'
                          means.
                        enum:
                        - sgd
                        - momentum
                        - adam
                        - yogi
                        - adagrad
                        type: string
                        default: sgd
                      learningRate:
                        exclusiveMinimum: true
                        maximum: 1000000.0
                        type: number
                        description: The size of the keyholder's step. By default 1 for sgd; the others choose their
                          own.
                        minimum: 0
                      beta1:
                        exclusiveMaximum: true
                        minimum: 0
                        type: number
                        description: The share of the momentum that a round keeps. By default 0.8, or 0.5 for adagrad.
                        maximum: 1
                      beta2:
                        exclusiveMaximum: true
                        minimum: 0
                        type: number
                        description: For adam and yogi, the share of the second moment that a round keeps. By default
                          0.99.
                        maximum: 1
                      tau:
                        maximum: 1000000.0
                        minimum: 1.0e-12
                        type: number
                        description: For adam, yogi and adagrad, what is added to the divisor. By default it follows
                          the first update.
                    type: object
                    x-kubernetes-validations:
                    - message: beta1 is a setting of momentum, adam, yogi, adagrad; remove it, or change the name
                      rule: '!has(self.beta1) || self.?name.orValue('''') in [''momentum'', ''adam'', ''yogi'',
                        ''adagrad'']'
                    - message: beta2 is a setting of adam, yogi; remove it, or change the name
                      rule: '!has(self.beta2) || self.?name.orValue('''') in [''adam'', ''yogi'']'
                    - message: tau is a setting of adam, yogi, adagrad; remove it, or change the name
                      rule: '!has(self.tau) || self.?name.orValue('''') in [''adam'', ''yogi'', ''adagrad'']'
                    description: What the keyholder does with the mean update.
                    default:
                      name: sgd
                  schedule:
                    properties:
                      name:
                        description: How the sites' learning rate falls, from the end of the warm-up to the last
                          round.
                        enum:
                        - constant
                        - cosine
                        - linear
                        - exponential
                        type: string
                        default: constant
                      floor:
                        maximum: 1
                        minimum: 0.001
                        type: number
                        description: The share of the learning rate that is left in the last round. By default 0.1.
                      warmupRounds:
                        description: The rate rises in even steps over this many rounds.
                        maximum: 1000
                        minimum: 0
                        type: integer
                        default: 0
                    type: object
                    x-kubernetes-validations:
                    - message: floor is a setting of cosine, linear, exponential; remove it, or change the name
                      rule: '!has(self.floor) || self.?name.orValue('''') in [''cosine'', ''linear'', ''exponential'']'
                    description: How the sites' learning rate changes over the rounds.
                    default:
                      name: constant
                      warmupRounds: 0
                  roundTimeout:
                    description: How long a round waits for its slowest site.
                    maxLength: 24
                    pattern: ^([0-9]{1,6}h)?([0-9]{1,6}m)?([0-9]{1,8}s)?$
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration of a second or more, such as 90s, 10m or 1h30m
                      rule: self.matches('[1-9]')
                    default: 10m
                  asynchronous:
                    properties:
                      buffer:
                        maximum: 10000
                        minimum: 1
                        type: integer
                        description: How many updates close a round. By default four fifths of its sites, and at
                          least its quorum.
                      maxStaleness:
                        description: How many rounds late an update may be. A round waits for a site that has reached
                          this bound.
                        maximum: 1000
                        minimum: 1
                        type: integer
                        default: 10
                    type: object
                    description: Close each round once enough updates are in. Slower sites' updates enter a later
                      one.
                  split:
                    properties:
                      test:
                        description: The share of each site's rows that is held out for evaluation. 0 turns evaluation
                          off.
                        maximum: 0.9
                        minimum: 0
                        type: number
                        default: 0.2
                      groupColumn:
                        maxLength: 1024
                        description: A column, such as a patient's number, whose equal values make one record for
                          privacy and the split.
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
                      timeColumn:
                        maxLength: 1024
                        description: A column of dates or numbers. The latest records are held out, in place of
                          random ones.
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
                    description: Which rows are held out.
                    default:
                      test: 0.2
                  compression:
                    properties:
                      kind:
                        description: How updates are made smaller. mask, lowRank and subset also work under encryption.
                        enum:
                        - none
                        - mask
                        - lowRank
                        - subset
                        - topK
                        - qsgd
                        - ternary
                        - sign
                        type: string
                        default: none
                      ratio:
                        exclusiveMinimum: true
                        maximum: 1
                        type: number
                        description: For mask and topK, the share of the parameters that a site sends in a round.
                          By default 0.1.
                        minimum: 0
                      rank:
                        maximum: 1024
                        minimum: 1
                        type: integer
                        description: For lowRank, the rank of each matrix's update. By default 8.
                      bits:
                        maximum: 8
                        minimum: 2
                        type: integer
                        description: For qsgd, the bits of one value. By default 4.
                      tensors:
                        items:
                          maxLength: 1024
                          type: string
                        maxItems: 64
                        minItems: 1
                        type: array
                        description: 'For subset, the tensors that are trained: names in the state dict, in which
                          * matches any text.'
                      errorFeedback:
                        description: Each site keeps what compression left out, and adds it to its next update.
                        type: boolean
                        default: true
                      download:
                        description: The precision of the global model's parameters. half takes two bytes each.
                        enum:
                        - full
                        - half
                        type: string
                        default: full
                    type: object
                    x-kubernetes-validations:
                    - message: ratio is a setting of mask, topK; remove it, or change the kind
                      rule: '!has(self.ratio) || self.?kind.orValue(''none'') in [''mask'', ''topK'']'
                    - message: rank is a setting of lowRank; remove it, or change the kind
                      rule: '!has(self.rank) || self.?kind.orValue(''none'') in [''lowRank'']'
                    - message: bits is a setting of qsgd; remove it, or change the kind
                      rule: '!has(self.bits) || self.?kind.orValue(''none'') in [''qsgd'']'
                    - message: tensors is a setting of subset; remove it, or change the kind
                      rule: '!has(self.tensors) || self.?kind.orValue(''none'') in [''subset'']'
                    - message: subset needs tensors; name some
                      rule: has(self.tensors) || self.?kind.orValue('none') != 'subset'
                    description: How updates and the model are made smaller on the wire.
                    default:
                      kind: none
                      errorFeedback: true
                      download: full
                  personalization:
                    properties:
                      localLayers:
                        description: Layers or tensors that each site trains for itself and never sends, by name
                          or by glob pattern.
                        items:
                          maxLength: 256
                          minLength: 1
                          type: string
                        maxItems: 64
                        type: array
                        default: []
                      fineTune:
                        properties:
                          epochs:
                            description: Passes over the site's training rows.
                            maximum: 1000
                            minimum: 1
                            type: integer
                            default: 5
                          learningRate:
                            exclusiveMinimum: true
                            type: number
                            description: The size of a step. It has a good default.
                            minimum: 0
                        type: object
                        description: After the last round, each site trains a copy of the model on its own rows,
                          and keeps it.
                      distill:
                        properties:
                          epochs:
                            description: Passes over the site's training rows.
                            maximum: 1000
                            minimum: 1
                            type: integer
                            default: 20
                          learningRate:
                            exclusiveMinimum: true
                            type: number
                            description: The size of a step. It has a good default.
                            minimum: 0
                          width:
                            maximum: 63
                            minimum: 2
                            type: integer
                            description: For a table task, the student's hidden units. By default it has none, and
                              is linear.
                          imitation:
                            description: The share of the student's loss that is its distance from the teacher.
                              The rest is the usual loss.
                            maximum: 1
                            minimum: 0
                            type: number
                            default: 0.5
                        type: object
                        description: After the last round and any fine-tuning, each site teaches a smaller model,
                          and keeps it.
                    type: object
                    description: How each site makes the model its own.
                    default:
                      localLayers: []
                  earlyStopping:
                    properties:
                      metric:
                        enum:
                        - auc
                        - accuracy
                        - f1
                        - loss
                        - rmse
                        - mae
                        - r2
                        type: string
                        description: What to judge by. By default, the job's headline metric.
                      patience:
                        maximum: 1000000
                        minimum: 1
                        type: integer
                        description: Stop after this many evaluations in a row without a gain. By default 5, or
                          2 under privacy.
                      minDelta:
                        description: A gain must be larger than this, in the metric's own unit.
                        minimum: 0
                        type: number
                        default: 0
                    type: object
                    description: Stop once the metric no longer gains, and keep the best model.
                  warmStart:
                    properties:
                      job:
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        type: string
                        description: On a cluster, a job of this namespace that has succeeded and shares its model.
                      path:
                        maxLength: 1024
                        minLength: 1
                        type: string
                        description: A results folder or a safetensors file. On a cluster, a key of the ConfigMap
                          named JOB-warm-start.
                    type: object
                    x-kubernetes-validations:
                    - message: set exactly one of job, path
                      rule: '[has(self.job), has(self.path)].exists_one(given, given)'
                    description: Start from an earlier model.
                  watch:
                    properties:
                      interval:
                        description: The time between two checks of the model on the sites' new rows.
                        maxLength: 24
                        pattern: ^([0-9]{1,6}h)?([0-9]{1,6}m)?([0-9]{1,8}s)?$
                        type: string
                        x-kubernetes-validations:
                        - message: must be a duration of a second or more, such as 90s, 10m or 1h30m
                          rule: self.matches('[1-9]')
                        default: 24h
                      checks:
                        description: How many checks to make before the job ends. Under privacy, they share a fixed
                          budget.
                        maximum: 10000
                        minimum: 1
                        type: integer
                        default: 30
                      retrainings:
                        description: How often the rounds may be run again. Under privacy, each has as much budget
                          as the first.
                        maximum: 1000
                        minimum: 0
                        type: integer
                        default: 2
                      metric:
                        enum:
                        - auc
                        - accuracy
                        - f1
                        - loss
                        - rmse
                        - mae
                        - r2
                        type: string
                        description: What to judge by. By default, the first of the job's metrics that the most
                          sites can measure.
                      tolerance:
                        description: The fall that is borne at a site, as a share of the metric's value after training.
                        maximum: 100
                        minimum: 0
                        type: number
                        default: 0.05
                      window:
                        description: A row counts as new for this many checks.
                        maximum: 100
                        minimum: 1
                        type: integer
                        default: 3
                    type: object
                    description: After the rounds, check the model on the sites' new rows, and retrain it when it
                      falls.
                type: object
                x-kubernetes-validations:
                - message: fedsgd takes one step in a round; remove localEpochs, or use another algorithm
                  rule: dyn(self).?algorithm.?name.orValue('') != 'fedsgd' || dyn(self).?localEpochs.orValue(1)
                    == 1
                description: How long and how fast to train.
                default:
                  rounds: 20
                  localEpochs: 1
                  batchSize: 32
                  algorithm:
                    name: fedavg
                  server:
                    name: sgd
                  schedule:
                    name: constant
                    warmupRounds: 0
                  roundTimeout: 10m
                  split:
                    test: 0.2
                  compression:
                    download: full
                    errorFeedback: true
                    kind: none
                  personalization:
                    localLayers: []
              privacy:
                properties:
                  encryption:
                    description: How updates are hidden from the two servers. masking is cheaper, for 65,536 parameters
                      or more.
                    enum:
                    - ckks
                    - masking
                    - none
                    type: string
                    default: ckks
                  minContributors:
                    description: The fewest sites that one opened sum may stand for.
                    maximum: 10000
                    minimum: 1
                    type: integer
                    default: 3
                  differential:
                    properties:
                      level:
                        description: 'What is protected: each record of each site, all of a site''s data at once,
                          or nothing.'
                        enum:
                        - record
                        - site
                        - none
                        type: string
                        default: record
                      noisedBy:
                        description: Who adds the noise to updates. The keyholder needs less, but must be trusted.
                          For level site.
                        enum:
                        - client
                        - keyholder
                        type: string
                        default: client
                      mechanism:
                        description: The distribution of the noise in updates. Laplace is for level site.
                        enum:
                        - gaussian
                        - laplace
                        type: string
                        default: gaussian
                      epsilon:
                        description: The most that the whole job may spend at each site. Smaller is more private.
                        exclusiveMinimum: true
                        maximum: 1000
                        type: number
                        default: 8
                        minimum: 0
                      delta:
                        exclusiveMaximum: true
                        exclusiveMinimum: true
                        type: number
                        description: The chance that epsilon does not hold. By default 1e-5, or 0.1/rows for a larger
                          site.
                        minimum: 0
                        maximum: 1
                      clip:
                        exclusiveMinimum: true
                        type: number
                        description: The largest norm of one record's gradient, or at level site of one update.
                          It has a good default.
                        minimum: 0
                    type: object
                    x-kubernetes-validations:
                    - message: 'noisedBy: keyholder and mechanism: laplace need level: site'
                      rule: self.level == 'site' || (self.noisedBy == 'client' && self.mechanism == 'gaussian')
                    description: Differential privacy for all that a site sends.
                    default:
                      level: record
                      noisedBy: client
                      mechanism: gaussian
                      epsilon: 8.0
                type: object
                description: Encryption and differential privacy.
                default:
                  encryption: ckks
                  minContributors: 3
                  differential:
                    epsilon: 8.0
                    level: record
                    mechanism: gaussian
                    noisedBy: client
              defense:
                properties:
                  rule:
                    description: How updates are screened. `fedavg` weighs them by rows and screens nothing.
                    enum:
                    - auto
                    - fedavg
                    - reminder
                    - median
                    - trimmedMean
                    - krum
                    - multiKrum
                    - geometricMedian
                    - centeredClipping
                    - nnm
                    - caf
                    - misconduct
                    type: string
                    default: auto
                  attackers:
                    maximum: 5000
                    minimum: 0
                    type: integer
                    description: How many attackers to withstand in a round. trimmedMean, krum, multiKrum, nnm and
                      caf need it.
                  keep:
                    maximum: 10000
                    minimum: 1
                    type: integer
                    description: For multiKrum, how many updates are averaged. By default all but `attackers`.
                  radius:
                    exclusiveMinimum: true
                    type: number
                    description: For centeredClipping, how far an update may lie from the last step. By default
                      the median distance.
                    minimum: 0
                  maxDeviation:
                    minimum: 1
                    type: number
                    description: For reminder, the largest norm of an update, in multiples of the median. By default
                      3.
                  maxLoss:
                    minimum: 1
                    type: number
                    description: For reminder, the largest validation loss after an update, in multiples of the
                      median. By default 2.
                  detectors:
                    items:
                      enum:
                      - auditing
                      - coefficient
                      - performance
                      - consistency
                      type: string
                    maxItems: 4
                    minItems: 1
                    type: array
                    description: For misconduct. By default auditing, and then consistency for glore, or the other
                      two for any other.
                  beta:
                    maximum: 1
                    minimum: 0
                    type: number
                    description: For misconduct, the largest share of coefficients that may change direction. By
                      default 0.9.
                  gamma:
                    minimum: 0
                    type: number
                    description: For misconduct, how far a site's performance may fall below its own average. By
                      default 1.
                  validation:
                    properties:
                      path:
                        description: Absolute, or relative to the manifest. On a cluster, a key of the ConfigMap
                          named JOB-validation.
                        maxLength: 1024
                        minLength: 1
                        type: string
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
                            description: 'Values that mean "missing", beside the usual ones: empty, ?, NA, N/A,
                              NaN and null.'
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
                            description: 'What separates cells: one character, `tab`, or `space` for any run of
                              spaces and tabs.'
                          decimal:
                            enum:
                            - point
                            - comma
                            type: string
                            description: The decimal mark. With `point`, 1,234 is over a thousand; with `comma`,
                              1.234 is.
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
                            description: 'What to do with a row of the wrong length: `pad` ends a short one with
                              missing values.'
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
                    required:
                    - path
                    type: object
                    description: Data of the job's owner, against which the keyholder can judge updates.
                  quarantineAfter:
                    description: How many more rejections than acceptances, in a stretch, quarantine a site. 0 never
                      does.
                    maximum: 1000
                    minimum: 0
                    type: integer
                    default: 6
                  lifted:
                    description: 'By site, a round: a quarantine that began in that round or earlier is lifted.'
                    maxProperties: 10000
                    type: object
                    default: {}
                    additionalProperties:
                      type: integer
                type: object
                x-kubernetes-validations:
                - message: attackers is a setting of trimmedMean, krum, multiKrum, nnm, caf; remove it, or change
                    the rule
                  rule: '!has(self.attackers) || self.?rule.orValue(''auto'') in [''trimmedMean'', ''krum'', ''multiKrum'',
                    ''nnm'', ''caf'']'
                - message: keep is a setting of multiKrum; remove it, or change the rule
                  rule: '!has(self.keep) || self.?rule.orValue(''auto'') in [''multiKrum'']'
                - message: detectors is a setting of misconduct; remove it, or change the rule
                  rule: '!has(self.detectors) || self.?rule.orValue(''auto'') in [''misconduct'']'
                - message: beta is a setting of misconduct; remove it, or change the rule
                  rule: '!has(self.beta) || self.?rule.orValue(''auto'') in [''misconduct'']'
                - message: gamma is a setting of misconduct; remove it, or change the rule
                  rule: '!has(self.gamma) || self.?rule.orValue(''auto'') in [''misconduct'']'
                - message: radius is a setting of centeredClipping; remove it, or change the rule
                  rule: '!has(self.radius) || self.?rule.orValue(''auto'') in [''centeredClipping'']'
                - message: maxDeviation is a setting of reminder; remove it, or change the rule
                  rule: '!has(self.maxDeviation) || self.?rule.orValue(''auto'') in [''reminder'']'
                - message: maxLoss is a setting of reminder; remove it, or change the rule
                  rule: '!has(self.maxLoss) || self.?rule.orValue(''auto'') in [''reminder'']'
                - message: this rule needs attackers, the number to withstand; set it, or use the rule auto
                  rule: has(self.attackers) || !(self.?rule.orValue('auto') in ['trimmedMean', 'krum', 'multiKrum',
                    'nnm', 'caf'])
                description: The defence against poisoned updates.
                default:
                  rule: auto
                  quarantineAfter: 6
                  lifted: {}
              quality:
                properties:
                  treat:
                    description: 'If false, faults are only reported: no site or column is left out for them, and
                      no rule applies.'
                    type: boolean
                    default: true
                  tolerances:
                    properties:
                      completeness:
                        maximum: 1
                        minimum: 0
                        type: number
                        description: The least share of cells that hold a value. By default 0.6, or less if most
                          sites are near that.
                      uniqueness:
                        maximum: 1
                        minimum: 0
                        type: number
                        description: The least share of rows that repeat no other. By default any.
                      validity:
                        maximum: 1
                        minimum: 0
                        type: number
                        description: The least share of cells that fit their column's declaration. By default as
                          for completeness.
                      consistency:
                        maximum: 1
                        minimum: 0
                        type: number
                        description: The least share of columns in the other sites' units. By default as for completeness.
                      timeliness:
                        maximum: 1
                        minimum: 0
                        type: number
                        description: The least share of rows that are recent, by `quality.recent`. By default any.
                      outliers:
                        maximum: 1
                        minimum: 0
                        type: number
                        description: The least share of cells that are no outliers. By default as for completeness.
                      balance:
                        maximum: 1
                        minimum: 0
                        type: number
                        description: The least ratio of the rarest class's rows to an even share. By default any.
                    type: object
                    description: A site that scores below one of these is excluded, unless the job would lose its
                      quorum.
                    default: {}
                  weights:
                    description: How much each column counts in the scores. One that is not listed has weight 1.
                    maxProperties: 10000
                    type: object
                    default: {}
                    additionalProperties:
                      maximum: 1000000.0
                      minimum: 0
                      type: number
                  recent:
                    properties:
                      column:
                        description: A column of dates.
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
                      since:
                        description: The first day that counts as recent, such as 2024-01-31.
                        format: date
                        type: string
                    required:
                    - column
                    - since
                    type: object
                    description: Which rows are recent. Without it, timeliness is not measured.
                  features:
                    properties:
                      keep:
                        maximum: 10000
                        minimum: 1
                        type: integer
                        description: Keep this many columns, by the sum of their ranks in value, outliers and gaps.
                          By default all.
                      value:
                        description: How a column's bearing on the target is measured.
                        enum:
                        - mutualInformation
                        - anova
                        type: string
                        default: mutualInformation
                      minCompleteness:
                        description: Leave out a column in which a smaller share of all sites' cells hold a value.
                        maximum: 1
                        minimum: 0
                        type: number
                        default: 0
                    type: object
                    description: Which columns the model gets.
                    default:
                      value: mutualInformation
                      minCompleteness: 0.0
                  rules:
                    properties:
                      missing:
                        description: How a gap is filled, or whether its row or its column is dropped. `auto` follows
                          the profile.
                        enum:
                        - auto
                        - mean
                        - median
                        - knn
                        - regression
                        - multiple
                        - dropRow
                        - dropColumn
                        type: string
                        default: auto
                      outliers:
                        description: Whether a value far from the rest is pulled in, is filled like a gap, or drops
                          its row.
                        enum:
                        - auto
                        - clip
                        - impute
                        - dropRow
                        type: string
                        default: auto
                      duplicates:
                        description: Whether rows that repeat an earlier row of their site in every column are trained
                          on.
                        enum:
                        - auto
                        - keep
                        - drop
                        type: string
                        default: auto
                      columns:
                        description: Exceptions, by column.
                        maxProperties: 10000
                        type: object
                        default: {}
                        additionalProperties:
                          properties:
                            missing:
                              enum:
                              - auto
                              - mean
                              - median
                              - knn
                              - regression
                              - multiple
                              - dropRow
                              - dropColumn
                              type: string
                              description: What a gap in this column leads to. By default, the job's rule.
                            outliers:
                              enum:
                              - auto
                              - clip
                              - impute
                              - dropRow
                              type: string
                              description: What an outlier in this column leads to. By default, the job's rule.
                          type: object
                    type: object
                    description: How gaps, outliers and duplicates are treated.
                    default:
                      missing: auto
                      outliers: auto
                      duplicates: auto
                      columns: {}
                type: object
                description: 'For a table task: tolerances for the data, and the treatment of its faults.'
                default:
                  treat: true
                  tolerances: {}
                  weights: {}
                  features:
                    minCompleteness: 0.0
                    value: mutualInformation
                  rules:
                    columns: {}
                    duplicates: auto
                    missing: auto
                    outliers: auto
              report:
                properties:
                  purpose:
                    description: What the model is for, for the fact sheet.
                    maxLength: 1024
                    type: string
                    default: ''
                  provenance:
                    description: Where the data comes from and how it was gathered, for the fact sheet.
                    maxLength: 1024
                    type: string
                    default: ''
                  protectedColumn:
                    maxLength: 1024
                    description: A column, such as sex, between whose groups the final model's F1 is compared. It
                      may be excluded.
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
                  weights:
                    properties:
                      privacy:
                        description: The weight of encryption and differential privacy.
                        maximum: 1000
                        minimum: 0
                        type: number
                        default: 1
                      robustness:
                        description: The weight of the model's quality and its defence.
                        maximum: 1000
                        minimum: 0
                        type: number
                        default: 1
                      fairness:
                        description: The weight of evenness across sites, classes and protected groups.
                        maximum: 1000
                        minimum: 0
                        type: number
                        default: 1
                      explainability:
                        description: The weight of how easily the model is understood.
                        maximum: 1000
                        minimum: 0
                        type: number
                        default: 1
                      accountability:
                        description: The weight of the ledger and the fact sheet.
                        maximum: 1000
                        minimum: 0
                        type: number
                        default: 1
                      federation:
                        description: The weight of how the federation is built and how it ran.
                        maximum: 1000
                        minimum: 0
                        type: number
                        default: 1
                    type: object
                    x-kubernetes-validations:
                    - message: at least one pillar needs a weight above 0
                      rule: '[self.privacy, self.robustness, self.fairness, self.explainability, self.accountability,
                        self.federation].exists(weight, weight > 0.0)'
                    description: How much each pillar counts in the trust score, in proportion.
                    default:
                      privacy: 1.0
                      robustness: 1.0
                      fairness: 1.0
                      explainability: 1.0
                      accountability: 1.0
                      federation: 1.0
                type: object
                description: The report's fact sheet, protected column and trust score.
                default:
                  purpose: ''
                  provenance: ''
                  weights:
                    accountability: 1.0
                    explainability: 1.0
                    fairness: 1.0
                    federation: 1.0
                    privacy: 1.0
                    robustness: 1.0
              suspend:
                description: Stop the job, and keep its progress for later.
                type: boolean
                default: false
              image:
                maxLength: 1024
                minLength: 1
                type: string
                description: On a cluster, an image built on the runtime's, for clients and keyholder. Sites must
                  consent.
              keyholder:
                properties:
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
                    description: Where this server's pod runs.
                    default:
                      gpus: 0
                      nodeSelector: {}
                      tolerations: []
                type: object
                description: On a cluster, the server that holds the key, the model and the results.
                default:
                  placement:
                    gpus: 0
                    nodeSelector: {}
                    tolerations: []
              aggregator:
                properties:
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
                    description: Where this server's pod runs.
                    default:
                      gpus: 0
                      nodeSelector: {}
                      tolerations: []
                  replicas:
                    description: How many pods share the sites' uploads. They spread over the nodes.
                    maximum: 16
                    minimum: 1
                    type: integer
                    default: 1
                  maxUploads:
                    description: How many sites may upload to one replica at once. Raise it for many sites on slow
                      links.
                    maximum: 10000
                    minimum: 1
                    type: integer
                    default: 8
                  nodePools:
                    description: The replicas are dealt out to these pools in turn.
                    items:
                      maxLength: 63
                      pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                      type: string
                    maxItems: 16
                    type: array
                    default: []
                  expose:
                    properties:
                      type:
                        description: 'The kind of Service to make. With Ingress none is made: you route to the pods,
                          with TLS passthrough.'
                        enum:
                        - NodePort
                        - LoadBalancer
                        - Ingress
                        type: string
                      port:
                        maximum: 65535
                        minimum: 1
                        type: integer
                        description: The node port, by default a free one; or the load balancer's port, by default
                          8443.
                      endpoint:
                        maxLength: 260
                        pattern: ^([-A-Za-z0-9.]+|\[[0-9A-Fa-f:.]+\]):[0-9]{1,5}$
                        type: string
                        description: The HOST:PORT that external sites dial. By default the load balancer's; or
                          the host of the chart's remoteSites.endpoint, with the node port; or with Ingress, that
                          endpoint itself.
                    required:
                    - type
                    type: object
                    x-kubernetes-validations:
                    - message: type Ingress makes no Service; put the port in endpoint
                      rule: self.type != 'Ingress' || !has(self.port)
                    description: Let external sites reach the aggregator. The chart's remoteSites must be on.
                type: object
                x-kubernetes-validations:
                - message: set nodePools or placement.nodePool, not both
                  rule: size(self.?nodePools.orValue([])) == 0 || !self.?placement.?nodePool.hasValue()
                - message: nodePools has more pools than there are replicas; raise replicas
                  rule: size(self.?nodePools.orValue([])) <= self.?replicas.orValue(1)
                description: On a cluster, the server that sites dial.
                default:
                  placement:
                    gpus: 0
                    nodeSelector: {}
                    tolerations: []
                  replicas: 1
                  maxUploads: 8
                  nodePools: []
              activeDeadlineSeconds:
                maximum: 2147483647
                minimum: 1
                type: integer
                description: On a cluster, fail the job after this long. Suspending it resets the timer.
              ttlSecondsAfterFinished:
                maximum: 2147483647
                minimum: 0
                type: integer
                description: On a cluster, delete the job this long after it ends. Its results stay.
            required:
            - clients
            - dataset
            - task
            type: object
            x-kubernetes-validations:
            - message: clients.perRound cannot be less than privacy.minContributors
              rule: '!has(self.clients.perRound) || self.clients.perRound >= self.?privacy.?minContributors.orValue(3)'
            - message: training.asynchronous.buffer must be at least privacy.minContributors and clients.min, and
                at most clients.perRound
              rule: '!self.?training.?asynchronous.?buffer.hasValue() || (self.training.asynchronous.buffer >= self.?privacy.?minContributors.orValue(3)
                && self.training.asynchronous.buffer >= self.clients.?min.orValue(1) && self.training.asynchronous.buffer
                <= self.clients.?perRound.orValue(10000))'
            - message: 'model: glore adds up all sites'' rows at one model; remove clients.perRound and training.asynchronous'
              rule: self.task.?table.?model.orValue('') != 'glore' || !(has(self.clients.perRound) || self.?training.?asynchronous.hasValue())
            - message: 'noisedBy: keyholder cannot hide a site whose data bears on who takes part; use selection:
                random without training.asynchronous, or noisedBy: client'
              rule: self.?privacy.?differential.?noisedBy.orValue('client') == 'client' || (!self.?training.?asynchronous.hasValue()
                && self.clients.?selection.orValue('random') == 'random')
            - message: krum reveals one site's update; use multiKrum, or set privacy.minContributors to 1
              rule: self.?defense.?rule.orValue('auto') != 'krum' || self.?privacy.?minContributors.orValue(3) ==
                1
            - message: 'encryption: masking is for a python task''s large model; a table task needs encryption:
                ckks'
              rule: '!has(self.task.table) || self.?privacy.?encryption.orValue(''ckks'') != ''masking'''
            - message: defense.keep cannot be less than privacy.minContributors
              rule: '!self.?defense.?keep.hasValue() || self.defense.keep >= self.?privacy.?minContributors.orValue(3)'
            - message: 'defense.maxLoss needs defense.validation and privacy.encryption: none'
              rule: '!self.?defense.?maxLoss.hasValue() || (has(self.defense.validation) && self.?privacy.?encryption.orValue(''ckks'')
                == ''none'')'
            - message: 'model: glore needs a rule that leaves sites out; use one of auto, fedavg, misconduct, reminder,
                krum, multiKrum'
              rule: self.task.?table.?model.orValue('') != 'glore' || self.?defense.?rule.orValue('auto') in ['auto',
                'fedavg', 'misconduct', 'reminder', 'krum', 'multiKrum']
            - message: without encryption the rule reminder gives no sum, which glore needs; use auto or misconduct
              rule: self.task.?table.?model.orValue('') != 'glore' || self.?defense.?rule.orValue('auto') != 'reminder'
                || self.?privacy.?encryption.orValue('ckks') != 'none'
            - message: 'the detector consistency needs model: glore; remove it from defense.detectors'
              rule: '!self.?defense.?detectors.hasValue() || !(''consistency'' in self.defense.detectors) || self.task.?table.?model.orValue('''')
                == ''glore'''
            - message: the detector performance, and its gamma, need defense.validation
              rule: self.?defense.?validation.hasValue() || (!self.?defense.?gamma.hasValue() && (!self.?defense.?detectors.hasValue()
                || !('performance' in self.defense.detectors)))
            - message: 'model: glore adds up rows, so it cannot hide a whole site; use level: record, or model:
                linear'
              rule: self.task.?table.?model.orValue('') != 'glore' || self.?privacy.?differential.?level.orValue('record')
                != 'site'
            - message: 'noisedBy: keyholder cannot hide a rule that compares sites; use auto, or noisedBy: client'
              rule: self.?privacy.?differential.?noisedBy.orValue('client') == 'client' || self.?defense.?rule.orValue('auto')
                in ['auto', 'fedavg']
            - message: training.split's columns need a table task; in a python task, define `groups` or `times`
              rule: has(self.task.table) || !(dyn(self).?training.?split.?groupColumn.hasValue() || dyn(self).?training.?split.?timeColumn.hasValue())
            - message: 'report.protectedColumn needs a table task of kind: classification'
              rule: '!dyn(self).?report.?protectedColumn.hasValue() || self.task.?table.?kind.orValue('''') == ''classification'''
            - message: 'model: glore takes Newton steps of its own; remove training.algorithm, server and schedule'
              rule: self.task.?table.?model.orValue('') != 'glore' || (dyn(self).?training.?algorithm.?name.orValue('fedavg')
                == 'fedavg' && dyn(self).?training.?server.?name.orValue('sgd') == 'sgd' && !dyn(self).?training.?server.?learningRate.hasValue()
                && dyn(self).?training.?schedule.?name.orValue('constant') == 'constant' && dyn(self).?training.?schedule.?warmupRounds.orValue(0)
                == 0)
            - message: 'training.earlyStopping needs evaluations: a training.split.test above 0, and level: record
                or none'
              rule: '!dyn(self).?training.?earlyStopping.hasValue() || (self.?privacy.?differential.?level.orValue(''record'')
                != ''site'' && double(dyn(self).?training.?split.?test.orValue(0.2)) > 0.0)'
            - message: training.earlyStopping.metric is rmse, mae or r2 for a regression, and any other for a classification
              rule: '!dyn(self).?training.?earlyStopping.?metric.hasValue() || !has(self.task.table) || (dyn(self).training.earlyStopping.metric
                in [''rmse'', ''mae'', ''r2'']) == (self.task.table.kind == ''regression'')'
            - message: under differential privacy only four rounds are evaluated; set earlyStopping.patience to
                3 or less
              rule: self.?privacy.?differential.?level.orValue('record') == 'none' || int(dyn(self).?training.?earlyStopping.?patience.orValue(0))
                <= 3
            - message: 'training.watch needs evaluations: a training.split.test above 0, and level: record or none'
              rule: '!dyn(self).?training.?watch.hasValue() || (self.?privacy.?differential.?level.orValue(''record'')
                != ''site'' && double(dyn(self).?training.?split.?test.orValue(0.2)) > 0.0)'
            - message: training.watch.metric is rmse, mae or r2 for a regression, and any other for a classification
              rule: '!dyn(self).?training.?watch.?metric.hasValue() || !has(self.task.table) || (dyn(self).training.watch.metric
                in [''rmse'', ''mae'', ''r2'']) == (self.task.table.kind == ''regression'')'
            - message: split.timeColumn holds out every new row, so training.watch could not retrain on any; remove
                one
              rule: '!dyn(self).?training.?watch.hasValue() || !dyn(self).?training.?split.?timeColumn.hasValue()'
            - message: 'model: glore fits once and stops by itself; remove earlyStopping, warmStart and watch'
              rule: self.task.?table.?model.orValue('') != 'glore' || !(dyn(self).?training.?earlyStopping.hasValue()
                || dyn(self).?training.?warmStart.hasValue() || dyn(self).?training.?watch.hasValue())
            - message: defense.validation needs a whole model, and localLayers stay at the sites; remove one of
                them
              rule: size(dyn(self).?training.?personalization.?localLayers.orValue([])) == 0 || !dyn(self).?defense.?validation.hasValue()
            - message: warmStart loads a whole model at the keyholder, and localLayers stay at the sites; remove
                one
              rule: size(dyn(self).?training.?personalization.?localLayers.orValue([])) == 0 || !dyn(self).?training.?warmStart.hasValue()
            - message: earlyStopping goes back to the best round, and sites keep only their latest localLayers;
                remove one
              rule: size(dyn(self).?training.?personalization.?localLayers.orValue([])) == 0 || !dyn(self).?training.?earlyStopping.hasValue()
            - message: 'model: glore is one exact fit to all rows, so it cannot be personalized; use model: linear'
              rule: self.task.?table.?model.orValue('') != 'glore' || (size(dyn(self).?training.?personalization.?localLayers.orValue([]))
                == 0 && !dyn(self).?training.?personalization.?fineTune.hasValue() && !dyn(self).?training.?personalization.?distill.hasValue())
            - message: 'no model is smaller than model: linear; remove distill, or use model: mlp or similarity'
              rule: self.task.?table.?model.orValue('') != 'linear' || !dyn(self).?training.?personalization.?distill.hasValue()
            - message: distill.width needs a table task; in a python task, student() sets the size
              rule: has(self.task.table) || !dyn(self).?training.?personalization.?distill.?width.hasValue()
            - message: topK, qsgd, ternary and sign cannot be summed under encryption; use mask, lowRank or subset
              rule: self.?training.?compression.?kind.orValue('none') in ['none', 'mask', 'lowRank', 'subset'] ||
                self.?privacy.?encryption.orValue('ckks') == 'none'
            - message: 'model: glore needs exact sums and coefficients; remove training.compression, or use model:
                linear'
              rule: self.task.?table.?model.orValue('') != 'glore' || (self.?training.?compression.?kind.orValue('none')
                == 'none' && self.?training.?compression.?download.orValue('full') == 'full')
            - message: 'a compressed update can exceed the clip that the keyholder''s noise covers; use noisedBy:
                client'
              rule: self.?training.?compression.?kind.orValue('none') == 'none' || self.?privacy.?differential.?noisedBy.orValue('client')
                == 'client'
            - message: misconduct follows each coefficient over the rounds, which compression blurs; use auto or
                subset
              rule: self.?training.?compression.?kind.orValue('none') in ['none', 'subset'] || self.?defense.?rule.orValue('auto')
                != 'misconduct'
            - message: 'mask delays each coordinate, which makes any server but sgd overshoot; use kind: lowRank'
              rule: self.?training.?compression.?kind.orValue('none') != 'mask' || dyn(self).?training.?server.?name.orValue('sgd')
                == 'sgd'
            - message: 'this rule takes each coordinate''s middle value, which topK makes zero; use auto, or kind:
                mask'
              rule: self.?training.?compression.?kind.orValue('none') != 'topK' || !(self.?defense.?rule.orValue('auto')
                in ['median', 'trimmedMean', 'reminder'])
            description: What to train, on whose data, and under which protections.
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
              phase:
                type: string
                description: Waiting, Surveying, Training, Watching, Suspended, Succeeded or Failed.
              message:
                type: string
                description: What the job is doing, or waiting for.
              round:
                type: integer
                description: How many rounds have been applied.
              clients:
                type: string
                description: Active sites out of those selected, such as 3/4.
              metric:
                type: string
                description: The headline metric and its value.
              metrics:
                description: The latest metrics on the sites' held-out rows.
                type: object
                default: {}
                additionalProperties:
                  type: number
              epsilon:
                type: number
                description: The most that any site has spent.
              sites:
                description: Up to 100 sites, those in trouble first.
                items:
                  properties:
                    name:
                      description: The EdgeClient.
                      type: string
                    state:
                      description: Active, Offline, Quarantined, Excluded or BudgetExhausted.
                      type: string
                    rows:
                      type: integer
                      description: The rows of its dataset.
                    epsilon:
                      type: number
                      description: What it has spent on this job.
                    reputation:
                      type: number
                      description: Starts at 1, falls with each rejected update, and recovers with each accepted
                        one.
                    quality:
                      type: number
                      description: 'From 0 to 1: the overall score of its data, as the survey found it.'
                    reason:
                      type: string
                      description: Why it does not count at present.
                    message:
                      type: string
                      description: The same, for people.
                  required:
                  - name
                  - state
                  type: object
                maxItems: 100
                type: array
                default: []
              quality:
                description: 'From 0 to 1: the scores of the data that is trained on, by dimension.'
                type: object
                default: {}
                additionalProperties:
                  type: number
              screening:
                type: string
                description: What limits the defence at present, if anything does.
              notes:
                description: What the job's owner should know, such as a column that was left out.
                items:
                  type: string
                maxItems: 100
                type: array
                default: []
              figures:
                type: string
                description: 'Once it has stopped: its last figures as JSON, which the operator serves to Prometheus.'
              endpoint:
                type: string
                description: Where external sites dial the aggregator, if it is exposed.
              resultsClaim:
                type: string
                description: The claim that holds the results and outlives the job. Once it is set, the job has
                  started.
              startTime:
                format: date-time
                type: string
                description: When the job was created or last resumed.
              completionTime:
                format: date-time
                type: string
                description: When it succeeded or failed.
            type: object
            description: What the operator has observed.
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - rule: '!oldSelf.?status.?resultsClaim.hasValue() || self.spec.dataset == oldSelf.spec.dataset'
          message: dataset cannot change once the job has started; create a new job instead
          fieldPath: .spec.dataset
          reason: FieldValueForbidden
        - rule: '!oldSelf.?status.?resultsClaim.hasValue() || self.spec.task == oldSelf.spec.task'
          message: task cannot change once the job has started; create a new job instead
          fieldPath: .spec.task
          reason: FieldValueForbidden
        - rule: '!oldSelf.?status.?resultsClaim.hasValue() || self.spec.privacy == oldSelf.spec.privacy'
          message: privacy cannot change once the job has started; create a new job instead
          fieldPath: .spec.privacy
          reason: FieldValueForbidden
        - rule: '!oldSelf.?status.?resultsClaim.hasValue() || self.spec.quality == oldSelf.spec.quality'
          message: quality cannot change once the job has started; create a new job instead
          fieldPath: .spec.quality
          reason: FieldValueForbidden
        - rule: '!oldSelf.?status.?resultsClaim.hasValue() || [dyn(self.spec.training.split).?groupColumn] == [dyn(oldSelf.spec.training.split).?groupColumn]'
          message: training.split.groupColumn cannot change once the job has started; create a new job instead
          fieldPath: .spec.training.split.groupColumn
          reason: FieldValueForbidden
        - rule: '!oldSelf.?status.?resultsClaim.hasValue() || [dyn(self.spec.training.split).?timeColumn] == [dyn(oldSelf.spec.training.split).?timeColumn]'
          message: training.split.timeColumn cannot change once the job has started; create a new job instead
          fieldPath: .spec.training.split.timeColumn
          reason: FieldValueForbidden
        - rule: '!oldSelf.?status.?resultsClaim.hasValue() || [dyn(self.spec.training).?warmStart] == [dyn(oldSelf.spec.training).?warmStart]'
          message: training.warmStart cannot change once the job has started; create a new job instead
          fieldPath: .spec.training.warmStart
          reason: FieldValueForbidden
        - rule: '!oldSelf.?status.?resultsClaim.hasValue() || [dyn(self.spec.report).?protectedColumn] == [dyn(oldSelf.spec.report).?protectedColumn]'
          message: report.protectedColumn cannot change once the job has started; create a new job instead
          fieldPath: .spec.report.protectedColumn
          reason: FieldValueForbidden
        - rule: '!oldSelf.?status.?resultsClaim.hasValue() || [dyn(self.spec.training.personalization).?localLayers]
            == [dyn(oldSelf.spec.training.personalization).?localLayers]'
          message: training.personalization.localLayers cannot change once the job has started; create a new job
            instead
          fieldPath: .spec.training.personalization.localLayers
          reason: FieldValueForbidden
