"""What the HTTP API and the workers share: files, jobs and the audit trail, in SQL and storage."""
