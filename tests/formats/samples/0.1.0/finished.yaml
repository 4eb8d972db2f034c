apiVersion: fl.reminder.dev/v1alpha1
kind: FederatedJob
metadata:
  name: finished
spec:
  clients:
    selector: {}
  dataset: iris
  privacy:
    differential:
      epsilon: 50
    minContributors: 1
  task:
    table:
      exclude:
      - plant
      - day
      target: species
  training:
    rounds: 2
    watch:
      checks: 1
      interval: 1s
      retrainings: 0
