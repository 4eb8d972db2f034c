# Four sites, each with a quarter of the Wisconsin breast-cancer data that scikit-learn ships.
# Encryption, differential privacy and the defence are on, as they are by default.
apiVersion: fl.reminder.dev/v1alpha1
kind: EdgeClient
metadata: {name: hospital-1, labels: {study: breast-cancer}}
spec:
  datasets:
    - name: biopsies
      sample: {name: breast-cancer, part: 1, of: 4}
---
apiVersion: fl.reminder.dev/v1alpha1
kind: EdgeClient
metadata: {name: hospital-2, labels: {study: breast-cancer}}
spec:
  datasets:
    - name: biopsies
      sample: {name: breast-cancer, part: 2, of: 4}
---
apiVersion: fl.reminder.dev/v1alpha1
kind: EdgeClient
metadata: {name: hospital-3, labels: {study: breast-cancer}}
spec:
  datasets:
    - name: biopsies
      sample: {name: breast-cancer, part: 3, of: 4}
---
apiVersion: fl.reminder.dev/v1alpha1
kind: EdgeClient
metadata: {name: hospital-4, labels: {study: breast-cancer}}
spec:
  datasets:
    - name: biopsies
      sample: {name: breast-cancer, part: 4, of: 4}
---
apiVersion: fl.reminder.dev/v1alpha1
kind: FederatedJob
metadata: {name: breast-cancer}
spec:
  clients:
    selector: {matchLabels: {study: breast-cancer}}
  dataset: biopsies
  task:
    table:
      target: target
      classes: {benign: [benign], malignant: [malignant]}
