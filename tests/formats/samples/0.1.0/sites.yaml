apiVersion: fl.reminder.dev/v1alpha1
kind: EdgeClient
metadata:
  name: north
spec:
  datasets:
  - name: iris
    path: north.csv
---
apiVersion: fl.reminder.dev/v1alpha1
kind: EdgeClient
metadata:
  name: east
spec:
  datasets:
  - name: iris
    path: east.csv
---
apiVersion: fl.reminder.dev/v1alpha1
kind: EdgeClient
metadata:
  name: south
spec:
  datasets:
  - name: iris
    path: south.csv
