"""What every other folder uses: errors, statuses, files and checked settings."""
