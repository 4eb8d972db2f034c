"""The rules that span several sections of a job's spec. Each topic is one base class of JobSpec."""
