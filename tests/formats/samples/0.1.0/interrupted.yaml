apiVersion: fl.reminder.dev/v1alpha1
kind: FederatedJob
metadata:
  name: interrupted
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
    earlyStopping:
      patience: 3
    rounds: 25
