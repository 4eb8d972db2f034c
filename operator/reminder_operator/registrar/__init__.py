"""The one endpoint of the operator that external sites dial: to enrol, to renew, and to find their jobs."""
