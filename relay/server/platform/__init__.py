"""What every feature stands on: the database, HTTP, jobs and logs."""
