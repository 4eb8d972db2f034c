apiVersion: fl.reminder.dev/v1alpha1
kind: FederatedJob
metadata:
  name: personal
spec:
  clients:
    selector: {}
  dataset: iris
  privacy:
    differential:
      level: none
    minContributors: 1
  task:
    table:
      model: mlp
      target: species
  training:
    personalization:
      localLayers:
      - '2'
    rounds: 1
    split:
      groupColumn: plant
      timeColumn: day
