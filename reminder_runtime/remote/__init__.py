"""A site outside the cluster: its enrolment, and the process that runs a client for each of its jobs."""
