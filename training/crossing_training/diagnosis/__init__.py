"""What the audit and the probes share: verdicts, the faults with their advice, and the report."""
