"""Playbooks: specialists that take turns on the one loop, and the report that they fill."""
