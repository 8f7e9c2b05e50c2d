"""What an agency hands to its client: the runbook and the monthly report. And the launch checklist."""
